#!/bin/bash
# Damaged input on disk: a typed error, what could be read still analyzed, and never the verdict clean.
# tests/parsers/*/damage_*_test.cpp cut and flip in memory, at many more places.
# shellcheck source=tests/e2e/support.sh
. "$(dirname "$0")/support.sh"

quiet='[    8.000000] NVRM: loading NVIDIA UNIX x86_64 Kernel Module  550.90.07  Fri May 31 09:35:42 UTC 2024'
xid='[  812.120000] NVRM: Xid (PCI:0000:3b:00): 79, pid=812, GPU has fallen off the bus.'
small_machine=$'root 0000:10 numa=0\n  intel-root\n    rtx-pro-6000\n  intel-root\n    cx7\n'

# analyze CODE ARGUMENT...: a program that blocks fails the test instead of hanging it.
analyze() {
  expect_exit "$1" timeout 120 topotriage --format json "${@:2}"
}

expect_error() {
  expect_json out "any(.errors[]; .type == \"$1\") and .verdict != \"clean\""
}

expect_xid() {
  expect_json out 'any(.findings[]; .code == "gpu-off-bus")'
}

# flip_bit FILE OFFSET
flip_bit() {
  local byte
  byte=$(od -An -tu1 -j"$2" -N1 "$1")
  printf '%b' "\\0$(printf %o $((byte ^ 4)))" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

size_of() {
  wc -c <"$1"
}

topotriage-generate - --as directory -o machine <<<"$small_machine"
analyze 0 machine
cp out report.json
echo "$quiet" >quiet.log
echo "$xid" >xid.log

# zstd's checksum, which libarchive cannot write for the unit tests.
zstd -q xid.log -o flipped.zst
flip_bit flipped.zst $(($(size_of flipped.zst) - 1))
analyze 3 machine flipped.zst
expect_error input-corrupt

# A zip on disk is read through its index: cut, with a bad index, and with a bad checksum.
zip -q -0 -X whole.zip xid.log quiet.log
head -c -30 whole.zip >cut.zip
analyze 1 cut.zip
expect_error input-truncated
expect_xid
cp whole.zip index.zip
flip_bit index.zip "$(LC_ALL=C grep -abo $'PK\1\2' whole.zip | tail -1 | cut -d: -f1)"
analyze 1 index.zip
expect_error input-corrupt
expect_xid
cp whole.zip data.zip
flip_bit data.zip "$(grep -abo 'Fri May' whole.zip | cut -d: -f1)"
analyze 1 data.zip
expect_error input-corrupt
expect_xid
cp whole.zip type.zip # its first entry claims to be a socket
printf '\301' | dd of=type.zip bs=1 conv=notrunc status=none \
  seek=$(($(LC_ALL=C grep -abo $'PK\1\2' whole.zip | head -1 | cut -d: -f1) + 41))
analyze 3 type.zip
expect_error input-corrupt

# A healthy bundle that lacks only its last byte, from a pipe.
tar czf - machine | head -c -1 >cut.tar.gz
analyze 3 - <cut.tar.gz
expect_error input-truncated
expect_json out '.gpus | length == 1'

# Empty and random files, alone and beside a healthy machine.
: >empty
seq 3000 | gzip -n | tail -c +100 >random
for name in empty random; do
  analyze 2 "$name"
  expect_error input-unrecognized
done
analyze 3 machine empty random
expect_json out '[.errors[] | select(.type == "input-unrecognized") | .source] == ["empty", "random"]'

tar czf links.tar.gz -C machine sys/bus/pci/devices
analyze 3 links.tar.gz
expect_error collection-failed

# Links that loop or lead out of the input. The Xid outside must stay unread, and a FIFO would block.
mkdir outside
cp xid.log outside/
cp -a machine linked
gpu=$(dirname "$(grep -rlx 0x10de --include=vendor linked)")
ln -s "$scratch/outside/xid.log" linked/kern.log
ln -s ../outside linked/logs
ln -s . linked/again
ln -s second linked/first
ln -s first linked/second
ln -sf "$scratch/outside/xid.log" "$gpu/numa_node"
mkfifo linked/dmesg.txt "$gpu/resource0"
rm "$gpu/max_link_speed"
mkfifo "$gpu/max_link_speed"
# Anything that read these would find the Xid.
for name in resource1 resource1_wc rom; do
  cp xid.log "$gpu/$name"
done
tar cf linked.tar linked
for input in linked linked.tar; do
  analyze 0 "$input"
  expect_json out '.events == [] and (.gpus | length == 1)'
done
analyze 3 "$gpu/rom" "$gpu/resource1"
expect_json out '.events == []'
analyze 2 linked/dmesg.txt linked/first /dev/null
expect_json out '[.errors[].type] == ["input-unreadable", "input-unreadable", "input-unreadable"]'

# An entry named to land outside is only a name, since nothing is unpacked.
tar cPf escape.tar --transform "s|.*|$scratch/outside/new.log|" xid.log
analyze 1 escape.tar
[ ! -e outside/new.log ] || fail "an entry was unpacked"

# XML loads no entity and no DTD. Opening the FIFO would block.
echo marker-of-the-outside-file >outside/secret
mkfifo outside/rules.dtd
cat >entity.xml <<EOF
<?xml version="1.0"?>
<!DOCTYPE nvidia_smi_log SYSTEM "$scratch/outside/rules.dtd" [
<!ENTITY secret SYSTEM "file://$scratch/outside/secret">
]>
<nvidia_smi_log><driver_version>550.90.07</driver_version>
<gpu id="00000000:3B:00.0"><product_name>&secret;</product_name></gpu>
</nvidia_smi_log>
EOF
analyze 3 entity.xml
expect_error dump-malformed
expect_no_text out marker-of-the-outside-file
expect_json out '.driver_version == "550.90.07"'

# Saved reports.
mkdir rack
cp report.json rack/whole.json
head -c -40 report.json >rack/cut.json
sed 's/"verdict": "clean"/"verdict": 7/' report.json >rack/odd.json
expect_exit 2 topotriage diff report.json rack/cut.json
expect_text err dump-malformed
expect_exit 2 topotriage machine --baseline rack/odd.json
expect_text err dump-malformed
ln -s ../report.json rack/link.json
mkfifo rack/fifo.json
expect_exit 3 timeout 120 topotriage fleet rack --format json
expect_json out '[.machines[] | select(.verdict == "clean") | .input] == ["rack/whole.json"] and (.machines | length == 5)'

# Recorded results.
mkdir -p cases/{cut,empty,fifo,whole}
for folder in cases/*; do
  cp xid.log "$folder"
done
expect_exit 0 topotriage regress cases --update
truncate -s -10 cases/cut/expected.json
: >cases/empty/expected.json
rm cases/fifo/expected.json
mkfifo cases/fifo/expected.json
expect_exit 1 timeout 120 topotriage regress cases
[ "$(grep -c 'dump-malformed\|input-unreadable' out)" -eq 3 ] || fail "not three typed errors: $(cat out)"
