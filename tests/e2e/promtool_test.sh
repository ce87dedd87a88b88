#!/bin/bash
# Prometheus's own promtool reads the metrics, also when names in the input try to end a label or add a series.
# shellcheck source=tests/e2e/support.sh
. "$(dirname "$0")/support.sh"
# shellcheck source=tests/e2e/cluster/mock_node.sh
. "$project/tests/e2e/cluster/mock_node.sh"

command -v promtool >/dev/null || skip "promtool, of Debian's package prometheus, is not installed"

# promtool lets a series stand twice, for which node_exporter drops the whole file.
expect_valid() {
  promtool check metrics <"$1" >complaints 2>&1 || fail "promtool refuses $1: $(cat complaints "$1")"
  expect_text "$1" "${2:-topotriage_verdict{}"
  ! grep -av -e '^#' -e '^topotriage_' "$1" || fail "$1 has a series that is not ours"
  [ -z "$(grep -av '^#' "$1" | sed 's/ [^ ]*$//' | sort | uniq -d)" ] || fail "$1 has a series twice"
}

echo 'topotriage_verdict{host="a"b"} 1' >wrong.prom
if promtool check metrics <wrong.prom 2>/dev/null; then fail "promtool takes anything"; fi

for fixture in "$fixtures"/*/; do
  topotriage --format prometheus "$fixture" >fixture.prom || true
  expect_valid fixture.prom
done

mkdir machines
names=($'a"} 1\nplanted{x="' $'ends-in-a-backslash\\' $'tab\tescape\e[31m\r' $'bad-\xff\xc0-bytes' 'Ünïcode {a="b"},#')
for position in "${!names[@]}"; do
  name=${names[position]}
  # As a file's name, a host's name, and a process's name in a line that is logged twice.
  topotriage-generate hgx-h100-gpu-off-bus --seed "$position" --as directory -o "machines/$name"
  sed -i '/^host\t/d' "machines/$name/topotriage-manifest.txt"
  { sed 1q "machines/$name/topotriage-manifest.txt" && printf 'host\t%s\n' "$name" && sed 1d "machines/$name/topotriage-manifest.txt"; } >manifest
  mv manifest "machines/$name/topotriage-manifest.txt"
  sed -i 's/^[^ ]* [^ ]* kernel: //' "machines/$name/commands/kernel-this-boot.txt"
  printf 'NVRM: Xid (PCI:0000:19:00): 31, pid=7, name=%s, Ch 00000008\n' "$name" "$name" | tee "machines/$name.log" \
    >>"machines/$name/commands/kernel-this-boot.txt"
  expect_exit 1 topotriage --format prometheus "machines/$name"
  expect_valid out 'code="gpu-off-bus"'
  cat out >>all-hosts
done
expect_text all-hosts 'host="ends-in-a-backslash\\"'

cp -r "machines/${names[1]}" machines/the-same-host-again
expect_exit 1 topotriage fleet --format prometheus machines
expect_valid out 'code="gpu-off-bus"'

mock_node node1
for collect in "$scratch/collect-mock-node" /bin/false; do
  TOPOTRIAGE_SETTINGS=none TOPOTRIAGE_COLLECT=$collect TOPOTRIAGE_TEXTFILE_DIR=$scratch "$project/tools/recipes/write-metrics" || true
  expect_valid topotriage.prom topotriage_check_success
done
