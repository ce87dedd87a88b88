#!/bin/bash
# check-fabric and labels: their lines, streams and exit codes.
# shellcheck source=tests/e2e/support.sh
. "$(dirname "$0")/support.sh"

expect_exit 0 topotriage check-fabric "$fixtures/gb300"
expect_text out 'Discovered 4 GPU(s)'
[ "$(grep -cx '  state       : completed (3)' out)" -eq 4 ] || fail "four GPUs should be completed: $(cat out)"

# Its own output is an input too, and gives the same lines.
cp out captured.txt
expect_exit 0 topotriage check-fabric captured.txt
cmp out captured.txt || fail "check-fabric changed its own output"

expect_exit 2 topotriage check-fabric "$fixtures/hgx-a100"
expect_text out '): fabric NOT SUPPORTED'

expect_exit 1 topotriage check-fabric "$fixtures/hgx-a100/lspci.txt"
expect_text err 'nvmlInit: '
[ ! -s out ] || fail "a failed check-fabric printed to standard output"

expect_exit 0 topotriage labels captured.txt
clique=$(sed -n 's/^nvidia.com\/gpu.clique=[0-9a-f-]\{36\}\.//p' out)
[ -n "$clique" ] || fail "no clique label: $(cat out)"
expect_text err 'no nvidia.com/gpu.imex-domain: the input holds no nodes_config.cfg'

printf '10.0.0.2\n10.0.0.1\n' >nodes_config.cfg
expect_exit 0 topotriage labels captured.txt nodes_config.cfg
expect_text out "nvidia.com/gpu.imex-domain=3e1fac2d-3bec-8fac-958d-e0a0fea23ddb.$clique"
[ ! -s err ] || fail "labels complained: $(cat err)"

expect_exit 0 topotriage labels --imex-algorithm b captured.txt nodes_config.cfg
expect_text out "nvidia.com/gpu.imex-domain=d11d919c-29bc-5ad5-ab2d-4a1ca7895fec.$clique"

expect_exit 0 topotriage labels "$fixtures/hgx-h100"
[ ! -s out ] || fail "a single-node fabric got a label: $(cat out)"
expect_text err 'the cluster UUID is zero'

expect_exit 2 topotriage labels --imex-algorithm c captured.txt
expect_exit 2 topotriage labels no-such-file

expect_exit 1 topotriage check-fabric "$fixtures/gb300" "$fixtures/hgx-h100"
expect_text err 'input-mixed'
expect_exit 2 topotriage labels "$fixtures/gb300" "$fixtures/hgx-h100"
[ ! -s out ] || fail "two machines got one label: $(cat out)"
