#!/bin/bash
# diff, fleet, --baseline and regress, on bundles and on saved reports.
# shellcheck source=tests/e2e/support.sh
. "$(dirname "$0")/support.sh"

mkdir rack
for seed in 1 2 3; do
  topotriage-generate gb200-cx7 --seed $seed --as bundle -o rack/tray$seed.tar.gz
done
topotriage-generate gb200-cx7 --seed 4 --with 'set mlx5_1 width=8' --as bundle -o narrow.tar.gz
expect_exit 1 topotriage --format json narrow.tar.gz -o rack/tray4.json

expect_exit 0 topotriage diff rack/tray1.tar.gz rack/tray2.tar.gz
expect_exit 0 topotriage diff narrow.tar.gz rack/tray4.json
expect_exit 1 topotriage diff --format json rack/tray1.tar.gz rack/tray4.json
expect_json out '[.changes[] | [.field, .before, .after]] == [["link_width", 16, 8]]'
expect_json out '.findings.new[0].code == "pcie-link-width-degraded" and .findings.resolved == []'
expect_exit 2 topotriage diff rack/tray1.tar.gz absent
jq -S . rack/tray4.json | gzip | expect_exit 0 topotriage diff narrow.tar.gz -
head -c 4000 narrow.tar.gz >cut.tar.gz
expect_exit 3 topotriage diff narrow.tar.gz cut.tar.gz
expect_text out input-truncated
echo 'fail-on = error' >site.conf
expect_exit 0 topotriage diff narrow.tar.gz narrow.tar.gz --config site.conf
expect_exit 2 topotriage narrow.tar.gz --baseline rack/tray4.json -o rack/tray4.json

expect_exit 0 topotriage rack/tray2.tar.gz --baseline rack/tray1.tar.gz
topotriage-generate gb200-cx7 --with 'set mlx5_1 removed' --as bundle -o no-nic.tar.gz
expect_exit 1 topotriage no-nic.tar.gz --baseline rack/tray4.json
expect_text out device-missing

expect_exit 0 topotriage fleet rack/*.tar.gz
echo junk >'rack/=cmd.txt'
expect_exit 1 topotriage fleet --format json rack
expect_json out '[.machines[].verdict] == ["inconclusive", "clean", "clean", "clean", "warning"]'
expect_json out '.causes == [{code: "pcie-link-width-degraded", inputs: ["rack/tray4.json"]}]'
expect_json out '[.outliers[] | [.input, .value, .usual]] == [["rack/tray4.json", 8, 16]]'
expect_exit 3 topotriage fleet rack --fail-on error --nodes <(echo tray1 tray9)
expect_text out '1 node: collection-failed: it never answered (tray9)'
(cd rack && topotriage fleet --format csv --fail-on never -- *) >fleet.csv || true
expect_text fleet.csv "\"'=cmd.txt\""

mkdir -p cases/{bundle,report}
cp rack/tray1.tar.gz cases/bundle/input.tar.gz
cp rack/tray4.json cases/report
expect_exit 1 topotriage regress cases
expect_text out unrecorded
expect_exit 0 topotriage regress cases --update
expect_exit 0 topotriage regress cases
expect_text cases/report/expected.json pcie-link-width-degraded
topotriage-generate gb200-cx7 --seed 1 --with 'set mlx5_1 width=8' --as bundle -o cases/bundle/input.tar.gz
expect_exit 1 topotriage regress cases
expect_text out '+ findings: {"code":"pcie-link-width-degraded"'
expect_exit 1 topotriage regress cases --format junit
[ "$(xmllint --xpath 'string(//testcase[failure]/@name)' out)" = bundle ] || fail "the wrong case failed"
