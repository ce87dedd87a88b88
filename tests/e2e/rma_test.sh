#!/bin/bash
# rma: which parts it lists, what it says of each, and its exit codes.
# shellcheck source=tests/e2e/support.sh
. "$(dirname "$0")/support.sh"

expect_exit 1 topotriage rma "$fixtures/hgx-h100"
expect_text out 'no fault was found'
expect_exit 1 topotriage rma "$fixtures/hgx-a100-fm-mismatch"
expect_text out 'fm-version-mismatch'
echo 'nothing known' >prose.txt
expect_exit 2 topotriage rma prose.txt

# The GPU's peers log errors too, and are not listed. The NIC has a fault of its own.
expect_exit 0 topotriage rma "$fixtures/hgx-h100-gpu-off-bus" --format json
expect_json out '[.parts[] | .kind, (.serial != null)] == ["gpu",true,"nic",true]'
expect_exit 0 topotriage rma "$fixtures/hgx-h100-gpu-off-bus" --format markdown
expect_no_text out "$fixtures"

expect_exit 0 topotriage rma "$fixtures/power-supply-before-xid79" --format json
expect_json out '[.parts[].kind] == ["power-supply"]'
expect_exit 0 topotriage rma "$fixtures/dimm-before-panic" --format json
expect_json out '.parts[0] | [.kind, .slot] == ["dimm","P2-DIMMB1"]'
expect_exit 0 topotriage rma "$fixtures/hot-module-before-retries" --format json
expect_json out '[.parts[].kind] == ["cable"]'

cat >mlxlink.txt <<'END'
Operational Info
----------------
State                   : Active
Speed                   : IB-NDR
Status Opcode           : 15
Recommendation          : Bad signal integrity
Vendor Serial Number    : MT2400XX00001
END
expect_exit 0 topotriage rma mlxlink.txt --format json
expect_json out '[.parts[] | .kind, .serial] == ["cable","MT2400XX00001"]'

cat >query.txt <<'END'
GPU 00000000:3B:00.0
    Product Name                          : NVIDIA H100 80GB HBM3
    Serial Number                         : 1650000000042
    Board Part Number                     : 692-2G520-0200-000
    GPU Part Number                       : 2330-885-A1
    Module ID                             : 6
    Remapped Rows
        Remapping Failure Occurred        : Yes
END
expect_exit 0 topotriage rma query.txt --format json
expect_json out '.parts[0] | [.serial, .part_number, .module_id, .meets_criteria, .missing[0]] ==
  ["1650000000042","2330-885-A1",6,true,"uuid"]'
expect_exit 0 topotriage rma query.txt
expect_text out "NVIDIA's criteria for a return are met"
expect_text out 'nvidia-smi -q -i 0000:3b:00.0'

# One address on two hosts is two parts, each with its own date.
cat >syslog.txt <<'END'
2026-05-01T14:00:00+0000 rack4 kernel: NVRM: Xid (PCI:0000:3b:00): 79, pid=812, name=train, GPU has fallen off the bus.
2026-05-02T09:30:00+0000 rack5 kernel: NVRM: Xid (PCI:0000:3b:00): 79, pid=812, name=train, GPU has fallen off the bus.
END
expect_exit 0 topotriage rma syslog.txt --format json
expect_json out '[.parts[] | .host, .evidence[0].time, .meets_criteria] ==
  ["rack4","2026-05-01T14:00:00Z",null,"rack5","2026-05-02T09:30:00Z",null]'
