#!/bin/bash
# The HTML pages in a real browser: choosing a finding highlights its devices, a fleet's cause leads to a
# node's evidence, commands can be copied, and nothing is loaded.
# shellcheck source=tests/e2e/support.sh
. "$(dirname "$0")/support.sh"

[ "${TOPOTRIAGE_BROWSER_TEST:-}" = 1 ] || skip "set TOPOTRIAGE_BROWSER_TEST=1 to open the pages in Chromium"
chromium=$(command -v chromium || command -v chromium-browser) || fail "no chromium on PATH; apt install chromium"

flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
  --disable-component-update --disable-sync "--user-data-dir=$scratch/profile")
# Chromium refuses to start as root with its sandbox on.
[ "$(id -u)" -ne 0 ] || flags+=(--no-sandbox)

# open_page FILE: leaves what browser_probe.js saw in the file "seen".
open_page() {
  { echo '<script>' && cat "$project/tests/e2e/browser_probe.js" && echo '</script>'; } >probe
  sed '/^<title>/r probe' "$1" >probed.html
  timeout 120 "$chromium" "${flags[@]}" --virtual-time-budget=2000 --dump-dom "file://$scratch/probed.html" \
    >seen 2>browser.log || fail "Chromium failed: $(tail -5 browser.log)"
}

expect_seen() {
  grep -qxF -- "$1" seen || fail "expected '$1', but saw: $(head -20 seen)"
}

expect_self_contained() {
  expect_seen 'planted elements: 0'
  expect_seen 'resources: 0'
  expect_seen 'problems: none'
}

planted='<img data-planted src=planted.png>'
mkdir machines
cp -r "$fixtures/hgx-h100-gpu-off-bus" "machines/$planted"
sed -i "s|name=python3|name=$planted|" "machines/$planted/kernel-this-boot.txt"

expect_exit 1 topotriage analyze "machines/$planted" --format html -o machine.html
open_page machine.html
expect_seen 'at first: nothing'
expect_seen 'finding-1: 0000:9b:00.0'
expect_seen 'finding-2: 0000:4b:00.0'
expect_seen 'chosen twice: nothing'
expect_seen 'unfolded for print: 2'
expect_self_contained

cp -r "$fixtures/gb300-acs-default" long-names
sed -i 's/NVIDIA GB300/NVIDIA RTX PRO 6000 BLACKWELL MAX-Q WORKSTATION EDITION/' long-names/nvidia-smi*
sed -i 's/Linux version [0-9.]*/Linux version 6.15.0/' long-names/kernel-this-boot.txt
expect_exit 1 topotriage analyze long-names --format html -o acs.html
expect_text acs.html 'RTX PRO 6000'
open_page acs.html
expect_seen 'overflowing words: 0'
expect_text seen 'copied: pci=config_acs='

expect_exit 1 topotriage fleet machines --nodes <(echo 'silent[1-200]') --format html -o fleet.html
open_page fleet.html
expect_seen 'evidence at first: 0'
expect_text seen 'gpu-off-bus GPU 4 · 0000:9b:00.0'
grep -q '^opened: .*Xid.*: 79' seen || fail "the node's evidence is not shown: $(head -20 seen)"
expect_seen 'evidence after Escape: 0'
expect_text seen 'found: ? 200 nodes no answer / ? silent2 / ? silent20 /'
expect_self_contained

# The same probe must notice markup that was not escaped, and the page's policy must stop its load.
sed "s|<main>|&$planted|" fleet.html >broken.html
open_page broken.html
expect_seen 'planted elements: 1'
expect_text seen 'tried to load'
