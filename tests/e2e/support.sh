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

# expect_diagnoses PROGRAM: an installed program, in the current folder, finds a machine's fault and a job's.
expect_diagnoses() {
  cp -r "$fixtures/hgx-h100-gpu-off-bus" machine
  cp -r "$fixtures/job-gpu-off-bus" job
  expect_exit 1 "$1" machine
  expect_text out 'gpu-off-bus   GPU 4'
  expect_exit 1 "$1" --format json job
  expect_json out '.job != null and .findings[0].code == "gpu-off-bus" and .findings[0].host == "gpu0003"'
}
