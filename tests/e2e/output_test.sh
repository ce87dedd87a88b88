#!/bin/bash
# Output that cannot be written is an error, a closed pipe is a quiet exit, and -o leaves no half file.
# shellcheck source=tests/e2e/support.sh
. "$(dirname "$0")/support.sh"

echo '[  812.120000] NVRM: Xid (PCI:0000:3b:00): 79, pid=812, GPU has fallen off the bus.' >xid.log

to_full_disk() {
  topotriage "$@" >/dev/full
}

for command in xid.log 'diff xid.log xid.log' 'fleet xid.log' explain --version; do
  # shellcheck disable=SC2086 # a command and its arguments
  expect_exit 2 to_full_disk $command
  expect_text err 'output-failed: cannot write standard output: No space left on device'
done
expect_exit 2 topotriage xid.log -o /dev/full
expect_text err 'output-failed: cannot write /dev/full'

# The reader has gone before the first write. The program ends by SIGPIPE, as cat does.
to_closed_pipe() {
  mkfifo pipe
  # shellcheck disable=SC2094 # the reading end lets the writing end open, and is then closed
  env --default-signal=PIPE topotriage "$@" 3<>pipe >pipe 3<&-
}
expect_exit 141 to_closed_pipe xid.log
[ ! -s err ] || fail "a closed pipe is not quiet: $(cat err)"

mkdir reports
expect_exit 2 topotriage xid.log -o absent/report.txt
expect_text err 'output-failed: cannot write absent/report.txt'
expect_exit 2 topotriage xid.log -o reports
expect_text err output-failed

# A write that fails part-way, and an input that cannot be read, leave the old report and nothing else.
with_room_for_1_kb() (
  ulimit -f 1
  topotriage "$@"
)
echo 'the old report' >reports/last
expect_exit 2 with_room_for_1_kb xid.log --format json -o reports/last
expect_text err 'output-failed: cannot write reports/last: File too large'
expect_exit 2 topotriage absent.log -o reports/last
[ "$(cat reports/*)" = 'the old report' ] || fail "reports/ changed: $(ls reports)"
[ -z "$(find . -name '*.part')" ] || fail "a draft was left behind"

# A write that succeeds goes through a link, and keeps the file's mode.
chmod 600 reports/last
ln -s reports/last latest
expect_exit 1 topotriage xid.log -o latest
expect_text reports/last gpu-off-bus
[ "$(stat -c %a reports/last)" = 600 ] || fail "the mode changed"

# -o overwrites no input: not one inside a folder, by any path, nor the file behind standard input.
mkdir -p ticket/logs
cp xid.log ticket/logs
ln -s ticket/logs/xid.log shortcut
for target in ticket/logs/xid.log reports/../ticket/logs/xid.log shortcut; do
  expect_exit 2 topotriage ticket -o $target
  expect_text err 'would overwrite a file in the input ticket'
done
expect_exit 2 topotriage fleet ticket/ -o ticket/logs/xid.log
# shellcheck disable=SC2094 # the mistake that is under test
expect_exit 2 topotriage - -o ticket/logs/xid.log <ticket/logs/xid.log
expect_text err 'the file behind standard input'
cmp xid.log ticket/logs/xid.log || fail "the input changed"
expect_exit 1 topotriage - -o reports/last <xid.log
expect_exit 1 topotriage ticket -o ticket/new-report.txt

# Ctrl-C, or a kill, while the report is written leaves no draft. The program is stopped to catch it there.
is_caught_writing() {
  until compgen -G 'reports/*.part' >/dev/null; do
    kill -0 "$1" 2>/dev/null || return 1
  done
  kill -STOP "$1" && compgen -G 'reports/*.part' >/dev/null
}
echo 'n[1-30000]' >many-nodes
for signal in INT TERM; do
  for attempt in 1 2 3 4 5; do
    env --default-signal=INT topotriage fleet --nodes many-nodes --format json -o reports/fleet.json &
    if is_caught_writing $!; then
      break
    fi
    kill -CONT $! 2>/dev/null || true
    wait $! || true
    [ $attempt -lt 5 ] || fail "the draft was never seen"
  done
  kill -$signal $!
  kill -CONT $!
  expect_exit $((128 + $(kill -l $signal))) wait $!
  [ -z "$(find . -name '*.part')" ] || fail "SIG$signal left a draft behind"
done
