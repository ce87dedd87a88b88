#!/bin/bash
# The commands that draw a machine, and the README's picture.
# shellcheck source=tests/e2e/support.sh
. "$(dirname "$0")/support.sh"

echo 'NVRM: Xid (PCI:0000:9b:00): 79, pid=1, name=a, GPU has fallen off the bus.' >dmesg.txt
expect_exit 0 topotriage tree dmesg.txt
expect_text out '← gpu-off-bus'
expect_exit 0 topotriage tree dmesg.txt --ignore gpu-off-bus
expect_no_text out '← gpu-off-bus'
expect_exit 2 topotriage tree absent.txt
expect_text err input-unreadable

expect_exit 1 topotriage analyze dmesg.txt --format html
expect_text out 'data-address="0000:9b:00.0"'
expect_exit 1 topotriage fleet dmesg.txt --format html
expect_text out '1 node</span> gpu-off-bus'

expect_exit 0 topotriage tree "$fixtures/hgx-h100-gpu-off-bus" --format svg
# The counts of checks change with each new rule, and are not worth a new picture.
diff -I 'checks passed' out "$project/docs/picture.svg" >/dev/null ||
  fail "stale picture; run: build/topotriage tree fixtures/hgx-h100-gpu-off-bus --format svg -o docs/picture.svg"
