#!/bin/bash
# From a mock machine through the collector to a diagnosis, also when nvidia-smi hangs.
# shellcheck source=tests/e2e/support.sh
. "$(dirname "$0")/support.sh"

topotriage-generate multi-nic-board --with 'set mlx5_2 width=8' --as directory -o root
mv root/commands outputs
rm root/topotriage-manifest.txt
export OUTPUTS=$scratch/outputs

mkdir mocks
mock() {
  printf '#!/bin/sh\n%s\n' "$2" >"mocks/$1"
  chmod +x "mocks/$1"
}
mock id 'echo 0'
mock systemctl 'exit 4'
mock dmesg 'exit 1'
# The test machine's own programs have no say in this.
for name in dkms dpkg modinfo mokutil rdma rpm; do mock $name 'exit 0'; done
mkdir -p root/var/log root/sys/kernel/security root/sys/fs/pstore root/sys/devices/system/edac/mc/mc0
echo '[none] integrity confidentiality' >root/sys/kernel/security/lockdown
echo 'Shutdown#1 Part1' >root/sys/fs/pstore/dmesg-erst-1
echo 0 >root/sys/devices/system/edac/mc/mc0/ce_count
printf '%s\n' "nvidia-installer log file '/var/log/nvidia-installer.log'" 'installer version: 550.90.07' \
  '-> Installation of the NVIDIA Accelerated Graphics Driver for Linux-x86_64 (version: 550.90.07) is now complete.' \
  >root/var/log/nvidia-installer.log
# shellcheck disable=SC2016 # the mocks expand these
mock journalctl 'case $* in *-1*) exit 1 ;; *-k*) cat "$OUTPUTS/kernel-this-boot.txt" ;; esac'
# shellcheck disable=SC2016
mock nvidia-smi 'case $* in
  "topo -m") cat "$OUTPUTS/nvidia-smi-topo.txt" ;;
  -q) cat "$OUTPUTS/nvidia-smi-query.txt" ;;
  "nvlink -s") cat "$OUTPUTS/nvidia-smi-nvlink-status.txt" ;;
esac'

topotriage collector >collect.sh
cmp collect.sh "$project/tools/topotriage-collect" || fail "the built-in collector is not the script"

PATH=$scratch/mocks:$PATH expect_exit 0 sh collect.sh --root root -o whole.tar.gz
expect_exit 1 topotriage --format json whole.tar.gz
expect_json out '.errors == [] and .topology.class == "inline" and .matrix.gpus == 4'
expect_json out '[.findings[] | select(.severity != "info") | .code] == ["pcie-link-width-degraded"]'

# As over SSH: the script arrives on standard input, and the bundle leaves on standard output.
topotriage collector | PATH=$scratch/mocks:$PATH sh -s -- --root root -o - 2>progress |
  expect_exit 1 topotriage --format json -
expect_json out '.errors == [] and .findings[0].code == "pcie-link-width-degraded"'

mock nvidia-smi 'exec sleep 60'
PATH=$scratch/mocks:$PATH expect_exit 0 sh collect.sh --root root --timeout 2 -o hung.tar.gz
expect_exit 1 topotriage --format json hung.tar.gz
expect_json out 'any(.errors[]; .type == "collection-failed" and (.message | contains("nvidia-smi")))'
expect_json out '.matrix == null and (.topology.complexes | length) == 4'
expect_json out 'any(.findings[]; .code == "pcie-link-width-degraded")'
