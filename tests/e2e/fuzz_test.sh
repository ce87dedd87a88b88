#!/bin/bash
# Each fuzz target runs its seeds and then mutates them for a moment. tools/fuzz runs them for longer.
# shellcheck source=tests/e2e/support.sh
. "$(dirname "$0")/support.sh"

[ -x "$build/topotriage-fuzz" ] || skip "only the sanitize preset builds the fuzz targets"

targets=$(topotriage-fuzz)
[ -n "$targets" ] || fail "no target is listed"
for target in $targets; do
  mkdir "$target"
  # The failing input is saved in the build folder, which outlives this one.
  TOPOTRIAGE_FUZZ_TARGET=$target TOPOTRIAGE_FUZZ_SEEDS=$target topotriage-fuzz "$target" \
    -seed=1 -max_total_time=3 -timeout=60 -detect_leaks=0 -print_funcs=0 -artifact_prefix="$build/fuzz-$target-" >log 2>&1 ||
    fail "$target: $(tail -60 log)"
  expect_text log "seed corpus: files:"
  expect_text log DONE
done
