#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "parsers/facts/address.h"
#include "parsers/facts/dcgm_facts.h"
#include "parsers/facts/evidence.h"

namespace topotriage {

// What is kept of a GPU. parsers/formats/gpu/gpu_fields.cpp says what each output calls it.
enum class GpuField {
  index,
  address,
  uuid,
  name,
  serial,
  module_id,
  vbios_version,
  inforom_version,
  board_part_number,
  gpu_part_number,
  chassis_serial,
  chassis_slot,
  tray_index,
  performance_state,
  peer_type,
  mig_mode,
  virtualization_mode,

  link_width,
  max_link_width,
  link_generation,
  max_link_generation,

  reset_required,
  drain_and_reset,
  recovery_action,

  slowdown_mask,
  hardware_slowdown,
  hardware_thermal_slowdown,
  power_brake,
  software_thermal_slowdown,

  volatile_errors,  // these and the aggregate ones are uncorrectable ECC errors
  volatile_dram_errors,
  volatile_sram_errors,
  volatile_sram_parity_errors,
  volatile_sram_secded_errors,
  aggregate_errors,
  aggregate_dram_errors,
  aggregate_sram_errors,
  aggregate_sram_parity_errors,
  aggregate_sram_secded_errors,
  sram_threshold_exceeded,
  unrepairable_memory,
  channel_repair_pending,
  tpc_repair_pending,
  rows_remapped_correctable,
  rows_remapped_uncorrectable,
  remap_pending,
  remap_failed,
  banks_with_one_spare,
  banks_with_no_spare,
  pages_retired_single_bit,
  pages_retired_double_bit,
  retirement_pending,

  fabric_state,
  fabric_status,
  fabric_clique_id,
  fabric_cluster_uuid,
  health_summary,
  health_bandwidth,
  health_route_recovery,
  health_route_unhealthy,
  health_access_timeout,
  health_configuration,
  health_partition_assigned,

  // Sentences that stand in place of values.
  lost,
  refuses_until_reset,
  no_handle,
  no_link_up,
  no_link_status,
};

struct NvLink {
  Fact<bool> is_up;
  std::map<std::string, Seen<uint64_t>> errors;  // by nvidia-smi's name, such as "Replay Errors"
  Fact<double> effective_bit_error_rate;
};

// Working GPUs print "Unknown Error" for a feature or two that they lack. This many mean that one has failed.
inline constexpr size_t many_unreadable_values = 4;

// What one output says of one GPU, in that output's words.
struct GpuRecord {
  std::map<GpuField, Seen<std::string>> values;
  std::map<std::string, Evidence> unreadable;  // the names of the values that are "ERR!" or "Unknown Error"
  std::map<std::string, Evidence>
      not_understood;  // readings that a check needs, and that are no value it knows
  std::map<int, NvLink> links;
  Evidence evidence;

  // Of two values for one field, the more alarming stays, so that a second sample cannot hide a fault.
  void set(GpuField field, Seen<std::string> value);
  void absorb(const GpuRecord& other);

  // Empty for "N/A" too.
  Fact<std::string> get(GpuField field) const;

  std::optional<int> index() const;
  std::optional<Address> address() const;
  std::optional<std::string> uuid() const;
  bool has_identity() const;
  bool has_readings() const;
};

// The most trusted first.
enum class GpuView { query, table, list, proc, error, environment, dcgm, matrix };

// All that one format shows in one file.
struct GpuListing {
  GpuView view = GpuView::query;
  std::string source;
  std::vector<GpuRecord> gpus;
  std::vector<GpuRecord> unnamed;  // from fragments that do not say which GPU they show, in their order
  Fact<int> total;                 // how many GPUs the driver sees
  Fact<std::string> driver_version;
  bool is_from_container = false;  // or from a job, which may have been given only some of the GPUs
};

// Why nvidia-smi could not start.
enum class NvmlFailure { driver_not_loaded, version_mismatch, no_devices, other };

struct NvmlError {
  NvmlFailure failure = NvmlFailure::other;
  std::optional<std::string> library_version;
  bool is_logged = false;  // it has a log's prefix, so it may be long past
  Evidence evidence;
  bool is_in_container = false;  // known to be
};

// One output of nvidia-smi topo -m.
struct MatrixRecord {
  struct Row {
    std::vector<std::string> cells;  // fewer than the columns if it was cut
    Evidence evidence;
  };

  std::vector<std::string> columns;  // "GPU0", "NIC0", "mlx5_0"
  std::map<std::string, Row> rows;
  std::map<std::string, std::string> nic_legend;
  bool hides_nvlink = false;  // topo -mp
  Evidence evidence;
};

// What nvidia-smi, DCGM and the driver show.
struct GpuFacts {
  std::vector<GpuListing> listings;
  std::vector<NvmlError> nvml_errors;
  std::vector<MatrixRecord> matrices;
  std::vector<DcgmOutput> dcgm_outputs;
};

// 3 for the matrix column "GPU3".
std::optional<int> gpu_index_of_column(std::string_view column);

}  // namespace topotriage
