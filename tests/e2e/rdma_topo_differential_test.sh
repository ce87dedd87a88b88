#!/bin/bash
# Compares our commands with rdma_topo's on seeded random machines. docs/rdma_topo.md explains each
# difference that is let through here; any other fails the test.
#   RDMA_TOPO           the program, if it is not on PATH
#   RDMA_TOPO_MACHINES  how many machines (8)
#   RDMA_TOPO_SEED      the first machine's seed (1)
# shellcheck source=tests/e2e/support.sh
. "$(dirname "$0")/support.sh"

reference=${RDMA_TOPO:-$(command -v rdma_topo || true)}
[ -x "$reference" ] || skip "rdma_topo is neither on PATH nor in \$RDMA_TOPO"
export RDMA_TOPO_DEVDIR=$scratch/machine/sys/bus/pci/devices
export LC_ALL=C

# The wording of `check` is ours, so each line is reduced to its result, its subject and its addresses.
reduce_check() {
  awk -F '\t' '{
    subject = $2 ~ /^ACS/ ? "acs" : $2 ~ /^ATS/ ? "ats" : $2 ~ /IOMMU|iommu/ ? "iommu" : "parts"
    count = 0
    for (i = split($2, words, /[ ,]+/); i > 0; i--) {
      if (words[i] ~ /^[0-9a-f]+:..:..\..$/) {
        for (at = ++count; at > 1 && named[at - 1] > words[i]; at--) named[at] = named[at - 1]
        named[at] = words[i]
      }
    }
    line = $1 " " subject
    for (i = 1; i <= count; i++) line = line " " named[i]
    print line
  }' | sort
}

is_inline() {
  [[ $description == *"shape: inline"* ]]
}

has_several_inline_pfs() {
  is_inline && [[ $description == *pfs=[24]* ]]
}

# From run to run, rdma_topo names any one PF of an inline NIC.
hide_choice_of_pf() {
  if has_several_inline_pfs; then
    sed -E 's/(:00)\.[0-3]/\1.PF/g; s/mlx5_[0-9]+/mlx5_PF/; s/(s0f)[0-3]/\1PF/'
  else
    cat
  fi
}

# comparable COMMAND FILE
comparable() {
  case $1 in
    check*) hide_choice_of_pf <"$2" | reduce_check ;;
    topo*) hide_choice_of_pf <"$2" ;;
    *) sed '/^#/d' "$2" ;;
  esac
}

has_fault() {
  [[ ${description#*# faults:} =~ $1 ]]
}

# allow REASON PATTERN: takes the lines that match out of the difference, in which "<" marks rdma_topo's.
allow() {
  if grep -qE "$2" <<<"$difference"; then
    reason=$1
    difference=$(grep -vE "$2" <<<"$difference" || true)
  fi
}

# Whether the planted faults account for every line that differs, and for the exit code. Sets $reason.
explain_difference() {
  local difference
  difference=$(diff theirs.reduced ours.reduced | grep '^[<>]' || true)
  if has_fault ' dead'; then
    allow "a device is dead" '^< OK parts|^> FAIL parts|^< (OK|FAIL) ats|^[<>].*(ATS|ats"|adapter card)'
    ! grep -q '^E: not checked' ours ours.err || reason="a device is dead"
  fi
  if has_fault ' removed'; then
    allow "a GPU or a DMA function is missing" '^< OK parts|^> FAIL parts'
  fi
  if has_several_inline_pfs && has_fault ' (ats|iommu-group)='; then
    allow "the PFs of an inline NIC differ" '^< OK (ats|iommu)|^> FAIL (ats|iommu)|^[<>].*(ATS|ats")'
  fi
  # rdma_topo takes the mode from the PF that it happens to pick, even a dead one. Every ACS value follows.
  if [[ -n $difference && -z $mode && $1 != topo* ]] && is_inline && has_fault '3:00\.[0-3] (ats=|dead)' &&
    our_check_fails; then
    allow "the PFs of an inline NIC differ" .
  fi
  [[ -z $difference && -n $reason ]] && ((our_status == their_status || our_status == 100))
}

our_check_fails() {
  local status=0
  topotriage check machine >/dev/null 2>&1 || status=$?
  [ "$status" -eq 100 ]
}

# compare COMMAND [ARGUMENT FOR RDMA_TOPO...]: sets $reason if the answers differ for a known reason.
compare() {
  local command=$1 words their_status=0 our_status=0
  read -ra words <<<"$command"
  shift
  "$reference" "${words[@]}" "$@" >theirs 2>theirs.err || their_status=$?
  topotriage "${words[@]}" machine >ours 2>ours.err || our_status=$?
  if grep -q '^E: ' theirs || [ -s theirs.err ]; then
    # Only a planted fault stops rdma_topo, and then the machine must not pass with us.
    reason="rdma_topo refuses or crashes, and our check fails"
    cp theirs theirs.reduced
    cp ours ours.reduced
    has_fault set && our_check_fails
    return
  fi
  if [ "$their_status" -eq "$our_status" ] && cmp -s theirs ours; then
    return
  fi
  comparable "$command" theirs >theirs.reduced
  comparable "$command" ours >ours.reduced
  if [ "$their_status" -ne "$our_status" ] || ! cmp -s theirs.reduced ours.reduced; then
    explain_difference "$command"
  fi
}

declare -A tally
unexplained=0
first=${RDMA_TOPO_SEED:-1}
for ((seed = first; seed < first + ${RDMA_TOPO_MACHINES:-8}; seed++)); do
  rm -rf machine
  description=$(topotriage-generate --random "$seed")
  topotriage-generate --random "$seed" --as directory -o machine
  topotriage dump machine >dump.json

  # A quarter of the machines that take a mode are given each one.
  modes=("" " --virt" "" " --no-virt")
  mode=${modes[seed % 4]}
  [[ $description != *"shape: dma"* ]] || mode=""

  outcome="the same"
  for command in "check$mode" "topo -j" topo "setpci-acs -n$mode" "write-grub-acs -n$mode"; do
    # For two commands rdma_topo reads our dump, and for the others the sysfs tree.
    input=()
    [[ $command != check* && $command != "topo -j" ]] || input=(-F dump.json)
    reason=""
    if ! compare "$command" "${input[@]}"; then
      echo "Seed $seed, '$command': ${description#*# faults: }"
      diff theirs.reduced ours.reduced | head -12 || true
      outcome=unexplained
      unexplained=$((unexplained + 1))
      break
    fi
    [[ -z $reason || $outcome != "the same" ]] || outcome=$reason
    [[ $reason != rdma_topo* ]] || break
  done
  tally[$outcome]=$((${tally[$outcome]:-0} + 1))
done

for outcome in "${!tally[@]}"; do
  printf '%5d  %s\n' "${tally[$outcome]}" "$outcome"
done | sort -rn
[ "$unexplained" -eq 0 ] || fail "$unexplained machines differ for no known reason"
