# shellcheck shell=bash
# A real Slurm on loopback, for one test. Opt in with TOPOTRIAGE_SLURM_TEST=1, as root.
# node1 and node2 run, and node3 is down. Sourced after support.sh.
# shellcheck disable=SC2154 # support.sh sets $build, $project and $scratch

[ "${TOPOTRIAGE_SLURM_TEST:-}" = 1 ] || skip "set TOPOTRIAGE_SLURM_TEST=1 to start a private Slurm"
command -v slurmctld munged >/dev/null || fail "install slurmctld, slurmd, slurm-client and munge"

# A network namespace of its own has only loopback, so the daemons can bind to nothing else.
if [ -z "${TOPOTRIAGE_IN_NAMESPACE:-}" ]; then
  TOPOTRIAGE_IN_NAMESPACE=1 TOPOTRIAGE_BUILD=$build unshare --net --uts bash "$project/tests/e2e/${0##*/}"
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

# eventually COMMAND...
eventually() {
  for _ in {1..300}; do
    "$@" && return
    sleep 0.3
  done
  fail "never true: $*; $(sinfo -N -o '%N %T %E') $(tail "$scratch"/slurm*.log)"
}

node_is() { [ "$(sinfo --noheader --nodes="$1" --format='%T %E' 2>/dev/null)" = "$2" ]; }
queue_is_empty() { [ -z "$(squeue --noheader)" ]; }

# start_slurm [SETTING...]
start_slurm() {
  chmod 755 "$scratch"
  mkdir state spool-node1 spool-node2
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
SlurmdSpoolDir=$scratch/spool-%n
SlurmctldPidFile=$scratch/slurmctld.pid
SlurmdPidFile=$scratch/slurmd-%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
$(printf '%s\n' "$@")
NodeName=node1 NodeAddr=127.0.0.1 NodeHostname=localhost Port=17001 CPUs=1
NodeName=node2 NodeAddr=127.0.0.1 NodeHostname=localhost Port=17002 CPUs=1
NodeName=node3 NodeAddr=127.0.0.1 NodeHostname=silent Port=17003 CPUs=1 State=DOWN
PartitionName=all Nodes=ALL Default=YES
CONF
  eventually test -S munge.socket
  slurmctld -D 2>slurmctld.log &
  daemons+=($!)
  for node in node1 node2; do
    slurmd -D -N $node 2>slurmd-$node.log &
    daemons+=($!)
  done
}
