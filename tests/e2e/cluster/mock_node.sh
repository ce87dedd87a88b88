# shellcheck shell=bash
# Synthetic nodes for the real collector. Sourced after support.sh.
# $scratch/collect-mock-node takes the collector's options, and collects the node named by $SLURMD_NODENAME, or node1.
# shellcheck disable=SC2154 # support.sh sets $project and $scratch

mkdir "$scratch/nodes" "$scratch/mock-commands"
cat >"$scratch/collect-mock-node" <<SCRIPT
#!/bin/sh
export NODE="$scratch/nodes/\${SLURMD_NODENAME:-node1}" PATH="$scratch/mock-commands:/usr/bin:/bin"
exec sh "$project/tools/topotriage-collect" --root "\$NODE" "\$@"
SCRIPT
cat >"$scratch/mock-commands/any" <<'SCRIPT'
#!/bin/sh
case "${0##*/} $*" in
  'id -u') echo 0 ;;
  journalctl*'-k -b 0') cat "$NODE/commands/kernel-this-boot.txt" ;;
  'nvidia-smi topo -m') cat "$NODE/commands/nvidia-smi-topo.txt" ;;
  'nvidia-smi -q') cat "$NODE/commands/nvidia-smi-query.txt" ;;
  'nvidia-smi nvlink -s') cat "$NODE/commands/nvidia-smi-nvlink-status.txt" ;;
esac
SCRIPT
chmod +x "$scratch/collect-mock-node" "$scratch/mock-commands/any"
for name in dkms dmesg dpkg id journalctl modinfo mokutil nvidia-smi rdma rpm systemctl; do
  ln -s any "$scratch/mock-commands/$name"
done

# mock_node NAME [GENERATOR-OPTION...]: a healthy server with eight GPUs, in place of any of that name.
mock_node() {
  local root=$scratch/nodes/$1 generated_name
  rm -rf "$root"
  topotriage-generate pcie-box --seed "${1#node}" "${@:2}" --as directory -o "$root"
  generated_name=$(awk '$1 == "host" { print $2 }' "$root/topotriage-manifest.txt")
  sed -i "s/ $generated_name / $1 /" "$root/commands/kernel-this-boot.txt"
  mkdir -p "$root/proc/sys/kernel"
  echo "$1" >"$root/proc/sys/kernel/hostname"
}

# log_gpu_off_bus NAME TIME
log_gpu_off_bus() {
  local outputs=$scratch/nodes/$1/commands gpu
  gpu=$(grep -m 1 -oE '[0-9A-Fa-f]{4}:[0-9A-Fa-f]{2}:00' "$outputs/nvidia-smi-query.txt")
  echo "$(date --date="$2" +%FT%T%z) $1 kernel: NVRM: Xid (PCI:${gpu,,}): 79, GPU has fallen off the bus." \
    >>"$outputs/kernel-this-boot.txt"
}

# make_inconclusive NAME: the node is as before, but its PCI devices cannot be read.
make_inconclusive() { rm -r "$scratch/nodes/$1/sys/bus"; }
