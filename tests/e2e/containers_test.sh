#!/bin/bash
# One machine gives one report, however it is packed.
# shellcheck source=tests/e2e/support.sh
. "$(dirname "$0")/support.sh"

machine=(multi-nic-board --with 'set gpu1 width=8')
topotriage-generate "${machine[@]}" --as directory -o machine
expect_exit 1 topotriage --format json machine -o reference.json
expect_json reference.json '.errors == [] and (.topology.complexes | length) == 4'

# The names of sources differ with the layers around them.
diagnosis() {
  jq '{verdict, topology, nic_boards, errors, checks, findings: [.findings[] | {code, devices}]}' "$1"
}

topotriage-generate "${machine[@]}" --as bundle -o bundle.tar.gz
(cd machine && find . -mindepth 1 | shuf --random-source=../reference.json |
  tar -cf ../shuffled.tar --no-recursion -T -)
(cd machine && zip -qry ../machine.zip .)
bzip2 -k shuffled.tar
xz -k -0 shuffled.tar
zstd -q shuffled.tar
split -b 10000 --filter 'gzip -c' shuffled.tar >many-members.gz
cp shuffled.tar.xz misnamed.txt
cp -a machine linked
hardlink -q --ignore-time linked
tar -C linked -cf hard-links.tar .
for input in bundle.tar.gz shuffled.tar{,.bz2,.xz,.zst} machine.zip many-members.gz misnamed.txt; do
  expect_exit 1 topotriage --format json "$input"
  cmp out reference.json || fail "$input gives another report"
done

mkdir 'pièce jointe'
cp bundle.tar.gz 'pièce jointe'
zip -qr mail.zip 'pièce jointe'
tar -czf nested.tgz mail.zip
for input in nested.tgz hard-links.tar; do
  expect_exit 1 topotriage --format json "$input"
  diff <(diagnosis out) <(diagnosis reference.json) || fail "$input gives another diagnosis"
done

topotriage-generate "${machine[@]}" --as dump -o dump.json
topotriage-generate "${machine[@]}" --as lspci -o lspci.txt
for input in dump.json lspci.txt; do
  expect_exit 1 topotriage --format json "$input"
  diff <(jq '{topology, nic_boards}' out) <(jq '{topology, nic_boards}' reference.json) ||
    fail "$input gives another topology"
done

# Loose files under any names, a rotated log among them.
mkdir loose
cp "$fixtures/hgx-h100-gpu-off-bus/lspci.txt" 'loose/Untitled 1'
gzip <"$fixtures/hgx-h100-gpu-off-bus/kernel-this-boot.txt" >loose/kern.log.2.gz
echo 'Dear support' >loose/letter.txt
expect_exit 1 topotriage loose
expect_text out 'gpu-off-bus'
expect_text out 'kern.log.2.gz, line'
expect_text out 'Passed over letter.txt'
