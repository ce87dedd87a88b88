#!/bin/bash
# Tests tools/topotriage-collect on a mock machine, under dash and under busybox.
# Usage: collector_test.sh [CASE...]
# shellcheck source-path=SCRIPTDIR
# shellcheck disable=SC2016,SC2317 # mocks expand their own text; cases are called by name
set -u

here=$(cd "$(dirname "$0")" && pwd)
collector=$here/../../tools/topotriage-collect
# shellcheck source=collector/mock_machine.sh
. "$here/collector/mock_machine.sh"
# shellcheck source=collector/harness.sh
. "$here/collector/harness.sh"

# The mock's resourceN, rom, sriov_numvfs, other vendors' VPD and SW_MNG counters are FIFOs: "ok" means unopened.
test_sysfs_is_saved_at_real_paths() {
  collect
  same "$(item sys)" "ok - $(find got/sys/devices ! -type d | wc -l)"
  same "$(find got -name 'resource?*' -o -name rom -o -name reset -o -name remove)" ''
  for file in "$gpu"/{config,modalias,current_link_width,aer_dev_correctable,power/runtime_status} \
    "$nvme/config" "$nic"/infiniband/mlx5_0/{fw_ver,ports/1/{state,rate,counters/symbol_error}} \
    'sys/bus/pci/slots/Slot 5/address' sys/bus/pci/devices/0000:01:00.0/iommu_group/type \
    "$nic_vf/infiniband/mlx5_1/ports/1/counters/symbol_error" sys/class/dmi/id/product_name; do
    copied "$file"
  done
  for link in sys/bus/pci/devices/10000:e0:06.0 "$gpu"/{driver,iommu_group} "$nic_vf/physfn"; do
    same "$(readlink "got/$link")" "$(readlink "$mock/$link")"
  done
  for child in "$gpu/drm/card0" "$nic/net/eth0" "$nvme/nvme/nvme0" "$gpu/driver/"; do
    empty_folder "$child"
  done
  lacks "$nic/infiniband/mlx5_0/node_guid"

  same "$(cd got && find sys -name vpd | sort)" \
    "$(printf '%s/vpd\n' "$nic" "$switch_manager".{0,1})"
  copied "$nic/vpd"
  for port in "$switch_manager".{0/infiniband/mlx5_2,1/infiniband/mlx5_3}/ports/1; do
    copied "$port/state"
    lacks "$port/counters"
    same "$(item "$port/counters")" 'skipped - -'
  done

  if command -v lspci >/dev/null; then
    listing=$(lspci -A linux-sysfs -O sysfs.path=got/sys/bus/pci -nk -s 0000:01:00.0 2>/dev/null)
    [[ $listing == *'0302: 10de:2330'*'driver in use: nvidia'* ]] || fail "lspci: $listing"
  fi
}

test_manifest_files_and_commands() {
  before=$(find "$mock" -printf '%p %s %T@\n')
  collect
  same "$(find "$mock" -printf '%p %s %T@\n')" "$before"
  same "$(stat -c %a "$bundle")" 600
  same "$(tar -tzf - <"$bundle" | sed -n 1p)" topotriage-manifest.txt
  same "$(sed -n '1p;$p' got/topotriage-manifest.txt)" $'topotriage-bundle\t1\nend'
  same "$(awk -F '\t' 'NF != ($1 == "item" ? 6 : 2)' got/topotriage-manifest.txt)" end
  same "topotriage-collect $(value collector)" "$("${launch[@]}" --version)"
  same "$(value host) $(value kernel) $(value pci_functions)" 'node17 6.8.0-mock 9'
  same "$(value privileged) $(value virtualization) $(value cut)" 'yes none '
  same "$(value fm_installed) $(value fm_process)" 'yes yes'
  same "$(value imex_installed) $(value imex_process)" 'no no'

  for file in proc/{cmdline,modules,driver/nvidia/{version,gpus/0000:04:00.0/information}} \
    var/log/fabricmanager.log etc/nvidia-imex/nodes_config.cfg; do
    copied "$file"
  done
  same "$(item var/log/fabricmanager.log)" 'ok - 2'
  same "$(item var/log/nvlsm.log)" 'absent - -'
  same "$(item dev/nvidia-caps-imex-channels)" 'ok - -'
  same "$(stat -c %F got/dev/nvidia-caps-imex-channels/channel0)" 'regular empty file'
  holds proc/net/tcp "$(head -n 2 "$mock/proc/net/tcp")"
  holds proc/net/unix "$(head -n 2 "$mock/proc/net/unix")"
  holds usr/share/nvidia/nvswitch/fabricmanager.cfg FABRIC_MODE=0 SERVER_KEY= '# CLIENT_KEY ='
  holds usr/share/nvidia/nvlsm/nvlsm.conf 'sm_key ' 'sweep_interval 10'
  same "$(grep -rl PRIVATE got)" ''

  holds commands/nvidia-smi-topo.txt 'output of topo -m'
  holds commands/nvidia-smi-query.xml 'output of -q -x'
  holds commands/imex-status.txt 'on stdout' 'on stderr'
  same "$(item commands/nvidia-smi-topo.txt)" 'ok 0 1'
  same "$(item commands/imex-status.txt)" 'failed 3 2'
  same "$(item commands/nvlsm-version.txt)" 'not-installed - -'
  same "$(item commands/imex-ctl.txt)" 'skipped - -'
  same "$(calls_of nvidia-smi) $(calls_of nvidia-imex-ctl) $(calls_of dmesg)" '5 0 0'
}

