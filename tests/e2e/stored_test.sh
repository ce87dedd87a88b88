#!/bin/bash
# What users stored with an earlier release still opens. Never regenerate tests/stored: add a folder to it.
# shellcheck source=tests/e2e/support.sh
. "$(dirname "$0")/support.sh"

for stored in "$project"/tests/stored/*/; do
  expect_exit 1 topotriage --format json "$stored/cases/narrow-link/bundle.tar.gz"
  expect_json out '.errors == [] and .findings[0].code == "pcie-link-width-degraded"'
  # Each field of the old report is still there.
  lost=$(jq -nc --slurpfile old "$stored/report.json" --slurpfile new out \
    'def fields: [paths | map(strings)] | unique; ($old[0] | fields) - ($new[0] | fields)')
  [ "$lost" = '[]' ] || fail "the report has lost $lost"

  expect_exit 0 topotriage diff "$stored/report.json" "$stored/cases/narrow-link/bundle.tar.gz"
  expect_exit 0 topotriage regress "$stored/cases"
done
