#include "parsers/formats/gpu/gpu_fields.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "parsers/facts/text.h"

namespace topotriage {
namespace {

// Spellings that changed between drivers are joined by "|".
struct FieldNames {
  GpuField field;
  std::string_view query;
  std::string_view xml;
  std::string_view csv;
  ValueShape shape = shapes::any_text;
};

const std::vector<FieldNames>& field_names() {
  using enum GpuField;
  static const std::vector<FieldNames> rows = {
      {index, "", "", "index", shapes::small_number},
      {address, "Bus Id", "pci_bus_id", "pci.bus_id|gpu_bus_id", shapes::bus_id},
      {uuid, "GPU UUID", "gpu/uuid", "uuid|gpu_uuid", shapes::gpu_uuid},
      {name, "Product Name", "gpu/product_name", "name|gpu_name"},
      {serial, "Serial Number", "gpu/serial", "serial|gpu_serial"},
      {module_id, "Module ID|Module Id", "gpu_module_id|module_id", "platform.module_id|module_id"},
      {vbios_version, "VBIOS Version", "vbios_version", "vbios_version"},
      {inforom_version, "Inforom Version/Image Version", "inforom_version/img_version",
       "inforom.img|inforom.image"},
      {board_part_number, "Board Part Number", "board_part_number", ""},
      {gpu_part_number, "GPU Part Number", "gpu_part_number", ""},
      {chassis_serial, "Chassis Serial Number", "chassis_serial_number", "platform.chassis_serial_number"},
      {chassis_slot, "Slot Number", "slot_number", "platform.slot_number"},
      {tray_index, "Tray Index", "tray_index", "platform.tray_index"},
      {performance_state, "Performance State", "performance_state", "pstate", shapes::words},
      {peer_type, "Peer Type", "peer_type", "platform.peer_type"},
      {mig_mode, "MIG Mode/Current", "current_mig", "mig.mode.current", shapes::words},
      {virtualization_mode, "Virtualization Mode|Virtualization mode", "virtualization_mode", ""},

      {link_width, "Link Width/Current", "current_link_width", "pcie.link.width.current", shapes::lanes},
      {max_link_width, "Link Width/Max", "max_link_width", "pcie.link.width.max", shapes::lanes},
      {link_generation, "PCIe Generation/Current", "current_link_gen",
       "pcie.link.gen.current|pcie.link.gen.gpucurrent", shapes::words},
      {max_link_generation, "PCIe Generation/Max", "max_link_gen", "pcie.link.gen.max", shapes::words},

      {reset_required, "Reset Required", "reset_required", "reset_status.reset_required", shapes::yes_or_no},
      {drain_and_reset, "Drain and Reset Recommended", "drain_and_reset_recommended",
       "reset_status.drain_and_reset_recommended", shapes::yes_or_no},
      {recovery_action, "GPU Recovery Action", "gpu_recovery_action", "gpu_recovery_action", shapes::action},

      {slowdown_mask, "", "", "clocks_event_reasons.active|clocks_throttle_reasons.active", shapes::bit_mask},
      {hardware_slowdown, "HW Slowdown", "clocks_event_reason_hw_slowdown|clocks_throttle_reason_hw_slowdown",
       "clocks_event_reasons.hw_slowdown|clocks_throttle_reasons.hw_slowdown", shapes::activity},
      {hardware_thermal_slowdown, "HW Thermal Slowdown",
       "clocks_event_reason_hw_thermal_slowdown|clocks_throttle_reason_hw_thermal_slowdown",
       "clocks_event_reasons.hw_thermal_slowdown|clocks_throttle_reasons.hw_thermal_slowdown",
       shapes::activity},
      {power_brake, "HW Power Brake Slowdown",
       "clocks_event_reason_hw_power_brake_slowdown|clocks_throttle_reason_hw_power_brake_slowdown",
       "clocks_event_reasons.hw_power_brake_slowdown|clocks_throttle_reasons.hw_power_brake_slowdown",
       shapes::activity},
      {software_thermal_slowdown, "SW Thermal Slowdown",
       "clocks_event_reason_sw_thermal_slowdown|clocks_throttle_reason_sw_thermal_slowdown",
       "clocks_event_reasons.sw_thermal_slowdown|clocks_throttle_reasons.sw_thermal_slowdown",
       shapes::activity},

      {volatile_errors, "Volatile/Double Bit/Total", "volatile/double_bit/total",
       "ecc.errors.uncorrected.volatile.total", shapes::number},
      {volatile_dram_errors, "Volatile/DRAM Uncorrectable", "volatile/dram_uncorrectable",
       "ecc.errors.uncorrected.volatile.dram|ecc.errors.uncorrected.volatile.device_memory", shapes::number},
      {volatile_sram_errors, "Volatile/SRAM Uncorrectable", "volatile/sram_uncorrectable",
       "ecc.errors.uncorrected.volatile.sram", shapes::number},
      {volatile_sram_parity_errors, "Volatile/SRAM Uncorrectable Parity",
       "volatile/sram_uncorrectable_parity", "ecc.errors.uncorrected.volatile.sram.parity", shapes::number},
      {volatile_sram_secded_errors, "Volatile/SRAM Uncorrectable SEC-DED",
       "volatile/sram_uncorrectable_secded", "ecc.errors.uncorrected.volatile.sram.secded", shapes::number},
      {aggregate_errors, "Aggregate/Double Bit/Total", "aggregate/double_bit/total",
       "ecc.errors.uncorrected.aggregate.total", shapes::number},
      {aggregate_dram_errors, "Aggregate/DRAM Uncorrectable", "aggregate/dram_uncorrectable",
       "ecc.errors.uncorrected.aggregate.dram|ecc.errors.uncorrected.aggregate.device_memory",
       shapes::number},
      {aggregate_sram_errors, "Aggregate/SRAM Uncorrectable", "aggregate/sram_uncorrectable",
       "ecc.errors.uncorrected.aggregate.sram", shapes::number},
      {aggregate_sram_parity_errors, "Aggregate/SRAM Uncorrectable Parity",
       "aggregate/sram_uncorrectable_parity", "ecc.errors.uncorrected.aggregate.sram.parity", shapes::number},
      {aggregate_sram_secded_errors, "Aggregate/SRAM Uncorrectable SEC-DED",
       "aggregate/sram_uncorrectable_secded", "ecc.errors.uncorrected.aggregate.sram.secded", shapes::number},
      {sram_threshold_exceeded, "SRAM Threshold Exceeded", "sram_threshold_exceeded",
       "ecc.errors.uncorrected.aggregate.sram.thresholdExceeded", shapes::yes_or_no},
      {unrepairable_memory, "Unrepairable Memory", "unrepairable_memory", "", shapes::yes_or_no},
      {channel_repair_pending, "Channel Repair Pending", "channel_repair_pending", "", shapes::yes_or_no},
      {tpc_repair_pending, "TPC Repair Pending", "tpc_repair_pending", "", shapes::yes_or_no},
      {rows_remapped_correctable, "Remapped Rows/Correctable Error", "remapped_row_corr",
       "remapped_rows.correctable", shapes::number},
      {rows_remapped_uncorrectable, "Remapped Rows/Uncorrectable Error", "remapped_row_unc",
       "remapped_rows.uncorrectable", shapes::number},
      {remap_pending, "Remapped Rows/Pending", "remapped_row_pending", "remapped_rows.pending",
       shapes::pending_or_mode},
      {remap_failed, "Remapping Failure Occurred", "remapped_row_failure", "remapped_rows.failure",
       shapes::yes_or_no},
      {banks_with_one_spare, "Bank Remap Availability Histogram/Low", "row_remapper_histogram_low",
       "remapped_rows.histogram.low", shapes::banks},
      {banks_with_no_spare, "Bank Remap Availability Histogram/None", "row_remapper_histogram_none",
       "remapped_rows.histogram.none", shapes::banks},
      {pages_retired_single_bit, "Retired Pages/Single Bit ECC",
       "multiple_single_bit_retirement/retired_count", "retired_pages.single_bit_ecc.count|retired_pages.sbe",
       shapes::number},
      {pages_retired_double_bit, "Retired Pages/Double Bit ECC", "double_bit_retirement/retired_count",
       "retired_pages.double_bit.count|retired_pages.dbe", shapes::number},
      {retirement_pending, "Retired Pages/Pending|Pending Page Blacklist",
       "pending_retirement|pending_blacklist", "retired_pages.pending", shapes::yes_or_no},

      {fabric_state, "Fabric/State", "fabric/state", "fabric.state", shapes::registration},
      {fabric_status, "Fabric/Status", "fabric/status", "fabric.status", shapes::nvml_result},
      {fabric_clique_id, "CliqueId|Clique Id", "cliqueId", "fabric.cliqueId", shapes::words},
      {fabric_cluster_uuid, "ClusterUUID|Cluster UUID", "clusterUuid", "fabric.clusterUuid", shapes::words},
      {health_summary, "Health/Summary", "health/summary", "fabric.health.summary", shapes::summary},
      {health_bandwidth, "Health/Bandwidth", "health/bandwidth", "fabric.health.bandwidth",
       shapes::bandwidth},
      {health_route_recovery, "Route Recovery in progress", "route_recovery_in_progress",
       "fabric.health.route_recovery_in_progress", shapes::true_or_false},
      {health_route_unhealthy, "Route Unhealthy", "route_unhealthy", "fabric.health.route_unhealthy",
       shapes::true_or_false},
      {health_access_timeout, "Access Timeout Recovery", "access_timeout_recovery",
       "fabric.health.access_timeout_recovery", shapes::true_or_false},
      {health_configuration, "Incorrect Configuration", "incorrect_configuration",
       "fabric.health.incorrect_configuration", shapes::words},
      {health_partition_assigned, "Partition Assigned", "partition_assigned",
       "fabric.health.partition_assigned", shapes::true_or_false},
  };
  return rows;
}

class FieldIndex {
 public:
  explicit FieldIndex(std::string_view FieldNames::* column) {
    for (const FieldNames& row : field_names()) {
      for (const std::string_view spelling : split(row.*column, '|')) {
        fields_.emplace(spelling, row.field);
      }
    }
    fields_.erase("");
  }

