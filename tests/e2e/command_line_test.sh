#!/bin/bash
# Exit codes, options and formats of analyze and explain.
# shellcheck source=tests/e2e/support.sh
. "$(dirname "$0")/support.sh"

topotriage-generate multi-nic-board --as bundle -o good.tar.gz
topotriage-generate multi-nic-board --with 'set gpu1 width=8' --as bundle -o narrow.tar.gz
faulty=$fixtures/hgx-a100-fm-mismatch/fabricmanager-journal.txt

expect_exit 0 topotriage good.tar.gz
expect_text out CLEAN
expect_no_text out $'\e'
expect_exit 1 topotriage analyze narrow.tar.gz
expect_exit 0 topotriage narrow.tar.gz --fail-on error
expect_exit 1 topotriage "$faulty" --fail-on error
expect_exit 0 topotriage "$faulty" --fail-on never
expect_exit 1 topotriage - <narrow.tar.gz
expect_exit 1 topotriage <(cat "$faulty")

# One unreadable input beside a good one is no all-clear.
expect_exit 3 topotriage good.tar.gz absent.txt
expect_text out input-unreadable
expect_exit 2 topotriage --format json absent.txt
expect_json out '.verdict == "inconclusive" and .errors[0].type == "input-unreadable"'

for wrong in '' '--format yaml good.tar.gz' '--ignore no-such-code good.tar.gz' '--virt --no-virt good.tar.gz' \
  '--form json good.tar.gz' 'good.tar.gz -o good.tar.gz' 'analyze' 'analyse good.tar.gz' 'explain nonsense' 'diff good.tar.gz'; do
  # shellcheck disable=SC2086 # several words
  expect_exit 2 topotriage $wrong
  grep -qi usage err || fail "'$wrong' is not called a usage error"
done

printf '%s\n' '# Our x8 riser' 'ignore = pcie-link-width-degraded' 'format = json' >site.conf
expect_exit 0 topotriage narrow.tar.gz --config site.conf
expect_json out '.verdict == "clean" and (.ignored | length) == 1'
expect_exit 0 topotriage narrow.tar.gz --config site.conf --format text
expect_text out '1 finding was ignored'

expect_exit 1 topotriage narrow.tar.gz --format junit -o report.xml
[ "$(xmllint --xpath 'count(//failure)' report.xml)" = 1 ] || fail "the JUnit report has not one failure"

# Colour only on a terminal, and not there with NO_COLOR.
TERM=xterm NO_COLOR='' script -qec 'topotriage good.tar.gz' /dev/null </dev/null >terminal
expect_text terminal $'\e[1;32m'
TERM=xterm NO_COLOR=1 script -qec 'topotriage good.tar.gz' /dev/null </dev/null >terminal
expect_no_text terminal $'\e'

expect_exit 0 topotriage --version
expect_text out "topotriage $(sed -n 's/^project(topotriage VERSION \([0-9.]*\).*/\1/p' "$project/CMakeLists.txt")"
expect_exit 0 topotriage analyze --help
expect_text out --fail-on
expect_exit 0 topotriage explain xid 79
expect_text out bus
expect_exit 0 topotriage explain sxid 20034
expect_text out 'SXid 20034'
for words in 802 "cuda 803" "CUDA error 999" cudaErrorNoDevice; do
  # shellcheck disable=SC2086 # as people type them
  expect_exit 0 topotriage explain $words
  expect_text out "CUDA error "
done
expect_exit 2 topotriage explain cuda 7
expect_exit 0 topotriage explain input-mixed
expect_text out fleet

topotriage explain --format markdown | diff - "$project/docs/findings.md" ||
  fail "stale; run: build/topotriage explain --format markdown >docs/findings.md"
