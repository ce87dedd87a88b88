#!/bin/bash
# rdma_topo's commands: their options, streams and exit codes. It does not need rdma_topo.
# shellcheck source=tests/e2e/support.sh
. "$(dirname "$0")/support.sh"

topotriage-generate gb300-acs-default --as bundle -o bundle.tar.gz

expect_exit 0 topotriage topo bundle.tar.gz
expect_text out 'RDMA NIC=0000:03:00.0, GPU=0009:06:00.0, RDMA DMA Function=0009:03:00.0'
mv out topo.txt

expect_exit 0 topotriage dump bundle.tar.gz
mv out dump.json
expect_exit 0 topotriage topology --sysfs-dump-file dump.json
cmp out topo.txt || fail "the dump gives another topology than its bundle"

expect_exit 0 topotriage topo -j -F - <dump.json
expect_json out 'length == 4 and .[1].gpu_bdf == "0008:06:00.0"'

expect_exit 100 topotriage check -F dump.json
[ "$(grep -c $'^FAIL\t' out)" -eq 16 ] || fail "12 ports and 4 pairs should fail: $(cat out)"

expect_exit 0 topotriage setpci-acs -n dump.json
[ "$(grep -c '^setpci -r -s ' out)" -eq "$(wc -l <out)" ] || fail "more than setpci lines: $(cat out)"
expect_text out 'setpci -r -s 0008:00:00.0 ECAP_ACS+0x6.w=001c'
expect_text err 'NVreg_GrdmaPciTopoCheckOverride=1'

# GRUB reads the file as shell, and the quotes must reach the kernel's command line.
expect_exit 0 topotriage write-grub-acs --dry-run dump.json
setting=$(GRUB_CMDLINE_LINUX=quiet bash -c '. ./out && echo "$GRUB_CMDLINE_LINUX"')
[[ $setting == 'quiet pci=config_acs="xx111x0@0008:00:00.0;'*'"' ]] || fail "GRUB would get: $setting"

expect_exit 100 topotriage check --virt dump.json
expect_text out 'E: usage: --virt and --no-virt do not apply'

expect_exit 0 topotriage check "$fixtures/multi-nic-board/lspci.txt"
expect_text err '--no-virt is assumed'
expect_exit 100 topotriage check --virt "$fixtures/multi-nic-board/lspci.txt"
expect_text out $'FAIL\tATS of NIC'

# lspci's text has no config space to put in a dump. The error keeps out of the JSON.
expect_exit 100 topotriage dump "$fixtures/multi-nic-board/lspci.txt"
expect_json out '.[0].config == null'
expect_text err 'E: the dump lacks config space'

head -c 20000 dump.json >cut.json
expect_exit 100 topotriage write-grub-acs cut.json
expect_text out 'E: input-truncated: '
expect_no_text out GRUB_CMDLINE_LINUX

expect_exit 100 topotriage topo -F no-such-file
expect_text out 'E: input-unreadable: '
expect_exit 100 topotriage topo "$fixtures/pcie-box/lspci.txt"
expect_text out 'E: topology-not-supported: '
expect_exit 2 topotriage check
