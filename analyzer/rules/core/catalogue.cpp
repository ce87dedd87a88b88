#include "analyzer/rules/core/catalogue.h"

namespace topotriage {

// Each is defined in the file of its subject.

// PCI
void define_acs_table_rules(Catalogue& all);
void define_acs_redirect_rules(Catalogue& all);
void define_ats_and_iommu_rules(Catalogue& all);
void define_link_mode_rules(Catalogue& all);
void define_link_error_rules(Catalogue& all);
void define_device_state_rules(Catalogue& all);
void define_missing_part_rules(Catalogue& all);

// GPUs and NVLink
void define_gpu_state_rules(Catalogue& all);
void define_gpu_memory_rules(Catalogue& all);
void define_gpu_driver_rules(Catalogue& all);
void define_nvlink_status_rules(Catalogue& all);
void define_nvlink_matrix_rules(Catalogue& all);

// Kernel logs
void define_lost_gpu_rules(Catalogue& all);
void define_gpu_fault_rules(Catalogue& all);
void define_other_xid_rules(Catalogue& all);
void define_nvlink_error_rules(Catalogue& all);
void define_driver_start_rules(Catalogue& all);
void define_driver_module_rules(Catalogue& all);
void define_pcie_event_rules(Catalogue& all);
void define_limited_link_rules(Catalogue& all);
void define_nic_event_rules(Catalogue& all);

// Fabric
void define_fm_state_rules(Catalogue& all);
void define_fm_version_rules(Catalogue& all);
void define_fm_config_rules(Catalogue& all);
void define_fm_prerequisite_rules(Catalogue& all);
void define_fm_start_rules(Catalogue& all);
void define_nvswitch_presence_rules(Catalogue& all);
void define_registration_rules(Catalogue& all);
void define_fabric_health_rules(Catalogue& all);
void define_job_error_rules(Catalogue& all);
void define_imex_setup_rules(Catalogue& all);
void define_imex_peer_rules(Catalogue& all);

// Comparisons
void define_baseline_rules(Catalogue& all);

// NICs
void define_rdma_port_rules(Catalogue& all);

namespace {

Catalogue build_catalogue() {
  Catalogue all;
  // PCI
  define_acs_table_rules(all);
  define_acs_redirect_rules(all);
  define_ats_and_iommu_rules(all);
  define_link_mode_rules(all);
  define_link_error_rules(all);
  define_device_state_rules(all);
  define_missing_part_rules(all);

  // GPUs and NVLink
  define_gpu_state_rules(all);
  define_gpu_memory_rules(all);
  define_gpu_driver_rules(all);
  define_nvlink_status_rules(all);
  define_nvlink_matrix_rules(all);

  // Kernel logs
  define_lost_gpu_rules(all);
  define_gpu_fault_rules(all);
  define_other_xid_rules(all);
  define_nvlink_error_rules(all);
  define_driver_start_rules(all);
  define_driver_module_rules(all);
  define_pcie_event_rules(all);
  define_limited_link_rules(all);
  define_nic_event_rules(all);

  // Fabric
  define_fm_state_rules(all);
  define_fm_version_rules(all);
  define_fm_config_rules(all);
  define_fm_prerequisite_rules(all);
  define_fm_start_rules(all);
  define_nvswitch_presence_rules(all);
  define_registration_rules(all);
  define_fabric_health_rules(all);
  define_job_error_rules(all);
  define_imex_setup_rules(all);
  define_imex_peer_rules(all);

  // NICs
  define_rdma_port_rules(all);

  // Comparisons
  define_baseline_rules(all);

  return all;
}

}  // namespace

void Catalogue::define(Rule rule) {
  Rule& entry = rules_[rule.code];
  rule.checks.insert(rule.checks.end(), entry.checks.begin(), entry.checks.end());
  entry = std::move(rule);
}

void Catalogue::add_check(std::string_view code, Check check) {
  Rule& entry = rules_[code];
  entry.code = code;
  entry.checks.push_back(check);
}

const Rule* Catalogue::find(std::string_view code) const {
  const auto found = rules_.find(code);
  return found == rules_.end() ? nullptr : &found->second;
}

const Catalogue& catalogue() {
  static const Catalogue all = build_catalogue();
  return all;
}

}  // namespace topotriage
