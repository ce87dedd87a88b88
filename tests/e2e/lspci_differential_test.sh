#!/usr/bin/env bash
# Compares our decoding of config space with lspci's. One machine's bytes are analyzed twice: as a bare hex dump,
# and as the text that `lspci -F` makes of them, with no hex. The two reports must agree in ids and structure. Names
# come from pci.ids, which differs from one machine to the next, so they are left out and must change nothing else.
# shellcheck source=tests/e2e/support.sh
source "$(dirname "${BASH_SOURCE[0]}")/support.sh"

command -v lspci >/dev/null || skip "lspci is not installed"

summarize() {
  topotriage analyze --format json --fail-on never "$1" >report.json || [ $? -eq 3 ]
  jq -S '{devices: [.devices[] | del(.model)], topology, errors,
          findings: [.findings[] | {code, severity, message, devices}],
          checks: [.checks[] | select(.code | test("^(acs|ats|pcie)-"))]}' report.json
}

# Prints a pci.ids that has a new name for each device of the listing on standard input.
name_every_device() {
  grep -v $'^\t' | grep -oE '\[[0-9a-f]{4}:[0-9a-f]{4}\]' | tr -d '[]' | sort -u |
    awk -F: '$1 "" != vendor { vendor = $1 ""; print $1 "  Future Vendor" } { print "\t" $2 "  Future Part [Mark " NR "]" }'
}

# compare GENERATOR-ARGUMENTS...
compare() {
  topotriage-generate "$@" --as lspci-hex | grep -v $'^\t' >hex.txt
  lspci -F hex.txt -nnDvvv >decoded.txt 2>/dev/null
  summarize hex.txt >ours.json
  summarize decoded.txt >theirs.json
  expect_json ours.json '.devices | length > 0'
  diff ours.json theirs.json >difference || fail "lspci decodes '$*' differently: $(head -40 difference)"

  name_every_device <decoded.txt >pci.ids
  lspci -F hex.txt -i pci.ids -O hwdb.disable=1 -nnDvvv >renamed.txt 2>/dev/null
  grep -q 'Future Part' renamed.txt || fail "lspci did not use our names"
  summarize renamed.txt >renamed.json
  diff ours.json renamed.json >difference || fail "names change the result for '$*': $(head -40 difference)"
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
