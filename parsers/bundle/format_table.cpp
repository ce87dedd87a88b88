// Every format that can be recognized. A new one is a file in parsers/formats and a row here.
#include "parsers/bundle/format_table.h"

#include "parsers/formats/fabric/service_formats.h"
#include "parsers/formats/gpu/gpu_formats.h"
#include "parsers/formats/host/host_files.h"
#include "parsers/formats/host/manifest.h"
#include "parsers/formats/host/redaction_note.h"
#include "parsers/formats/log/kernel_log.h"
#include "parsers/formats/nic/port_formats.h"
#include "parsers/formats/pci/pci_formats.h"

namespace topotriage {

// The first to claim a member gets it. What none claims is read as text.
const std::vector<PathFormat>& path_formats() {
  static const std::vector<PathFormat> formats = {
      // The host
      {"host files", make_host_files_parser},
      redaction_note_format(),

      // InfiniBand ports
      infiniband_sysfs_format(),

      // Fabric services
      imex_channels_format(),
      socket_table_format(),

      // PCI devices
      pci_sysfs_format(),
      proc_bus_pci_format(),
  };
  return formats;
}

// The first to take a line gets it, so the strictest formats come first.
const std::vector<TextFormat>& text_formats() {
  static const std::vector<TextFormat> formats = {
      // The host
      {"collector manifest", make_manifest_parser},
      {"host details", make_host_text_parser},

      // Kernel logs
      kernel_log_format(),

      // PCI devices
      hwloc_format(),
      topo_dump_format(),
      lspci_format(),
      lspci_tree_format(),

      // GPUs
      smi_xml_format(),
      smi_error_format(),
      smi_topo_format(),
      smi_table_format(),
      check_fabric_format(),
      smi_list_format(),
      gpu_information_format(),
      environment_report_format(),
      smi_query_format(),
      smi_csv_format(),

      // InfiniBand ports
      ibstat_format(),

      // Fabric services
      unit_status_format(),
      service_version_format(),
      service_config_format(),
      imex_ctl_format(),
      service_log_format(),
      imex_node_list_format(),
  };
  return formats;
}

}  // namespace topotriage
