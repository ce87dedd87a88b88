#include "parsers/formats/format.h"

// Declares and calls NAME_format(), so that a format needs no header.
#define FORMAT(name)               \
  [] {                             \
    extern Format name##_format(); \
    return name##_format();        \
  }()

namespace topotriage {

// A member that no format claims by its path is read as text. The strictest text formats come first.
const std::vector<Format>& all_formats() {
  static const std::vector<Format> formats = {
      // By path
      FORMAT(host_files),
      FORMAT(redaction_note),
      FORMAT(edac_sysfs),
      FORMAT(infiniband_sysfs),
      FORMAT(imex_channels),
      FORMAT(socket_table),
      FORMAT(pci_sysfs),
      FORMAT(proc_bus_pci),

      // The host
      FORMAT(manifest),
      FORMAT(host_details),
      FORMAT(driver_setup),

      // Kubernetes
      FORMAT(kubectl_pod_table),
      FORMAT(kubectl_nodes),
      FORMAT(kubectl_pod_details),

      // The BMC
      FORMAT(bmc_clock),
      FORMAT(ipmi_events),
      FORMAT(ipmi_sensors),
      FORMAT(redfish_log),

      // Jobs and their scheduler
      FORMAT(nccl_tests),
      FORMAT(nccl_ras),
      FORMAT(sacct),
      FORMAT(scontrol),
      FORMAT(sinfo_reasons),

      // PCI devices
      FORMAT(hwloc),
      FORMAT(topo_dump),
      FORMAT(lspci),
      FORMAT(lspci_tree),
      FORMAT(lone_registers),

      // Network ports
      FORMAT(ibstat),
      FORMAT(ibv_devinfo),
      FORMAT(rdma_link),
      FORMAT(ibdev2netdev),
      FORMAT(show_gids),
      FORMAT(ib_tool_failure),
      FORMAT(mlxlink),
      FORMAT(perfquery),
      FORMAT(ibqueryerrors),
      FORMAT(ethtool),

      // Tests of a path
      FORMAT(perftest),
      FORMAT(simple_p2p),
      FORMAT(p2p_bandwidth),
      FORMAT(nvbandwidth),

      // DCGM
      FORMAT(dcgm_table),
      FORMAT(dcgm_json),
      FORMAT(dcgm_exporter),
      FORMAT(dcgm_log),

      // GPUs
      FORMAT(smi_xml),
      FORMAT(smi_error),
      FORMAT(smi_topo),
      FORMAT(smi_table),
      FORMAT(check_fabric),
      FORMAT(smi_list),
      FORMAT(gpu_information),
      FORMAT(environment_report),
      FORMAT(smi_query),
      FORMAT(smi_csv),

      // Fabric services
      FORMAT(unit_status),
      FORMAT(service_version),
      FORMAT(service_config),
      FORMAT(imex_ctl),
      FORMAT(imex_node_list),
  };
  return formats;
}

}  // namespace topotriage

#undef FORMAT
