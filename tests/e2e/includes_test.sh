#!/bin/bash
# Each folder includes only the folders that docs/architecture.md allows, and only bundle/, redact/ and tools/
# touch the outside world.
# shellcheck source=tests/e2e/support.sh
. "$(dirname "$0")/support.sh"

# A folder may include itself, those named here, and all that they may.
declare -A may_include=(
  [parsers/facts]=""
  [parsers/rulebook]="parsers/facts"
  [rulegen]="parsers/rulebook"
  [parsers/formats]="rulegen"
  [parsers/bundle]="parsers/formats"
  [parsers/redact]="parsers/bundle"
  [analyzer/model]="rulegen"
  [analyzer/rules]="analyzer/model"
  [analyzer/compare]="analyzer/rules"
  [analyzer/compat]="analyzer/rules"
  [analyzer/report]="analyzer/compare analyzer/compat"
  [analyzer/pipeline]="parsers/bundle analyzer/compare"
)

# Each step of the model sees only those before it. "." is the files of the folder itself, with the Machine.
model_steps=(tables pci logs gpu nic platform fabric . job)

reachable_from() {
  local next
  echo "$1"
  for next in ${may_include[$1]}; do reachable_from "$next"; done
}

# includes PATH...: prints FILE:LINE:#include "HEADER" for each of the project's headers.
includes() {
  grep -HnrE --include='*.cpp' --include='*.h' '^#include "' "$@" 2>/dev/null || true
}

folder_violations() {
  local folder allowed
  for folder in parsers/*/ analyzer/*/; do
    folder=${folder%/}
    if [ -z "${may_include[$folder]+known}" ]; then
      echo "$folder is not in the table of folders"
      continue
    fi
    allowed=$(reachable_from "$folder" | paste -sd'|')
    includes "$folder" | grep -vE "#include \"($allowed)/" || true
  done
}

model_violations() {
  local step files allowed=nothing
  for step in analyzer/model/*/; do
    [[ " ${model_steps[*]} " == *" $(basename "$step") "* ]] || echo "$step is not among the model's steps"
  done
  for step in "${model_steps[@]}"; do
    if [ "$step" = . ]; then
      files=(analyzer/model/*.*)
      allowed+='|[^/]*"'
    else
      files=("analyzer/model/$step")
      allowed+="|$step/"
    fi
    includes "${files[@]}" | grep '"analyzer/model/' | grep -vE "\"analyzer/model/($allowed)" || true
  done
}

# What two subjects of the rules share is in core/.
subject_violations() {
  local subject
  for subject in analyzer/rules/*/; do
    includes "$subject" | grep '"analyzer/rules/' | grep -vE "\"(analyzer/rules/core/|$subject)" || true
  done
}

violations() {
  folder_violations
  model_violations
  subject_violations
  grep -rnE '<(fstream|iostream|cstdio|filesystem|unistd\.h|boost/filesystem.*)>|getenv|::now\(' \
    --include='*.cpp' --include='*.h' analyzer parsers/facts parsers/rulebook parsers/formats || true
}

found=$(cd "$project" && violations)
[ -z "$found" ] || fail "$found"

# expect_violations COUNT FILE LINE: the same test must catch a planted violation, and only that.
expect_violations() {
  rm -rf analyzer parsers
  mkdir -p parsers/{facts,rulebook,formats} analyzer/{model/pci,rules/core} "$(dirname "$2")"
  echo "$3" >"$2"
  [ "$(violations | wc -l)" -eq "$1" ] || fail "expected $1 violations for '$3' in $2: $(violations)"
}

expect_violations 1 analyzer/model/wrong.cpp '#include "parsers/formats/format.h"'
expect_violations 1 analyzer/compat/wrong.cpp '#include "analyzer/report/escape.h"'
expect_violations 1 analyzer/model/pci/wrong.cpp '#include "analyzer/model/gpu/gpus.h"'
expect_violations 1 analyzer/model/fabric/wrong.cpp '#include "analyzer/model/machine.h"'
expect_violations 1 analyzer/rules/gpu/wrong.cpp '#include "analyzer/rules/pci/pci_wording.h"'
expect_violations 1 parsers/rulebook/wrong.cpp '#include "rulegen/ids.h"'
expect_violations 1 parsers/formats/wrong.cpp '#include <fstream>'
expect_violations 1 analyzer/stray/file.cpp ''
expect_violations 0 analyzer/model/job/right.cpp '#include "analyzer/model/machine.h"'
expect_violations 0 analyzer/rules/gpu/right.cpp '#include "rulegen/ids.h"'
