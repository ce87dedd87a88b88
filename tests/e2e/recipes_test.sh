#!/bin/bash
# The installed recipes for node-problem-detector and node_exporter on a mock node, and the commands of docs/cluster.md.
# shellcheck source=tests/e2e/support.sh
. "$(dirname "$0")/support.sh"
# shellcheck source=tests/e2e/cluster/mock_node.sh
. "$project/tests/e2e/cluster/mock_node.sh"

cmake --install "$build" --prefix prefix >/dev/null
recipes=$scratch/prefix/share/topotriage/recipes
mkdir textfiles
# with_settings SETTING... and then recipe NAME
with_settings() {
  printf '%s\n' "TOPOTRIAGE_COLLECT=$scratch/collect-mock-node" "TOPOTRIAGE_TEXTFILE_DIR=$scratch/textfiles" "$@" >settings
}
recipe() { env -i TOPOTRIAGE_SETTINGS="$scratch/settings" "$recipes/$1"; }

with_settings
mock_node node1
expect_exit 0 recipe node-problem-detector-plugin
[ "$(cat out)" = clean ] || fail "$(cat out err)"
make_inconclusive node1
expect_exit 3 recipe node-problem-detector-plugin
expect_text out inconclusive
mock_node node1 --with 'set gpu5 width=8'
expect_exit 0 recipe node-problem-detector-plugin
expect_text out pcie-link-width-degraded

log_gpu_off_bus node1 now
expect_exit 1 recipe node-problem-detector-plugin
grep -qx 'gpu-off-bus 0000:..:00.0 power-cycle' out || fail "$(cat out err)"
with_settings 'TOPOTRIAGE_OPTIONS="--action gpu-off-bus=restart-job"'
expect_exit 0 recipe node-problem-detector-plugin
with_settings 'TOPOTRIAGE_OPTIONS="--action gpu-off-bus=restart-job --severity pcie-link-width-degraded=error"'
expect_exit 1 recipe node-problem-detector-plugin
expect_text out pcie-link-width-degraded
with_settings TOPOTRIAGE=/bin/false
expect_exit 3 recipe node-problem-detector-plugin
expect_text out 'failed to run'
expect_json "$recipes/node-problem-detector.json" '.rules[0].condition == .conditions[0].type'
[ -x "prefix/$(jq -r '.rules[0].path | ltrimstr("/usr/")' "$recipes/node-problem-detector.json")" ] || fail "no such plugin"

with_settings
expect_exit 0 recipe write-metrics
expect_text textfiles/topotriage.prom 'code="gpu-off-bus"'
expect_text textfiles/topotriage.prom 'topotriage_check_success 1'
[ "$(stat -c '%n %a' textfiles/*)" = 'textfiles/topotriage.prom 644' ] || fail "$(ls -l textfiles)"
with_settings TOPOTRIAGE_COLLECT=/bin/false
expect_exit 1 recipe write-metrics
expect_text textfiles/topotriage.prom 'topotriage_check_success 0'
expect_no_text textfiles/topotriage.prom topotriage_verdict

# The manual's commands, with the mock node for this machine and a folder for /etc and systemd.
mkdir -p bin etc/{default,systemd/system}
ln -s "$scratch/collect-mock-node" bin/topotriage-collect
printf '#!/bin/sh\nexec "$@"\n' >bin/sudo
printf '#!/bin/sh\necho "$*" >>%s/systemctl-calls\n' "$scratch" >bin/systemctl
chmod +x bin/{sudo,systemctl}
# shellcheck disable=SC2016 # the backquotes are Markdown's
sed -n '/^```sh$/,/^```$/{/^```/!p}' "$project/docs/cluster.md" | sed "s| /usr/share/| $scratch/prefix/share/|g; s| /etc/| $scratch/etc/|g" >manual.sh
with_settings
# An exit code of 1 tells of the node's fault.
PATH=$scratch/bin:$PATH TOPOTRIAGE_SETTINGS=$scratch/settings expect_exit 0 \
  bash -c 'set -o pipefail; trap "[ \$? = 1 ] || exit 9" ERR; . ./manual.sh; true'
grep -qx 'gpu-off-bus 0000:..:00.0 power-cycle' out || fail "$(cat out err)"
grep -qx 'gpu-off-bus 0000:..:00.0 reboot' out || fail "$(cat out err)"
expect_text out 'topotriage_verdict{host="node1",verdict="fault"} 1'
expect_text systemctl-calls 'enable --now topotriage-metrics.timer'

command -v systemd-analyze >/dev/null || skip "systemd-analyze is not installed, so the units were not verified"
expect_exit 0 systemd-analyze verify etc/systemd/system/topotriage-metrics.{service,timer}
expect_no_text err topotriage-metrics
