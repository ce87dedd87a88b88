#!/usr/bin/env bash
# Compares our decoding of config space with lspci's. One machine's bytes are analyzed twice: as a bare hex dump,
# and as the text that `lspci -F` makes of them, with no hex. The two reports must agree.
# shellcheck source=tests/e2e/support.sh
source "$(dirname "${BASH_SOURCE[0]}")/support.sh"

command -v lspci >/dev/null || skip "lspci is not installed"

summarize() {
  topotriage analyze --format json --fail-on never "$1" >report.json || [ $? -eq 3 ]
  jq -S '{devices, topology, errors,
          findings: [.findings[] | {code, severity, message, devices}],
          checks: [.checks[] | select(.code | test("^(acs|ats|pcie)-"))]}' report.json
}

# compare GENERATOR-ARGUMENTS...
compare() {
  topotriage-generate "$@" --as lspci-hex | grep -v $'^\t' >hex.txt
  lspci -F hex.txt -nnDvvv >decoded.txt 2>/dev/null
  summarize hex.txt >ours.json
  summarize decoded.txt >theirs.json
  expect_json ours.json '.devices | length > 0'
  diff ours.json theirs.json >difference || fail "lspci decodes '$*' differently: $(head -40 difference)"
}

compare hgx-h100 --with 'set mlx5_2 width=8' --with 'set gpu5 speed=8' --with 'set ^gpu1 acs=0x25' \
  --with 'set mlx5_0 latched=BadTLP,Rollover,SDES' --with 'set mlx5_1 vfs=3'
expect_json ours.json '.findings | length == 5'
compare gb300-acs-default
compare vera-rubin --with 'set mlx5_1 ats=on'
# Dead devices are left out: their bytes hold no ids, and only the hex dump's own first line names them.
for seed in 1 2 3 4 5 6 7 8; do
  topotriage-generate --random "$seed" --faults 2 | grep -v ' dead$' >random.machine
  compare random.machine
done
