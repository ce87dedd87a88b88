#!/bin/bash
# topotriage-slurm against a real Slurm, with mock nodes.
# shellcheck source=tests/e2e/support.sh
. "$(dirname "$0")/support.sh"
# shellcheck source=tests/e2e/cluster/slurm.sh
. "$project/tests/e2e/cluster/slurm.sh"
# shellcheck source=tests/e2e/cluster/mock_node.sh
. "$project/tests/e2e/cluster/mock_node.sh"
PATH=$project/tools:$PATH
export TZ=Asia/Kolkata # Slurm speaks local time

start_slurm MinJobAge=3600
mock_node node1
mock_node node2
eventually node_is node1 'idle none'
eventually node_is node2 'idle none'

mkdir stored
for seed in 1 2 3; do
  topotriage-generate gb200-cx7 --seed $seed --as bundle -o stored/tray$seed.tar.gz
done
topotriage-generate gb200-cx7 --seed 4 --with 'set mlx5_1 width=8' --as bundle -o stored/tray4.tar.gz
expect_exit 1 topotriage-slurm bundles stored from-bundles
expect_text out '4 machines: 1 warning, 3 clean; 1 outlier'

export TOPOTRIAGE_COLLECT=$scratch/collect-mock-node
TOPOTRIAGE_WAIT=30 topotriage-slurm nodes 'node[1,3]' from-nodes >out || true
expect_text out '2 machines'
expect_text out 'it never answered (node3)'
expect_json from-nodes/reports/node1.json '(.gpus | length) == 8'

# A job during which node2 loses a GPU. node1 logged the same a week ago.
mkdir 'work dir'
echo 'another job' >'work dir/train-9999.err'
job=$(sbatch --parsable --nodes=2 --chdir='work dir' --output='train-%j-%N.out' --error='train-%4j.err' --wrap \
  'echo "step 1"; echo "RuntimeError: CUDA error: unspecified launch failure" >&2; exit 1')
eventually queue_is_empty
log_gpu_off_bus node1 '7 days ago'
log_gpu_off_bus node2 now

expect_exit 1 topotriage-slurm job "$job" ended
expect_text out gpu-off-bus
expect_text err "train-$job-localhost.out"
expect_text err "$(printf train-%04d.err "$job")"
expect_no_text err train-9999.err
expect_text ended/slurm/scontrol-show-job.txt JobState=FAILED
# The command that it prints gives the same diagnosis in any format.
eval "$(sed -n 's/^topotriage-slurm: running \(.*\) analyze /\1 analyze --format json /p' err)" >report.json || true
expect_json report.json '[.findings[] | select(.code == "gpu-off-bus") | .host] == ["node2"]'

# Slurm starts nothing on a drained node, which is said. SSH still reaches it.
scontrol update NodeName=node2 State=DRAIN Reason=testing
topotriage-slurm job "$job" drained >out 2>err && fail "a job with a node missing passed for clean"
expect_text err 'no bundle from node2'
expect_text drained/slurm/sinfo-R.txt testing
mkdir bin
# shellcheck disable=SC2016 # the mock expands these
printf '#!/bin/sh\nSLURMD_NODENAME=$1 exec sh -c "$2"\n' >bin/ssh
chmod +x bin/ssh
TOPOTRIAGE_SSH=$scratch/bin/ssh expect_exit 1 topotriage-slurm job "$job" over-ssh
expect_text out gpu-off-bus
expect_no_text err 'no bundle'
scontrol update NodeName=node2 State=RESUME
eventually node_is node2 'idle none'

# A job that hangs holds its nodes.
hung=$(sbatch --parsable --nodes=2 --wrap 'echo "step 1"; sleep 600')
eventually test -s "slurm-$hung.out"
expect_exit 1 topotriage-slurm job "$hung" running
expect_text out gpu-off-bus
expect_no_text err 'no bundle'
expect_no_text err --until
pending=$(sbatch --parsable --nodes=2 --wrap true)
expect_exit 2 topotriage-slurm job "$pending" pending
expect_text err 'has not run on any node'
scancel "$pending" "$hung"
eventually queue_is_empty

expect_exit 2 topotriage-slurm job 4711 unknown
expect_text err 'Slurm does not know job 4711'
expect_exit 2 topotriage-slurm job '1;2' malformed

# A job that only the accounting remembers. This Slurm has no database, so sacct is a mock.
echo 'step 1' >'work dir/slurm-4711.out'
cat >bin/sacct <<MOCK
#!/bin/sh
case \$* in
  *WorkDir*) echo 'CANCELLED by 0|1772420400|1772424000|node[1-2]|4711|$scratch/work dir' ;;
  *StdOut*) exit 1 ;;
  *) printf '%s\\n' 'JobID|State' '4711|CANCELLED by 0' ;;
esac
MOCK
chmod +x bin/sacct
PATH=$scratch/bin:$PATH topotriage-slurm job 4711 forgotten >out 2>err || true
expect_text err '--since 2026-03-02T08:25:00+05:30 --until 2026-03-02T09:35:00+05:30'
expect_text err slurm-4711.out
expect_no_text err 'no bundle'
expect_no_text out gpu-off-bus
