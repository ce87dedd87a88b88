// What follows from what, for every finding code.
#include "analyzer/rules/core/cause_table.h"

#include <algorithm>
#include <limits>

namespace topotriage {
namespace {

using CodeList = std::vector<std::string_view>;

constexpr double without_limit = std::numeric_limits<double>::infinity();

// An effect is often logged a moment before its cause: the driver cleans up first and explains afterwards.
constexpr Timing any_time{without_limit, without_limit};
constexpr Timing afterwards{5, without_limit};
constexpr Timing soon_after{5, 600};
constexpr Timing strictly_soon_after{0, 600};
constexpr Timing around_or_after{600, without_limit};

CodeList all_of_lists(std::initializer_list<CodeList> lists) {
  CodeList all;
  for (const CodeList& list : lists) {
    all.insert(all.end(), list.begin(), list.end());
  }
  return all;
}

std::vector<CauseRule> hardware_causes() {
  const CodeList bad_link = {"pcie-link-width-degraded", "pcie-link-speed-degraded", "pcie-corrected-errors",
                             "pcie-uncorrected-error"};
  const CodeList bad_memory = {"gpu-row-remap-failed", "gpu-memory-uncorrectable"};
  const CodeList dead_gpu = {"gpu-off-bus", "gpu-firmware-fault", "gpu-init-failed", "bar-unassigned"};
  const CodeList gpu_symptoms = {"gpu-unreadable", "gpu-reset-required", "application-fault", "gpu-xid",
                                 "xid-45"};
  const CodeList job_symptoms = {"gpu-reset-required", "application-fault", "xid-45", "peermem-failed"};
  const CodeList nvlink_errors = {"nvlink-fatal-error", "nvlink-nonfatal-error", "nvswitch-fatal-error",
                                  "nvswitch-nonfatal-error"};
  const CodeList nvlink_gaps = {"nvlink-inactive", "nvlink-asymmetric", "fabric-unhealthy",
                                "fabric-degraded"};
  const CodeList port_symptoms = {"nic-port-down", "nic-port-rate-low", "nic-link-errors"};
  const CodeList tables = {"acs-mismatch", "ats-mismatch", "iommu-group-mismatch"};

  return {
      // A dead switch takes all below it.
      {{"device-not-responding"},
       all_of_lists({{"device-not-responding", "gpu-missing", "nvswitch-missing", "device-missing",
                      "nic-firmware-error"},
                     dead_gpu,
                     bad_link,
                     port_symptoms}),
       Reach::below,
       around_or_after},

      // A GPU and its link are one incident, and the GPU is blamed.
      {{"gpu-off-bus"},
       all_of_lists({{"device-not-responding"}, bad_link, tables}),
       Reach::same_path,
       any_time},
      {{"gpu-off-bus"},
       {"gpu-firmware-fault", "gpu-init-failed", "bar-unassigned", "iommu-fault", "gpu-slowdown"},
       Reach::same_card,
       around_or_after},
      {{"pcie-uncorrected-error"},
       all_of_lists({{"device-not-responding", "gpu-firmware-fault", "nic-firmware-error"}, gpu_symptoms}),
       Reach::same_path,
       soon_after,
       Severity::error},
      {{"device-not-responding"},
       all_of_lists({{"nic-firmware-error"}, bad_link, port_symptoms, gpu_symptoms}),
       Reach::same_path,
       around_or_after},
      {{"pcie-uncorrected-error"}, {"pcie-corrected-errors"}, Reach::same_path, any_time},

      // Inside one GPU.
      {{"gpu-row-remap-failed"},
       {"gpu-memory-uncorrectable", "gpu-row-remap-pending"},
       Reach::same_card,
       any_time},
      {{"gpu-memory-uncorrectable"}, {"gpu-row-remap-pending"}, Reach::same_card, afterwards},
      {bad_memory, {"gpu-firmware-fault"}, Reach::same_card, soon_after, Severity::error},
      {{"bar-unassigned", "gpu-held-by-other-driver", "gpu-firmware-fault"},
       {"gpu-init-failed"},
       Reach::same_card,
       afterwards},
      {dead_gpu, all_of_lists({gpu_symptoms, {"nvlink-fatal-error", "nvlink-nonfatal-error"}}),
       Reach::same_card, afterwards},
      {all_of_lists({bad_memory, {"nvlink-fatal-error"}}), gpu_symptoms, Reach::same_card, soon_after,
       Severity::error},
      {all_of_lists({bad_memory, {"gpu-row-remap-pending", "nvlink-nonfatal-error"}}),
       {"gpu-reset-required"},
       Reach::same_card,
       soon_after},
      {{"iommu-fault"}, {"application-fault", "gpu-xid", "gpu-init-failed"}, Reach::same_card, soon_after},

      // From one GPU or switch to its peers. Either end of an NVLink may be the first to fail.
      {{"gpu-off-bus", "gpu-firmware-fault"},
       all_of_lists({nvlink_errors, job_symptoms}),
       Reach::anywhere,
       soon_after},
      {{"nvswitch-fatal-error"}, {"nvlink-fatal-error"}, Reach::anywhere, strictly_soon_after},
      {all_of_lists({bad_memory, {"nvlink-fatal-error", "nvswitch-fatal-error", "nvlink-trunk-down"}}),
       {"nvlink-nonfatal-error", "nvswitch-nonfatal-error", "application-fault", "xid-45", "peermem-failed"},
       Reach::anywhere,
       soon_after,
       Severity::error},
      {{"nvlink-fatal-error", "nvswitch-fatal-error", "nvlink-trunk-down"},
       {"nvlink-fatal-error", "nvswitch-fatal-error", "gpu-reset-required"},
       Reach::anywhere,
       soon_after},
      {{"gpu-xid"},
       {"gpu-reset-required", "gpu-unreadable", "application-fault"},
       Reach::same_card,
       soon_after,
       Severity::error},
      {{"gpu-xid", "application-fault", "nvlink-nonfatal-error", "nvswitch-nonfatal-error"},
       {"xid-45"},
       Reach::anywhere,
       soon_after},

      // What is missing afterwards.
      {all_of_lists({dead_gpu, {"gpu-held-by-other-driver"}}),
       {"driver-not-loaded"},
       Reach::same_card,
       any_time},
      {all_of_lists({dead_gpu, {"gpu-held-by-other-driver"}}), {"gpu-missing"}, Reach::same_path, any_time},
      {{"gpu-off-bus"}, {"gpu-missing", "gpu-unreadable"}, Reach::anywhere, any_time},
      {{"gpu-off-bus", "gpu-missing", "device-missing", "device-not-responding"},
       {"topology-unexpected"},
       Reach::anywhere,
       any_time},
      {all_of_lists({dead_gpu,
                     {"gpu-missing", "nvswitch-missing", "nvlink-fatal-error", "nvswitch-fatal-error",
                      "nvlink-trunk-down"}}),
       nvlink_gaps, Reach::anywhere, afterwards},
      {{"nvlink-inactive"}, {"nvlink-asymmetric", "fabric-degraded"}, Reach::anywhere, any_time},

      // NICs.
      {{"nic-overheat"}, {"nic-firmware-error", "device-not-responding"}, Reach::same_card, soon_after},
      {{"nic-overheat", "nic-firmware-error", "nic-slot-power", "bar-unassigned"},
       port_symptoms,
       Reach::same_card,
       any_time},
      {{"nic-link-errors"}, {"nic-port-rate-low"}, Reach::same_card, any_time},
  };
}

std::vector<CauseRule> software_causes() {
  const CodeList fm_cannot_start = {"fm-not-installed",  "fm-version-mismatch", "fm-prerequisite-missing",
                                    "fm-config-invalid", "nvswitch-missing",    "fm-start-failed"};
  const CodeList no_fabric = {"fabric-not-registered",   "fabric-registration-failed", "fabric-state-stale",
                              "fabric-multicast-failed", "cuda-system-not-ready",      "nvlink-inactive",
                              "nvlink-asymmetric"};
  const CodeList gpu_is_absent = {"gpu-off-bus", "gpu-missing", "gpu-init-failed", "bar-unassigned"};
  const CodeList imex_symptoms = {"imex-peer-down", "imex-import-failed"};

  return {
      // Configuration of the PCI tree.
      {{"acs-mismatch"}, {"iommu-group-mismatch"}, Reach::anywhere, any_time},
      {{"acs-mismatch", "acs-redirect-on-p2p-path", "ats-mismatch"},
       {"iommu-fault"},
       Reach::same_path,
       any_time},

      // The driver.
      {{"driver-version-mismatch"},
       {"gpu-init-failed", "driver-not-loaded", "gpu-unreadable", "fm-version-mismatch", "fm-start-failed"},
       Reach::anywhere,
       any_time,
       Severity::error},
      {{"driver-not-loaded"},
       {"gpu-missing", "fm-start-failed", "fm-found-no-nvswitch", "peermem-failed"},
       Reach::anywhere,
       any_time},

      // Fabric Manager. One that finds no switch is a cause only where the hardware is known to need it.
      {{"device-not-responding"}, {"nvswitch-missing"}, Reach::same_path, any_time},
      {{"fm-prerequisite-missing", "nvswitch-missing"}, {"fm-found-no-nvswitch"}, Reach::anywhere, any_time},
      {fm_cannot_start, {"fm-start-failed", "fm-not-running"}, Reach::anywhere, any_time},
      {{"fm-found-no-nvswitch"}, {"fm-start-failed", "fm-not-running"}, Reach::anywhere, any_time},
      {all_of_lists({gpu_is_absent, {"nvswitch-fatal-error"}}),
       {"fm-start-failed"},
       Reach::anywhere,
       afterwards},
      {{"driver-version-mismatch", "driver-not-loaded"},
       {"fm-not-running"},
       Reach::anywhere,
       any_time,
       Severity::error},
      {all_of_lists({fm_cannot_start, {"fm-not-running"}}), no_fabric, Reach::anywhere, any_time},
      {{"fm-found-no-nvswitch", "driver-version-mismatch"},
       no_fabric,
       Reach::anywhere,
       any_time,
       Severity::error},

      // The fabric, and what runs on it.
      {all_of_lists({gpu_is_absent, {"nvswitch-fatal-error", "nvlink-fatal-error"}}), no_fabric,
       Reach::anywhere, afterwards},
      {{"fabric-not-registered", "fabric-registration-failed", "fabric-state-stale"},
       {"cuda-system-not-ready", "fabric-multicast-failed", "fabric-clique-mismatch", "fabric-unhealthy",
        "imex-import-failed"},
       Reach::anywhere,
       any_time},
      {{"fabric-unhealthy"}, {"fabric-degraded", "fabric-multicast-failed"}, Reach::anywhere, any_time},
      {{"imex-config-invalid"}, imex_symptoms, Reach::anywhere, any_time},
      {{"imex-peer-down", "imex-channel-missing", "fabric-clique-mismatch"},
       {"imex-import-failed"},
       Reach::anywhere,
       any_time},

      // Errors that no signature knows go with the known fault beside them.
      {all_of_lists({fm_cannot_start,
                     gpu_is_absent,
                     {"fm-found-no-nvswitch", "fabric-state-stale", "nvswitch-fatal-error",
                      "nvswitch-nonfatal-error", "nvlink-trunk-down"}}),
       {"fm-log-error"},
       Reach::anywhere,
       soon_after},
      {all_of_lists({imex_symptoms, {"imex-config-invalid"}}),
       {"imex-log-error"},
       Reach::anywhere,
       soon_after},
  };
}

}  // namespace

const std::vector<CauseRule>& cause_table() {
  static const std::vector<CauseRule> table = [] {
    std::vector<CauseRule> rules = hardware_causes();
    std::ranges::move(software_causes(), std::back_inserter(rules));
    return rules;
  }();
  return table;
}

std::string_view name_in_cause_table(const Finding& finding) {
  const bool is_clean_up =
      finding.code == "gpu-xid" && !finding.events.empty() && finding.events.front().code == 45;
  return is_clean_up ? "xid-45" : std::string_view(finding.code);
}

size_t gravity_rank(std::string_view code) {
  // clang-format off
  static const CodeList gravest_first = {
      // Hardware that is gone or broken
      "gpu-off-bus", "device-not-responding", "gpu-row-remap-failed", "gpu-memory-uncorrectable",
      "gpu-firmware-fault", "nvswitch-fatal-error", "nvlink-fatal-error", "pcie-uncorrected-error",
      "bar-unassigned", "gpu-missing", "nvswitch-missing", "device-missing", "nvlink-trunk-down",
      "nic-overheat", "nic-firmware-error",
      // Software that keeps all work from starting
      "driver-version-mismatch", "gpu-held-by-other-driver", "gpu-init-failed", "driver-not-loaded",
      "fm-not-installed", "fm-version-mismatch", "fm-prerequisite-missing", "fm-config-invalid",
      "fm-start-failed", "fm-not-running", "fabric-registration-failed", "fabric-not-registered",
      "fm-found-no-nvswitch", "fabric-state-stale", "fabric-unhealthy", "gpu-reset-required",
      "gpu-unreadable",
      // What breaks or slows some work
      "acs-mismatch", "ats-mismatch", "iommu-group-mismatch", "topology-unexpected", "iommu-fault",
      "imex-config-invalid", "imex-channel-missing", "imex-peer-down", "fabric-clique-mismatch",
      "nvlink-inactive", "nvlink-asymmetric", "fabric-degraded", "nic-port-down", "gpu-slowdown",
      "gpu-row-remap-pending", "pcie-link-width-degraded", "pcie-link-speed-degraded",
      "acs-redirect-on-p2p-path", "nic-port-rate-low",
      // Symptoms whose cause the input does not show
      "fabric-multicast-failed", "cuda-system-not-ready", "imex-import-failed", "fm-log-error",
      "imex-log-error", "nvswitch-nonfatal-error", "nvlink-nonfatal-error", "gpu-xid",
      "pcie-corrected-errors", "nic-link-errors", "application-fault", "peermem-failed", "nic-slot-power",
      "nic-firmware-mixed", "fm-not-needed", "gpu-peers-cross-numa", "baseline-differs",
  };
  // clang-format on
  return static_cast<size_t>(std::ranges::find(gravest_first, code) - gravest_first.begin());
}

}  // namespace topotriage