  std::optional<GpuField> find(std::string_view spelling) const {
    const auto found = fields_.find(spelling);
    return found == fields_.end() ? std::nullopt : std::optional(found->second);
  }

  // Drops parents, outermost first, until the rest is known.
  std::optional<GpuField> find_path(std::string_view path) const {
    for (; !path.empty(); path = after(path, "/")) {
      if (const auto field = find(path)) {
        return field;
      }
    }
    return std::nullopt;
  }

 private:
  std::unordered_map<std::string_view, GpuField> fields_;
};

}  // namespace

std::optional<GpuField> field_of_query_path(std::string_view path) {
  static const FieldIndex fields(&FieldNames::query);
  return fields.find_path(path);
}

ValueShape shape_of_field(GpuField field) {
  const auto row = std::ranges::find(field_names(), field, &FieldNames::field);
  return row == field_names().end() ? shapes::any_text : row->shape;
}

bool is_query_name(std::string_view text) {
  static const std::unordered_set<std::string_view> names = [] {
    std::unordered_set<std::string_view> all;
    for (const FieldNames& row : field_names()) {
      for (const std::string_view spelling : split(row.query, '|')) {
        const std::vector<std::string_view> parts = split(spelling, '/');
        all.insert(parts.begin(), parts.end());
      }
    }
    return all;
  }();
  return names.contains(text);
}

std::optional<GpuField> field_of_xml_path(std::string_view path) {
  static const FieldIndex fields(&FieldNames::xml);
  return fields.find_path(path);
}

std::optional<GpuField> field_of_csv_column(std::string_view column) {
  static const FieldIndex fields(&FieldNames::csv);
  return fields.find(column);
}

}  // namespace topotriage
