#pragma once

#include <string_view>

namespace topotriage {

// Why a check could not be made, and the command whose output would settle it.
struct Missing {
  // The hardware that it is about. No report asks about hardware that the input does not show.
  enum class Of { any_machine, several_gpus, nvlinks, nvswitches, rdma_nics };

  // The rank of what so seldom changes an answer that no report asks for it.
  static constexpr int detail = 9;

  std::string_view what;
  std::string_view command;  // empty if no command helps
  int rank = 5;              // the lower is asked for first
  Of of = Of::any_machine;
};

namespace missing {

inline constexpr std::string_view full_lspci = "sudo lspci -nnDvvvxxxx";
inline constexpr std::string_view collector = "sudo topotriage-collect";

inline constexpr Missing one_machine{"one machine by itself", ""};
inline constexpr Missing baseline_devices{"a baseline that lists every device", ""};

inline constexpr Missing pci_listing{"PCI devices", full_lspci, 3};
inline constexpr Missing pci_tree{"the PCI tree", full_lspci, 3};
inline constexpr Missing config_space{"PCI config space", full_lspci, 3};
inline constexpr Missing iommu_groups{"IOMMU groups", full_lspci, 3};
inline constexpr Missing bar_assignment{"BAR assignments", full_lspci, Missing::detail};
inline constexpr Missing aer_counters{"AER counters", collector, Missing::detail};
inline constexpr Missing whole_pci_listing{"a PCI listing with every device", full_lspci, 3};
inline constexpr Missing bound_drivers{"which driver holds each GPU", full_lspci, 3};
inline constexpr Missing link_under_load{"GPU links under load", "nvidia-smi -q", Missing::detail};
inline constexpr Missing known_shape{"a whole DMA complex of a known shape", ""};
inline constexpr Missing virtualization_mode{"whether the host runs VMs (pass --virt or --no-virt)", ""};

inline constexpr Missing gpu_query{"GPU state", "nvidia-smi -q", 2};
inline constexpr Missing gpu_matrix{"the GPU matrix", "nvidia-smi topo -m", 6, Missing::Of::several_gpus};
inline constexpr Missing nvlink_status{"NVLink status", "nvidia-smi nvlink -s", 5, Missing::Of::nvlinks};
inline constexpr Missing nvlink_counters{"NVLink error counters", "nvidia-smi nvlink -e", 7,
                                         Missing::Of::nvlinks};

inline constexpr Missing kernel_log{"a whole kernel log of this boot", "sudo journalctl -k -b -o short-iso",
                                    1};
inline constexpr Missing rdma_ports{"InfiniBand ports", "ibstat", 5, Missing::Of::rdma_nics};
inline constexpr Missing port_counters{"InfiniBand error counters", collector, 7, Missing::Of::rdma_nics};
inline constexpr Missing switch_port_counters{"the counters of each switch port", "sudo ibqueryerrors"};
inline constexpr Missing port_rate{"the rate of the port that a benchmark used", "ibstat"};
inline constexpr Missing port_cabling{"RDMA ports that may be unused", ""};

inline constexpr Missing fm_status{"Fabric Manager's state", "systemctl status -l nvidia-fabricmanager", 4,
                                   Missing::Of::nvswitches};
inline constexpr Missing fm_log{"Fabric Manager's log", "sudo journalctl -b -u nvidia-fabricmanager", 3,
                                Missing::Of::nvswitches};
inline constexpr Missing fm_process{"Fabric Manager's process", collector, 7, Missing::Of::nvswitches};
inline constexpr Missing imex_domain{"IMEX peers", "nvidia-imex-ctl -N"};
inline constexpr Missing imex_channels{"IMEX channels", collector};

}  // namespace missing
}  // namespace topotriage