test_driver_container_and_host_state_come_without_secrets() {
  mock_driver_and_host
  collect
  same "$(grep -rl PRIVATE got)$(grep -E 'timed-out|unreadable' got/topotriage-manifest.txt)" ''
  for file in etc/os-release sys/kernel/security/lockdown var/lib/dkms/nvidia/550.90.07/build/make.log \
    sys/devices/system/edac/mc/mc0/{ce_count,dimm3/dimm_label} sys/fs/pstore/dmesg-erst-71 \
    var/crash/new/vmcore-dmesg.txt; do
    copied "$file"
  done
  lacks var/crash/old
  holds proc/cmdline 'ro rd.iscsi.Password= seed=http://@192.0.2.9/a iommu=pt'
  holds var/log/nvidia-installer.log 'installer version: 550.90.07' PATH:
  holds etc/modprobe.d/gpu.conf 'blacklist nouveau'
  same "$(item etc/modprobe.d/sound.conf)" 'ok - -'
  holds etc/docker/daemon.json '"default-runtime":"nvidia"' '"nvidia":{' '"path":"nvidia-container-runtime"'
  holds etc/containerd/config.toml '[plugins.cri.containerd.runtimes.nvidia.options]' \
    '  BinaryName = "/usr/bin/nvidia-container-runtime"'
  holds etc/nvidia-container-runtime/config.toml 'no-cgroups = true'
  holds etc/cdi/nvidia.yaml 'kind: nvidia.com/gpu' '  - path: /dev/nvidia0'
  holds run/cdi/nvidia.json '"kind":"nvidia.com/gpu"' '"name":"all"'
  holds commands/secure-boot.txt 'output of --sb-state'
  holds commands/bmc-sel.txt 'output of -I open sel elist last 500'
  holds commands/rdma-link.txt 'output of link show'
  same "$(calls_of ipmitool) $(calls_of mlxlink)" '3 0'
}

test_the_bmc_is_left_alone_if_absent_unwanted_or_hung() {
  mock_command ipmitool 'exec sleep 100'
  collect
  tripwire dev/ipmi0
  collect --no-bmc
  same "$(calls_of ipmitool)" 0
  collect --timeout 1
  same "$(item commands/bmc-time.txt), $(item commands/bmc-sel.txt)" 'timed-out - 0, skipped - -'
  same "$(item commands/nvidia-smi-topo.txt)" 'ok 0 1'
}

test_mlxlink_asks_only_the_ports_of_real_nics() {
  mock_command mlxlink
  collect --mlxlink
  same "$(grep '^mlxlink' calls)" 'mlxlink -d 0000:02:00.0 -m -c'
  same "$(item commands/mlxlink-0000:02:00.0.txt)" 'ok 0 1'
}

test_nvidia_programs_are_found_in_the_driver_container() {
  for name in usr/bin/nvidia-smi usr/bin/nv-fabricmanager usr/sbin/dkms; do
    put "run/nvidia/driver/$name" ''
    chmod +x "$mock/run/nvidia/driver/$name"
  done
  rm "$commands/nvidia-smi"
  mock_command chroot
  collect
  holds commands/nvidia-smi-topo.txt "output of $mock/run/nvidia/driver nvidia-smi topo -m"
  holds commands/fabricmanager-version.txt 'output of --version' # the host's comes first
  same "$(item commands/dkms-status.txt) $(calls_of chroot)" 'not-installed - - 5'
}

test_the_script_can_arrive_on_standard_input_and_the_bundle_leave_on_standard_output() {
  mock_command id 'cat >/dev/null; echo 0'
  mock_command journalctl 'cat'
  from_stdin=("${launch[@]:0:6}" -s -- --root 'mock root' -o -)
  # shellcheck disable=SC2002 # a pipe, as from ssh
  cat "$collector" | "${from_stdin[@]}" >stream 2>messages || fail "exit status $?"
  mkdir got
  tar -xzf stream -C got || fail 'something else was written to standard output'
  same "$(item commands/nvidia-smi-nvlink-errors.txt), $(item commands/imex-journal.txt)" 'ok 0 1, ok 0 0'
  same "$(ls -A 'temp files')$(ls -A 'out put')$(find . -name -)" ''

  : >calls
  head -n -1 "$collector" | "${from_stdin[@]}" >stream
  same "$(cat calls stream)" ''
}

