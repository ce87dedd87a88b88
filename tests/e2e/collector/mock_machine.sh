# shellcheck shell=bash
# Builds a synthetic machine for the collector: a root folder, and commands that log their calls.

# Where mock_root puts each function.
host_bridge=sys/devices/pci0000:00
gpu=$host_bridge/0000:00:01.0/0000:01:00.0
nic=$host_bridge/0000:00:02.0/0000:02:00.0
nic_vf=$host_bridge/0000:00:02.0/0000:02:00.2
switch_manager=$host_bridge/0000:00:03.0/0000:03:00 # .0 has the SW_MNG marker, .1 does not
nvme=$host_bridge/0000:00:0e.0/pci10000:e0/10000:e0:06.0

# put PATH LINE...: writes a file under $mock.
put() {
  local path=$mock/$1
  shift
  [[ -d ${path%/*} ]] || mkdir -p "${path%/*}"
  printf '%s\n' "$@" >"$path"
}

# tripwire PATH...: reading one of these blocks, which the collector reports as a timeout.
tripwire() {
  local path
  for path; do
    rm -f "$mock/$path"
    mkfifo "$mock/$path"
  done
}

# link_up PATH TARGET: a relative link, as in sysfs. Both paths start at the root.
link_up() {
  local slashes=${1//[^\/]/}
  ln -s "${slashes//\//../}$2" "$mock/$1"
}

# mock_function PATH VENDOR DEVICE CLASS [DRIVER]
mock_function() {
  local path=$1 vendor=$2 device=$3 class=$4 driver=${5-} name
  put "$path/vendor" "0x$vendor"
  put "$path/device" "0x$device"
  put "$path/class" "0x$class"
  put "$path/modalias" "pci:v0000${vendor^^}d0000${device^^}sv00000000sd00000000bc${class:0:2}sc${class:2:2}i${class:4}"
  put "$path/numa_node" 0
  put "$path/irq" 0
  put "$path/resource" '0x0000000000000000 0x0000000000000000 0x0000000000000000'
  put "$path/power/runtime_status" active
  put "$path/aer_dev_correctable" 'RxErr 0' 'TOTAL_ERR_COR 0'
  for name in max current; do
    put "$path/${name}_link_speed" '32.0 GT/s PCIe'
    put "$path/${name}_link_width" 16
  done
  printf '%b' "\\x${vendor:2}\\x${vendor:0:2}\\x${device:2}\\x${device:0:2}" >"$mock/$path/config"
  truncate -s 4096 "$mock/$path/config"
  mkfifo "$mock/$path/"{resource0,resource0_wc,rom,reset,remove,sriov_numvfs}
  link_up "sys/bus/pci/devices/${path##*/}" "$path"
  if [[ $driver ]]; then
    put "sys/bus/pci/drivers/$driver/new_id" ''
    link_up "$path/driver" "sys/bus/pci/drivers/$driver"
  fi
}

# mock_connectx PATH NAME [VPD-TEXT]
mock_connectx() {
  local device=$1/infiniband/$2
  mock_function "$1" 15b3 1021 020700 mlx5_core
  [[ -z ${3-} ]] || printf '\x82\x03\x00CX7\x90\x00\x00%s\x78' "$3" >"$mock/$1/vpd"
  put "$device/fw_ver" 28.39.1002
  put "$device/node_guid" 0000:0000:0000:0001
  put "$device/ports/1/state" '4: ACTIVE'
  put "$device/ports/1/rate" '400 Gb/sec (4X NDR)'
  put "$device/ports/1/counters/symbol_error" 7
}

mock_sysfs() {
  local port
  mkdir -p "$mock/sys/bus/pci/devices"
  for port in 01 02 03; do mock_function "$host_bridge/0000:00:$port.0" 8086 352a 060400; done

  mock_function "$gpu" 10de 2330 030200 nvidia
  put "$gpu/drm/card0/dev" 226:0
  put sys/kernel/iommu_groups/12/type identity
  link_up "$gpu/iommu_group" sys/kernel/iommu_groups/12

  mock_connectx "$nic" mlx5_0 SN=MT0001
  put "$nic/net/eth0/address" 02:00:00:00:00:01
  mock_connectx "$nic_vf" mlx5_1
  ln -s "../${nic##*/}" "$mock/$nic_vf/physfn"
  mock_connectx "$switch_manager.0" mlx5_2 MLX:SMDL=SW_MNG
  mock_connectx "$switch_manager.1" mlx5_3 SN=MT0002

  mock_function "$nvme" 144d a80a 010802 nvme
  put "$nvme/nvme/nvme0/serial" S000

  tripwire "$gpu/vpd" "$nvme/vpd" "$nic_vf/vpd" \
    "$switch_manager.0/infiniband/mlx5_2/ports/1/counters/symbol_error" \
    "$switch_manager.1/infiniband/mlx5_3/ports/1/counters/symbol_error"

  put 'sys/bus/pci/slots/Slot 5/address' 0000:01:00
  put sys/devices/virtual/dmi/id/product_name 'Mock HGX'
  put sys/devices/virtual/dmi/id/product_serial PRIVATE
  mkdir -p "$mock/sys/class/dmi"
  link_up sys/class/dmi/id sys/devices/virtual/dmi/id
}

mock_proc() {
  put proc/sys/kernel/hostname node17
  put proc/sys/kernel/osrelease 6.8.0-mock
  put proc/cmdline 'ro iommu=pt'
  put proc/modules 'nvidia 1 0 - Live 0x0'
  put proc/cpuinfo $'flags\t\t: fpu vme'
  put proc/2/comm kthreadd
  put proc/800/comm nv-fabricmanage
  put proc/801/comm nvidia-imex-ctl
  put proc/driver/nvidia/version 'NVRM version: NVIDIA UNIX x86_64 Kernel Module  550.90.07'
  put proc/driver/nvidia/gpus/0000:01:00.0/information 'Model: NVIDIA H100'
  put proc/driver/nvidia/gpus/0000:04:00.0/information 'Model: NVIDIA H100'
  put proc/net/tcp '  sl  local_address rem_address   st' \
    '   0: 0100007F:1A0A 00000000:0000 0A' '   1: 010200C0:0016 020200C0:D431 01'
  put proc/net/unix 'Num       RefCount Protocol Flags    Type St Inode Path' \
    '0000: 00000002 00000000 00010000 0001 01 100 /run/listening' \
    '0000: 00000003 00000000 00000000 0001 03 101 /run/connected'
}

# mock_root FOLDER
mock_root() {
  mock=$1
  mock_sysfs
  mock_proc
  put var/log/fabricmanager.log 'first line' 'second line'
  put usr/share/nvidia/nvswitch/fabricmanager.cfg FABRIC_MODE=0 SERVER_KEY=PRIVATE \
    '# CLIENT_KEY = PRIVATE'
  put usr/share/nvidia/nvlsm/nvlsm.conf 'sm_key PRIVATE' 'sweep_interval 10'
  put etc/nvidia-imex/nodes_config.cfg 192.0.2.1 192.0.2.2
  mkdir -p "$mock/dev/nvidia-caps-imex-channels"
  tripwire dev/nvidia-caps-imex-channels/channel0
}

# What the checks of the driver, the container runtime and the host read, with secrets beside it.
mock_driver_and_host() {
  put etc/os-release ID=ubuntu
  put sys/kernel/security/lockdown 'none [integrity] confidentiality'
  put proc/cmdline 'ro rd.iscsi.Password=PRIVATE seed=http://me:PRIVATE@192.0.2.9/a iommu=pt'
  put var/log/nvidia-installer.log 'installer version: 550.90.07' 'PATH: /home/PRIVATE/bin'
  put var/lib/dkms/nvidia/550.90.07/build/make.log 'make: *** [all] Error 2'
  put etc/modprobe.d/gpu.conf '# nvidia PRIVATE' 'blacklist nouveau' 'options other key=PRIVATE'
  put etc/modprobe.d/sound.conf 'options snd index=0'
  put etc/docker/daemon.json '{"proxies":{"http-proxy":"nvidia:PRIVATE@proxy"},"default-runtime":"nvidia","log-opts":{"splunk-token":"PRIVATE"},"runtimes":{"nvidia":{"path":"nvidia-container-runtime"}}}'
  put etc/containerd/config.toml '[plugins.cri.registry.configs."PRIVATE.nvidia.test".auth]' \
    '  password = "nvidia-PRIVATE"' '[plugins.cri.containerd.runtimes.nvidia.options]' \
    '  BinaryName = "/usr/bin/nvidia-container-runtime" # PRIVATE'
  put etc/nvidia-container-runtime/config.toml 'environment = ["KEY=PRIVATE"]' 'no-cgroups = true'
  put etc/cdi/nvidia.yaml 'kind: nvidia.com/gpu' '  env:' '  - LOGIN=username: PRIVATE' '  - path: /dev/nvidia0'
  put run/cdi/nvidia.json '{"kind":"nvidia.com/gpu","env":["KEY=PRIVATE"],"devices":[{"name":"all"}]}'

  put sys/devices/system/edac/mc/mc0/ce_count 12
  put sys/devices/system/edac/mc/mc0/dimm3/dimm_label CPU_SrcID#0_MC#0_Chan#1_DIMM#1
  put sys/fs/pstore/dmesg-erst-71 'Panic#1 Part1'
  put var/crash/new/vmcore-dmesg.txt 'Kernel panic'
  put var/crash/old/vmcore-dmesg.txt 'Kernel panic'
  touch -d '60 days ago' "$mock/var/crash/old/vmcore-dmesg.txt"
  tripwire dev/ipmi0 var/crash/new/vmcore sys/devices/system/edac/mc/mc0/reset_counters proc/800/environ
  for name in mokutil dkms modinfo dpkg rdma ipmitool mlxlink; do mock_command "$name"; done
}

# mock_command NAME [SHELL-TEXT]: a command in $commands that logs its call in $CALLS.
mock_command() {
  # shellcheck disable=SC2016 # the mock expands these
  printf '%s\n' '#!/bin/sh' 'echo "${0##*/} $*" >>"$CALLS"' "${2-echo \"output of \$*\"}" \
    >"${commands:?}/$1"
  chmod +x "$commands/$1"
}

# mock_commands FOLDER. NVLSM and the IMEX daemon are left uninstalled.
mock_commands() {
  local name
  commands=$1
  mkdir -p "$commands"
  for name in nvidia-smi journalctl dmesg nv-fabricmanager nvidia-imex-ctl; do
    mock_command "$name"
  done
  mock_command systemctl 'echo "on stdout"; echo "on stderr" >&2; exit 3'
  mock_command id 'echo 0'
}
