#!/bin/bash
# The installed health check and epilog, run by a real Slurm on mock nodes.
# shellcheck source=tests/e2e/support.sh
. "$(dirname "$0")/support.sh"
# shellcheck source=tests/e2e/cluster/slurm.sh
. "$project/tests/e2e/cluster/slurm.sh"
# shellcheck source=tests/e2e/cluster/mock_node.sh
. "$project/tests/e2e/cluster/mock_node.sh"

cmake --install "$build" --prefix prefix >/dev/null
echo "TOPOTRIAGE_COLLECT=$scratch/collect-mock-node TOPOTRIAGE_STATE=$scratch/state-\$SLURMD_NODENAME" >settings
# These only say where this test's Slurm and settings are, and note each end.
for recipe in slurm-health-check slurm-epilog; do
  cat >$recipe <<SCRIPT
#!/bin/sh
SLURM_CONF=$scratch/slurm.conf TOPOTRIAGE_SETTINGS=$scratch/settings $scratch/prefix/share/topotriage/recipes/$recipe
status=\$?
echo \$status >$scratch/$recipe-\$SLURMD_NODENAME
exit \$status
SCRIPT
  chmod +x $recipe
done

reason_of() { sinfo --noheader --nodes="$1" --format=%E; }
is_drained_by_us() { [[ $(sinfo --noheader --nodes="$1" --format='%T %E') == 'drained topotriage: gpu-off-bus 0000:'* ]]; }
expect_node() { node_is "$1" "$2" || fail "$1 is not '$2': $(sinfo -N -o '%N %T %E')"; }
check() { env -i SLURMD_NODENAME="$1" ./slurm-health-check; }
run_a_job_on() {
  rm -f "slurm-epilog-$1"
  srun --nodelist="$1" true
  eventually test -s "slurm-epilog-$1"
  eventually queue_is_empty
}

# Slurm runs the health check when a node starts.
mock_node node1
mock_node node2
log_gpu_off_bus node1 now
make_inconclusive node2
SLURMD_NODENAME=node2 ./collect-mock-node -o node2.tar.gz 2>/dev/null
expect_exit 3 topotriage node2.tar.gz
start_slurm "HealthCheckProgram=$scratch/slurm-health-check" HealthCheckInterval=3600 "Epilog=$scratch/slurm-epilog"
eventually is_drained_by_us node1
eventually test -s slurm-health-check-node2
eventually node_is node2 'idle none'
expect_exit 1 topotriage state-node1/drained.tar.gz
eventually flock --nonblock state-node1/lock true

# Our own drain is lifted only by a clean result.
mock_node node1
make_inconclusive node1
check node1
is_drained_by_us node1 || fail "an inconclusive node was resumed"
mock_node node1
echo TOPOTRIAGE_RESUME=no >>settings
check node1
is_drained_by_us node1 || fail "the node was resumed against the settings"
sed -i /RESUME/d settings
check node1
eventually node_is node1 'idle none'

# Another's reason is neither lifted nor overwritten.
scontrol update NodeName=node1 State=DRAIN Reason='new fans, not topotriage: ask first'
check node1
log_gpu_off_bus node1 now
check node1
expect_node node1 'drained new fans, not topotriage: ask first'
scontrol update NodeName=node1 State=DOWN Reason='topotriage: taken down by hand'
mock_node node1
check node1
expect_node node1 'drained topotriage: taken down by hand'
[[ $(scontrol show node node1) == *State=DOWN* ]] || fail "a node that was down was brought back"

# Slurm drains a node whose epilog fails. Ours does not, whatever it meets.
run_a_job_on node2
expect_node node2 'idle none'
mock_node node2
log_gpu_off_bus node2 now
cp settings good-settings
for trouble in TOPOTRIAGE=/bin/false TOPOTRIAGE_COLLECT=missing TOPOTRIAGE_OPTIONS=--no-such-option 'if broken ('; do
  { cat good-settings && echo "$trouble"; } >settings
  run_a_job_on node2
  expect_node node2 'idle none'
done
cp good-settings settings
run_a_job_on node2
is_drained_by_us node2 || fail "the epilog did not drain the node: $(reason_of node2)"
