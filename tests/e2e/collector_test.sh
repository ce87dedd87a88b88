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

# The mock's resourceN, rom, other vendors' VPD and SW_MNG counters are FIFOs: "ok" means unopened.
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
