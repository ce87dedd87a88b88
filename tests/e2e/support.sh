# shellcheck shell=bash
# Sourced by the end-to-end tests. Each runs in a scratch folder that is removed at its end.
set -euo pipefail

project=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=$(cd "${TOPOTRIAGE_BUILD:-$project/build}" && pwd)
export fixtures=$project/fixtures
export PATH=$build:$PATH
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
  echo "FAILED at line ${BASH_LINENO[-2]}: $*" >&2
  exit 1
}

skip() {
  echo "Skipped: $*"
  exit 77
}

# expect_exit CODE COMMAND...: runs the command, with its output in the files "out" and "err".
expect_exit() {
  local expected=$1 status=0
  shift
  "$@" >out 2>err || status=$?
  [ "$status" -eq "$expected" ] || fail "'$*' exited with $status, not $expected: $(head -20 out err)"
}

# expect_text FILE TEXT
expect_text() {
  grep -qF -- "$2" "$1" || fail "$1 lacks '$2': $(head -40 "$1")"
}

# expect_no_text FILE TEXT
expect_no_text() {
  if grep -qF -- "$2" "$1"; then
    fail "$1 holds '$2'"
  fi
}

# expect_json FILE FILTER: the jq filter must be true of the file.
expect_json() {
  jq -e "$2" "$1" >/dev/null || fail "$2 is not true of $1"
}
