#!/bin/bash
# Past each limit comes limit-exceeded with the flag that raises it, and what came before is analyzed.
# shellcheck source=tests/e2e/support.sh
. "$(dirname "$0")/support.sh"

xid_line() {
  printf '[  812.120000] NVRM: Xid (PCI:0000:%s:00): 79, pid=812, GPU has fallen off the bus.\n' "$@"
}

# expect_limit FLAG ARGUMENT...
expect_limit() {
  expect_exit 1 topotriage --format json "${@:2}"
  expect_json out "[.errors[] | .type == \"limit-exceeded\" and (.message | endswith(\"--$1\"))] | length > 0 and all"
  expect_json out 'any(.findings[]; .code == "gpu-off-bus")'
}

expect_all_read() {
  expect_exit 1 topotriage --format json "$@"
  expect_json out '.errors == []'
}

# repeated TEXT BYTES
repeated() {
  head -c "$2" < <(yes -- "$1" | tr -d '\n')
}

xid_line 3b >xid.log

cp xid.log nested
for _ in {1..9}; do
  gzip -n nested
  mv nested.gz nested
done
expect_limit max-nesting xid.log nested
expect_all_read nested --max-nesting 9

mkdir many
cp xid.log many/a.log
touch many/{b..f}
tar cf many.tar --sort=name many
for input in many many.tar; do
  expect_limit max-members "$input" --max-members 5
  expect_all_read "$input" --max-members 7
done

# The line after a long one is still read.
{ repeated x 3000 && echo && xid_line 3b; } >long.log
expect_limit max-line-bytes long.log --max-line-bytes 2000
expect_all_read long.log --max-line-bytes 3001

xid_line 3b 4c 5d >events.log
expect_limit max-events events.log --max-events 2
expect_all_read events.log --max-events 3

printf '%s:00.0 Ethernet controller [0200]: Intel Corporation Device [8086:1521]\n' 01 02 03 >lspci.txt
expect_limit max-records xid.log lspci.txt --max-records 2
expect_all_read xid.log lspci.txt --max-records 3

# 270 MB, since the first 256 are free. Binary data is unpacked but not searched, which keeps this quick.
repeated $'\1' 10000000 | zstd -q >part.zst
for _ in {1..27}; do
  cat part.zst
done >bomb.zst
mkdir bomb
cp xid.log bomb/a.log
mv bomb.zst bomb/
expect_limit max-expansion bomb
expect_all_read bomb --max-expansion 1000000

# Far fewer bytes, but short lines are the most work.
head -c 4500000 < <(yes '') | zstd -q >newlines.zst
expect_limit max-expansion xid.log newlines.zst

# From a pipe, zstd cannot fit the window to the size.
zstd -q --long=30 < <(xid_line 3b) >window.zst
expect_exit 2 topotriage --format json window.zst
expect_json out '.errors[0] | .type == "input-unreadable" and (.message | contains("window"))'

expect_exit 2 topotriage xid.log --max-members 0
expect_text err usage

# The sanitizers reserve terabytes of addresses, so the rest is for the other builds.
if grep -q '^TOPOTRIAGE_SANITIZE:BOOL=ON' "$build/CMakeCache.txt"; then
  exit 0
fi

# Memory does not grow with a line, whatever it is made of and whichever parser takes it.
for start in '' 'index, name, ' '<topology>' '{"MESSAGE": ' '[{"realpath": "' $'Node #0 - 192.0.2.1 - READY\n Nodes From\\To '; do
  for filler in 'x ' ','; do
    { printf %s "$start" && repeated "$filler" 55000000 && echo && xid_line 3b; } |
      (ulimit -d 48000 && exec topotriage --format json xid.log -) >out 2>err || true
    expect_json out 'any(.errors[]; .message | endswith("--max-line-bytes"))'
  done
done

# Under a cap that is too low for the default limits, the error is still typed.
with_48_mb() (
  ulimit -d 48000
  topotriage "$@"
)
printf '%04x:01:00.0 Ethernet controller [0200]: Intel Corporation Device [8086:1521]\n' {1..60000} >huge.txt
expect_exit 2 with_48_mb huge.txt
expect_text err 'limit-exceeded: out of memory'
expect_exit 3 with_48_mb huge.txt --max-records 1000
