#!/bin/bash
# fleet's node lists, earlier runs, baseline and actions, and the formats that feed a cluster.
# shellcheck source=tests/e2e/support.sh
. "$(dirname "$0")/support.sh"

# tray FOLDER HOST SEED [LINE]: the seed sets the serials.
tray() {
  mkdir -p "$1" unpacked
  topotriage-generate gb200-cx7 --seed "$3" --with 'host tray' --with "${4:-}" --as bundle -o made.tar.gz
  tar -xzf made.tar.gz -C unpacked
  grep -rl tray-000 unpacked | xargs sed -i "s/tray-000$3/$2/g"
  tar -czf "$1/$2.tar.gz" -C unpacked .
  rm -r unpacked
}
narrow='set mlx5_1 width=8'
tray monday n1 1 "$narrow"
tray monday n2 2
tray monday n3 3 "$narrow"
tray tuesday n1 2
tray tuesday n2 1 "$narrow"

printf '\xef\xbb\xbfn[1-3,07],10.0.0.1\r\n10.0.0.2 # spare\r\n' >nodes
expect_exit 1 topotriage fleet monday --nodes nodes --format json -o monday.json
expect_json monday.json '[.machines[].host] == ["n1", "n2", "n3", "n07", "10.0.0.1", "10.0.0.2"]'
expect_exit 2 topotriage fleet monday --nodes <(echo 'n[1-999999999]')
expect_text err 'line 1: write names or hostlists'

for earlier in monday.json monday; do
  expect_exit 1 topotriage fleet tuesday --previous $earlier --format json -o tuesday.json
  expect_json tuesday.json '.history | [.new, .fixed, .unconfirmed] | map(map(.host)) == [["n2"], ["n1"], ["n3"]]'
  expect_json tuesday.json '[.history.moved[] | select(.codes_now != []) | [.from, .to]] == [["n1", "n2"]]'
done
expect_exit 1 topotriage fleet monday --previous monday.json --previous <(jq -S . tuesday.json | gzip)
expect_text out 'Returned after being fixed'
expect_text out 'pcie-link-width-degraded came with it'
expect_exit 2 topotriage fleet monday --previous absent.json
expect_text err '--previous absent.json'
expect_exit 2 topotriage fleet monday --previous monday.json -o monday.json

# What the first release saved serves as an earlier run and as a baseline.
stored=$project/tests/stored/format-1
for earlier in "$stored"/*.json; do
  expect_exit 1 topotriage fleet "$stored/cases/narrow-link/bundle.tar.gz" --format json \
    --previous "$earlier" --baseline "$stored/report.json"
  expect_json out '[.history.lasting[].code] == ["pcie-link-width-degraded"] and .departures == []'
done

# A fault that all share is no outlier, in bundles or in saved reports.
tray lacking n1 1 'set mlx5_1 removed'
tray . n2 2 'set mlx5_1 removed'
topotriage n2.tar.gz --format json --fail-on never -o lacking/n2.json
expect_exit 1 topotriage fleet lacking --baseline tuesday/n1.tar.gz --format json --action device-missing=replace
expect_json out '.outliers == [] and (.causes[] | select(.code == "device-missing") | .inputs | length) == 2'
expect_json out '[.machines[].action] == ["replace", "replace"]'
expect_exit 2 topotriage fleet lacking --action device-missing=burn
expect_text err 'power-cycle'

echo 'action = pcie-link-width-degraded=reboot' >site.conf
expect_exit 1 topotriage fleet monday --format line --config site.conf
expect_text out 'pcie-link-width-degraded n[1,3] reboot'
expect_exit 1 topotriage monday/n1.tar.gz --format prometheus --config site.conf
expect_text out 'topotriage_verdict{host="n1",verdict="warning"} 1'
expect_text out 'action="reboot"} 1'
expect_exit 2 topotriage absent --format line
expect_text out inconclusive

expect_exit 1 topotriage diff "$fixtures/hgx-h100" "$fixtures/hgx-h100-gpu-off-bus"
expect_text out gpu-off-bus

# Several hosts in one input stay apart, as logs and as a saved report.
mkdir logs-before logs-after
for host in gpu1 gpu2; do
  echo "Mar  2 03:12:07 $host kernel: NVRM: Xid (PCI:0000:3b:00): 79, pid=812, GPU has fallen off the bus." >$host.log
done
cp gpu1.log logs-before
cp gpu1.log gpu2.log logs-after
expect_exit 1 topotriage logs-after --format json -o both.json
for after in logs-after both.json; do
  expect_exit 1 topotriage diff logs-before $after --format json
  expect_json out '[.findings.new[] | [.host, .code]] == [["gpu2", "gpu-off-bus"]]'
done
expect_exit 1 topotriage fleet both.json --format json
expect_json out '[.machines[] | [.host, .causes]] == [["gpu1", ["gpu-off-bus"]], ["gpu2", ["gpu-off-bus"]]]'
expect_json out '.causes[0].inputs == ["both.json"]'
expect_exit 1 topotriage logs-after --format prometheus
expect_text out 'topotriage_verdict{host="gpu2",verdict="fault"} 1'
expect_exit 2 topotriage fleet monday --baseline both.json
expect_text err 'shows 2 hosts'
