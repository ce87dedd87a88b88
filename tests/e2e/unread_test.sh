#!/bin/bash
# What was not read is named in every report, and a named input that was not read is no all-clear.
# shellcheck source=tests/e2e/support.sh
. "$(dirname "$0")/support.sh"

mkdir ticket letters
printf '\tGPU0\tGPU1\nGPU0\t X \tNV12\nGPU1\tNV12\t X \n' >ticket/topo.txt
printf '%s\n' 'Dear support,' 'the lamp is amber.' | tee letters/one.txt >ticket/vendor-diag.txt
tar czf letters.tar.gz letters

expect_exit 0 topotriage --format json ticket
expect_json out '.verdict == "clean" and .errors == [] and .unread == ["vendor-diag.txt"]'

for input in ticket/vendor-diag.txt letters letters.tar.gz; do
  expect_exit 3 topotriage --format json ticket/topo.txt "$input"
  expect_json out ".verdict == \"inconclusive\" and [.errors[] | .type, .source] == [\"input-unrecognized\", \"$input\"]"
done

for format in text markdown html junit; do
  expect_exit 0 topotriage --format "$format" ticket
  expect_text out diag.txt
  expect_exit 3 topotriage --format "$format" ticket/topo.txt letters
  expect_text out input-unrecognized
done

# A report shows the line of the file, and not that of the text inside its JSON.
printf '%s\n' '{' '  "body": "Hi,\n\n\n[ 81.2] NVRM: Xid (PCI:0000:3b:00): 79, pid=1, GPU has fallen off the bus."' '}' >issue.json
expect_exit 1 topotriage --format json issue.json
expect_json out '.findings[0].evidence[0].line == 2'
expect_exit 1 topotriage issue.json
expect_text out 'issue.json, line 2'
