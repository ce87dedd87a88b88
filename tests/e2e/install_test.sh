#!/bin/bash
# The installed program, run from another folder, and the report's schema.
# shellcheck source=tests/e2e/support.sh
. "$(dirname "$0")/support.sh"

cmake --install "$build" --prefix prefix >/dev/null
topotriage-generate hgx-h100-gpu-off-bus --as bundle -o bundle.tar.gz
PATH=$scratch/prefix/bin:$PATH
hash -r

for format in text json markdown html junit; do
  expect_exit 1 topotriage --format $format bundle.tar.gz -o report.$format
  expect_text report.$format gpu-off-bus
done
expect_exit 0 topotriage-collect --help

# Debian's package, or conda-forge's.
validator=$(command -v /usr/bin/jsonschema || command -v jsonschema) || fail "jsonschema is not installed"
validate() {
  "$validator" "$@" prefix/share/topotriage/report.schema.json
}
reports=(-i report.json)
for input in "$fixtures"/{gb300-acs-default,gb200-not-in-partition,flat-guest,pcie-box} absent; do
  topotriage --format json --ignore gpu-peers-cross-numa "$input" -o "${input##*/}.json" 2>/dev/null || true
  reports+=(-i "${input##*/}.json")
done
validate "${reports[@]}" || fail "a report does not fit the schema"
jq '.findings[0].devices = ["9b:00.0"]' report.json >wrong.json
if validate -i wrong.json 2>/dev/null; then
  fail "the schema takes a malformed address"
fi
undescribed=$(jq -n --slurpfile report report.json --slurpfile schema prefix/share/topotriage/report.schema.json \
  -c '($report[0] | keys) - ($schema[0].properties | keys)')
[ "$undescribed" = '[]' ] || fail "the schema lacks $undescribed"

for command in $(topotriage --help | sed -n 's/^  \([a-z-]*\) .*/\1/p'); do
  grep -E '^\.B' prefix/share/man/man1/topotriage.1 | tr -d "\\\\" | grep -w -e "$command" >/dev/null ||
    fail "the man page lacks $command"
done

# shellcheck source=tools/package/completion.bash
. prefix/share/bash-completion/completions/topotriage
completions() {
  COMP_WORDS=(topotriage "$@")
  COMP_CWORD=$#
  _topotriage topotriage "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}" || true
  echo "${COMPREPLY[*]}"
}
[ "$(completions fle)" = fleet ] || fail "a command does not complete"
[ "$(completions regress --upd)" = --update ] || fail "an option does not complete"
[ "$(completions fleet --format c)" = csv ] || fail "a format does not complete"
[ "$(completions explain gpu-off)" = gpu-off-bus ] || fail "a code does not complete"
