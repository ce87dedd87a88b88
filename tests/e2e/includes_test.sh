#!/bin/bash
# Each folder includes only the folders below it, and only bundle/, redact/ and tools/ touch the outside world.
# shellcheck source=tests/e2e/support.sh
. "$(dirname "$0")/support.sh"

# wrong_includes ROOT FOLDER ALLOWED...: prints the includes of any other folder.
wrong_includes() {
  local root=$1 folder=$2 allowed
  shift
  allowed=$(IFS='|' && echo "$*")
  grep -rnE '^#include "' "$root/$folder" | grep -vE "#include \"($allowed)/" || true
}

violations() {
  wrong_includes "$1" parsers/facts
  wrong_includes "$1" parsers/formats parsers/facts
  wrong_includes "$1" parsers/bundle parsers/formats parsers/facts
  wrong_includes "$1" parsers/redact parsers/bundle parsers/formats parsers/facts
  wrong_includes "$1" analyzer/model parsers/facts
  wrong_includes "$1" analyzer/rules analyzer/model parsers/facts
  wrong_includes "$1" analyzer/compare analyzer/rules analyzer/model parsers/facts
  wrong_includes "$1" analyzer/report analyzer/compare analyzer/rules analyzer/model parsers/facts
  grep -rnE '<(fstream|iostream|cstdio|filesystem|unistd\.h|boost/filesystem.*)>|getenv|::now\(' \
    "$1/analyzer" "$1/parsers/facts" "$1/parsers/formats" || true
}

found=$(violations "$project")
[ -z "$found" ] || fail "$found"

# The same test must catch a planted violation.
mkdir -p parsers/{facts,formats,bundle,redact} analyzer/{model,rules,compare,report}
echo '#include "parsers/rulebook/pattern.h"' >analyzer/model/wrong.cpp
echo '#include <fstream>' >parsers/formats/wrong.cpp
[ "$(violations . | wc -l)" -eq 2 ] || fail "planted violations went unnoticed"
