#!/bin/bash
# Runs the commands of docs/ticket.md, and holds them and the README's example to the output that is shown.
# shellcheck source=tests/e2e/support.sh
. "$(dirname "$0")/support.sh"

# expect_shown LINE: a line of a manual must be in what the commands printed. "..." stands for more.
expect_shown() {
  [ -z "$1" ] || [ "$1" = ... ] || expect_text printed "$1"
}

cp -r "$fixtures" fixtures
block='' commands=0
while IFS= read -r line <&3; do
  if [[ $line == '```'* ]]; then
    block=${line#'```'}
    [ "$block" != sh ] || : >printed
  elif [ "$block" = sh ]; then
    status=0
    [[ $line != *'# exits with '* ]] || status=${line##* }
    expect_exit "$status" bash -c "$line"
    cat out >>printed
    commands=$((commands + 1))
  elif [ "$block" = text ]; then
    expect_shown "$line"
  fi
done 3<"$project/docs/ticket.md"
[ "$commands" -ge 15 ] || fail "only $commands commands were found in the page"
expect_text ticket-4711/first-reply.md 'What to send'
expect_json cases/ticket-4711/expected.json '.verdict == "fault"'

for format in markdown html; do
  expect_exit 1 topotriage "$scratch/ticket-4711/node17.tar.gz" "$scratch/ticket-4711/paste.txt" \
    "$scratch/ticket-4711/absent.log" --baseline "$scratch/ticket-4711/after.tar.gz" --format $format
  expect_text out absent.log
  expect_no_text out ticket-4711
done

expect_exit 1 topotriage fixtures/hgx-h100-gpu-off-bus
mv out printed
# The count of checks changes with each new rule.
# shellcheck disable=SC2016 # the backticks are Markdown
sed -n '/^node17 /,/^```/{/^```/d;s/ [0-9]* checks passed.*//;p}' "$project/README.md" >example
[ -s example ] || fail "the README has no example"
while IFS= read -r line; do expect_shown "$line"; done <example