test_a_dry_run_does_nothing_and_lists_all_that_a_real_run_does() {
  mock_driver_and_host
  "${launch[@]}" --dry-run --mlxlink -o "$bundle" >plan 2>messages || fail "exit status $?"
  same "$(cat calls messages)$(ls -A 'temp files')$(ls -A 'out put')" ''
  same "$(grep -vE '^(read /|list /|run )' plan)$(grep nvidia-imex-ctl plan)" ''
  collect --mlxlink
  same "$(sed 's/^/run /' calls | grep -vxFf plan)" ''
  sed -E 's/ \([a-z-]+\)$//' plan >paths
  same "$(cd got && find . ! -type d ! -path './commands/*' -printf 'read /%P\n' | grep -vxFf ../paths | sort)" \
    $'read /dev/nvidia-caps-imex-channels/channel0\nread /topotriage-manifest.txt'
  grep -qx 'list /dev/nvidia-caps-imex-channels' plan || fail 'the channels are not listed'
}

test_an_output_that_could_not_be_stored_is_not_ok() {
  # This stands in for a full disk: the collector's next small write fails.
  mock_command nvidia-smi 'echo half; [ "$1" = topo ] || exit 0
    for work in "$TMPDIR"/*; do cp -P "$CALLS.full" "$work/room"; done'
  ln -s /dev/full calls.full
  collect
  same "$(item commands/nvidia-smi-topo.txt), $(item commands/nvidia-smi-query.txt)" 'unreadable 0 1, ok 0 1'
}

test_a_hanging_attribute_does_not_cost_the_links() {
  tripwire "$host_bridge/0000:00:01.0/irq"
  collect --timeout 1
  same "$(item sys)" 'timed-out - -'
  same "$(readlink "got/$gpu/driver")" "$(readlink "$mock/$gpu/driver")"
  copied "$gpu/config"
}

test_imex_ctl_runs_when_asked() {
  collect --imex-ctl
  holds commands/imex-ctl.txt 'output of -N'
}

test_a_hanging_nvidia_smi_is_not_called_again() {
  mock_command nvidia-smi 'echo "so far"; exec sleep 100'
  collect --timeout 1
  same "$(item commands/nvidia-smi-topo.txt)" 'timed-out - 1'
  same "$(item commands/nvidia-smi-nvlink-errors.txt)" 'skipped - -'
  same "$(calls_of nvidia-smi)" 1
  said 'gave up on nvidia-smi topo -m'
}

test_a_command_that_ignores_term_ends_with_its_children() {
  mock_command nvidia-smi '[ "$1" = -q ] || exit 15
    trap "" TERM; sleep 100 & echo "$$ $!" >"$CALLS.pids"; wait'
  collect --timeout 1
  same "$(item commands/nvidia-smi-topo.txt)" 'failed 15 0'
  same "$(item commands/nvidia-smi-query.txt)" 'timed-out - 0'
  same "$(calls_of nvidia-smi)" 2
  read -r parent child <calls.pids
  eventually has_ended "$parent"
  eventually has_ended "$child"
}

test_hanging_files_cost_only_their_own_kind() {
  tripwire "$nic/vpd" proc/driver/nvidia/gpus/0000:01:00.0/information
  collect --timeout 1
  same "$(item sys)" 'timed-out - -'
  copied "$nvme/config"
  copied "$nic/infiniband/mlx5_0/ports/1/state"
  lacks "$nic/vpd"
  lacks "$nic/infiniband/mlx5_0/ports/1/counters" # without its VPD it might manage NVSwitches
  same "$(item proc/driver/nvidia/gpus/0000:01:00.0/information)" 'timed-out - -'
  same "$(item proc/driver/nvidia/gpus/0000:04:00.0/information)" 'skipped - -'
  same "$(item commands/nvidia-smi-topo.txt)" 'ok 0 1'
}

test_without_root_it_warns_and_goes_on() {
  mock_command id 'echo 1000'
  mock_command journalctl 'echo "-- No entries --"'
  mock_command dmesg 'echo "Operation not permitted" >&2; exit 1'
  mkdir "$mock/var/log/nvlsm.log" # cannot be read as a file, even when the test runs as root
  rm -r "$mock"/proc/[0-9]*
  collect
  said 'use sudo'
  same "$(value uid) $(value privileged) $(value fm_process)" '1000 no unknown'
  same "$(item var/log/nvlsm.log)" 'unreadable - -'
  same "$(item commands/kernel-this-boot.txt)" 'failed 1 1'
}

test_a_container_in_a_guest_claims_no_more_than_it_sees() {
  truncate -s 64 "$mock/$gpu/config"
  put .dockerenv ''
  put proc/cpuinfo $'flags\t\t: fpu hypervisor'
  put sys/class/dmi/id/sys_vendor QEMU
  rm "$commands/journalctl"
  mock_command dmesg 'echo "[    0.000000] Linux version"'
  collect
  copied "$gpu/config"
  same "$(value uid) $(value privileged) $(value virtualization)" '0 no kvm'
  same "$(value imex_installed)" unknown
  holds commands/kernel-this-boot.txt '[    0.000000] Linux version'
}

test_an_empty_root_still_gives_a_bundle() {
  mkdir empty
  collect --root empty
  same "$(item sys)" 'failed - -'
  same "$(value pci_functions) $(value virtualization)" '0 unknown'
  same "$(item dev/nvidia-caps-imex-channels)" 'absent - -'
}

test_links_out_of_the_root_are_not_followed() {
  mkdir outside
  echo PRIVATE | tee outside/log >outside/vendor
  ln -s "$PWD/outside/log" "$mock/var/log/nvlsm.log"
  ln -s "$PWD/outside" "$mock/sys/bus/pci/devices/0000:09:00.0"
  collect
  same "$(item var/log/nvlsm.log) $(value pci_functions)" 'unreadable - - 9'
  same "$(grep -rl PRIVATE got)" ''
}

test_long_logs_keep_their_newest_whole_lines() {
  seq -f "%05g $(printf '%01000d' 0)" 17000 >"$mock/var/log/fabricmanager.log"
  seq 100005 >calls.kernel
  mock_command journalctl 'case $* in *"-k -b 0") cat "$CALLS.kernel" ;; esac'
  collect
  kept=$(wc -l <got/var/log/fabricmanager.log)
  tail -n "$kept" "$mock/var/log/fabricmanager.log" | cmp - got/var/log/fabricmanager.log ||
    fail 'not a tail of whole lines'
  same "$kept" $((16 * 1024 * 1024 / 1007)) # 1,007 bytes a line
  same "$(sed -n '1p;$p' got/commands/kernel-this-boot.txt)" $'6\n100005'
  same "$(value cut)" $'var/log/fabricmanager.log\ncommands/kernel-this-boot.txt'
}

test_an_interrupt_leaves_nothing_and_spares_the_old_bundle() {
  mock_command journalctl 'echo $$ >"$CALLS.pids"; exec sleep 100'
  echo old >"$bundle"
  for signal in INT TERM; do
    rm -f calls.pids
    env --default-signal=INT "${launch[@]}" -o "$bundle" 2>messages & # a background job ignores INT
    eventually test -s calls.pids
    kill "-$signal" $!
    wait $!
    same $? 130
    same "$(find 'out put' 'temp files' -mindepth 1) $(cat "$bundle")" "$bundle old"
    eventually has_ended "$(cat calls.pids)"
  done
}

test_wrong_usage_is_refused_before_anything_runs() {
  mkfifo pipe
  for arguments in --unknown -o '--timeout 0' '--timeout 1s' '--root missing' \
    '-o missing/bundle' '-o pipe' '-o .'; do
    # shellcheck disable=SC2086 # split on purpose
    "${launch[@]}" $arguments 2>messages
    same "$arguments: $?" "$arguments: 2"
    said 'topotriage-collect: '
  done
  same "$(ls -A 'temp files')$(grep -v '^id ' calls)" ''
}

test_the_default_name_has_the_host_and_the_time() {
  "${launch[@]}" 2>messages
  names=(topotriage-node17-????????T??????Z.tar.gz)
  gzip -t "${names[0]}" || fail 'no bundle'
  said "wrote $PWD/${names[0]}"
}

# run_cases SHELL CASE...
run_cases() {
  local shell=$1 result=0 name
  shift
  utilities=$scratch/$shell/bin
  link_utilities "$shell" "$utilities"
  for name; do
    mkdir "$scratch/$shell/$name"
    if (cd "$scratch/$shell/$name" && set_up_case && "$name"); then
      echo "ok     $shell $name"
    else
      echo "FAILED $shell $name"
      result=1
    fi
  done
  return "$result"
}

if ! command -v dash >/dev/null || ! command -v busybox >/dev/null; then
  echo 'skipped: needs dash and busybox'
  exit 77
fi
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cases=("$@")
[[ $# -gt 0 ]] || mapfile -t cases < <(compgen -A function test_)

# The cases mostly wait, so the two shells run side by side.
run_cases dash "${cases[@]}" &
run_cases busybox "${cases[@]}"
busybox_result=$?
wait $! && exit "$busybox_result"
