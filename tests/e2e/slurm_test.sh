#!/bin/bash
# topotriage-slurm against a real one-host Slurm on loopback, which this test starts and stops.
# Opt in with TOPOTRIAGE_SLURM_TEST=1, as root, with Debian's slurm-wlm and munge installed.
# shellcheck source=tests/e2e/support.sh
. "$(dirname "$0")/support.sh"

[ "${TOPOTRIAGE_SLURM_TEST:-}" = 1 ] || skip "set TOPOTRIAGE_SLURM_TEST=1 to start a private Slurm"
command -v slurmctld munged >/dev/null || fail "install slurm-wlm and munge"

# A network namespace of its own has only loopback, so the daemons can bind to nothing else.
if [ -z "${TOPOTRIAGE_IN_NAMESPACE:-}" ]; then
  TOPOTRIAGE_IN_NAMESPACE=1 TOPOTRIAGE_BUILD=$build unshare --net --uts bash "$project/tests/e2e/slurm_test.sh"
  exit
fi
ip link set lo up
# Name lookups for IPv4 fail until there is an address besides 127.0.0.1.
ip address add 127.0.0.2/8 dev lo
hostname localhost

daemons=()
stop_daemons() {
  kill "${daemons[@]}" 2>/dev/null || true
  wait
  rm -rf "$scratch"
}
trap stop_daemons EXIT

chmod 755 "$scratch"
mkdir state spool
mungekey --keyfile munge.key
munged --foreground --force --key-file="$scratch/munge.key" --socket="$scratch/munge.socket" \
  --pid-file="$scratch/munge.pid" --seed-file="$scratch/munge.seed" 2>munge.log &
daemons+=($!)

export SLURM_CONF=$scratch/slurm.conf
cat >"$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$scratch/munge.socket
StateSaveLocation=$scratch/state
SlurmdSpoolDir=$scratch/spool
SlurmctldPidFile=$scratch/slurmctld.pid
SlurmdPidFile=$scratch/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
NodeName=node1 NodeAddr=127.0.0.1 NodeHostname=localhost Port=17001 CPUs=1
NodeName=node2 NodeAddr=127.0.0.1 NodeHostname=silent Port=17002 CPUs=1 State=DOWN
PartitionName=all Nodes=ALL Default=YES
CONF
until [ -S munge.socket ]; do sleep 0.2; done
slurmctld -D 2>slurmctld.log &
daemons+=($!)
slurmd -D -N node1 2>slurmd.log &
daemons+=($!)
for _ in {1..60}; do
  [ "$(sinfo --noheader --nodes=node1 --format=%t 2>/dev/null)" = idle ] && break
  sleep 1
done
[ "$(sinfo --noheader --nodes=node1 --format=%t)" = idle ] || fail "Slurm did not start: $(tail slurm*.log)"

mkdir stored
for seed in 1 2 3; do
  topotriage-generate gb200-cx7 --seed $seed --as bundle -o stored/tray$seed.tar.gz
done
topotriage-generate gb200-cx7 --seed 4 --with 'set mlx5_1 width=8' --as bundle -o stored/tray4.tar.gz
expect_exit 1 "$project/tools/topotriage-slurm" bundles stored from-bundles
expect_text out '4 machines: 1 warning, 3 clean; 1 outlier'

topotriage-generate pcie-box --as directory -o root
export TOPOTRIAGE_COLLECT="$project/tools/topotriage-collect --root $scratch/root" TOPOTRIAGE_WAIT=30
"$project/tools/topotriage-slurm" nodes 'node[1-2]' from-nodes >out || true
expect_text out '2 machines'
expect_text out 'it never answered (node2)'
expect_json from-nodes/reports/node1.json '(.gpus | length) == 8'
