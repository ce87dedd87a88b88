// ECC errors and the repairs that follow them, from nvidia-smi.
#include <algorithm>
#include <array>

#include "analyzer/model/machine.h"
#include "analyzer/rules/core/gpu_findings.h"
#include "analyzer/rules/core/verdicts.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

struct EccFields {
  GpuField total;
  GpuField dram;
  GpuField sram;
  GpuField sram_parity;
  GpuField sram_secded;

  std::vector<GpuField> all() const { return {dram, sram, sram_parity, sram_secded, total}; }
};

constexpr EccFields since_driver_load = {
    GpuField::volatile_errors, GpuField::volatile_dram_errors, GpuField::volatile_sram_errors,
    GpuField::volatile_sram_parity_errors, GpuField::volatile_sram_secded_errors};
constexpr EccFields over_lifetime = {GpuField::aggregate_errors, GpuField::aggregate_dram_errors,
                                     GpuField::aggregate_sram_errors, GpuField::aggregate_sram_parity_errors,
                                     GpuField::aggregate_sram_secded_errors};

// Outputs show totals, their parts or both.
uint64_t count_ecc_errors(const Gpu& gpu, const EccFields& fields) {
  const uint64_t sram = std::max(gpu_count(gpu, fields.sram),
                                 gpu_count(gpu, fields.sram_parity) + gpu_count(gpu, fields.sram_secded));
  return std::max(gpu_count(gpu, fields.total), gpu_count(gpu, fields.dram) + sram);
}

std::vector<Evidence> raised_flags(const Gpu& gpu, const std::vector<GpuField>& fields) {
  std::vector<Evidence> lines;
  for (const GpuField field : fields) {
    if (const auto line = raised_flag(gpu, field); line && std::ranges::find(lines, *line) == lines.end()) {
      lines.push_back(*line);
    }
  }
  return lines;
}

bool report_uncorrectable_errors(const Gpu& gpu, GpuVerdicts& verdicts) {
  constexpr std::string_view replacement =
      "Take the GPU out of service and ask for a replacement: this meets NVIDIA's criteria for one, and a "
      "reset will not cure it. The vendor will want the result of NVIDIA's field diagnostic.";
  if (const auto line = raised_flag(gpu, GpuField::sram_threshold_exceeded)) {
    verdicts.fail(gpu, "Uncorrectable errors in the GPU's SRAM have passed NVIDIA's threshold.")
        .brief("uncorrectable SRAM errors")
        .cite(*line)
        .advise(Action::replace, replacement);
    return true;
  }
  const uint64_t recent = count_ecc_errors(gpu, since_driver_load);
  if (recent == 0) {
    return false;
  }
  const uint64_t lifetime = count_ecc_errors(gpu, over_lifetime);
  const std::string history = lifetime > recent ? fmt::format(", and {} in its life", lifetime) : "";
  const bool is_beyond_repair = raised_flag(gpu, GpuField::remap_failed).has_value();
  const FindingBuilder finding =
      verdicts
          .fail(gpu, fmt::format("The GPU has had {} since the driver was loaded{}.{}",
                                 count_of(recent, "uncorrectable ECC error"), history,
                                 is_beyond_repair ? " Its repair has failed." : ""))
          .brief("uncorrectable ECC errors")
          .cite(raised_flags(gpu, since_driver_load.all()));
  if (is_beyond_repair) {
    finding.advise(Action::replace, replacement);
  }
  return true;
}

bool has_only_past_ecc_errors(const Gpu& gpu) {
  const auto is_read = [&](GpuField field) { return gpu.readings.get(field).has_value(); };
  return std::ranges::any_of(since_driver_load.all(), is_read) && count_ecc_errors(gpu, over_lifetime) > 0;
}

bool report_pending_repair(const Gpu& gpu, GpuVerdicts& verdicts) {
  if (const auto line = raised_flag(gpu, GpuField::remap_pending)) {
    verdicts.fail(gpu, "A faulty memory row waits to be replaced by a spare at the next reset.")
        .brief("row remapping pending")
        .cite(*line)
        .cite(
            raised_flags(gpu, {GpuField::rows_remapped_uncorrectable, GpuField::rows_remapped_correctable}));
    return true;
  }
  constexpr std::array<std::pair<GpuField, const char*>, 3> other_repairs = {{
      {GpuField::retirement_pending, "A faulty memory page waits to be retired at the next reset."},
      {GpuField::channel_repair_pending, "A faulty memory channel waits to be replaced at the next reset."},
      {GpuField::tpc_repair_pending, "A faulty compute unit (TPC) waits to be replaced at the next reset."},
  }};
  for (const auto& [field, message] : other_repairs) {
    if (const auto line = raised_flag(gpu, field)) {
      verdicts.fail(gpu, message).cite(*line);
      return true;
    }
  }
  return false;
}

}  // namespace

void check_uncorrectable_errors(const Machine& machine, Verdicts& out) {
  GpuVerdicts verdicts(machine, out);
  std::vector<const Gpu*> recovered;
  for (const Gpu* gpu : machine.gpus.records()) {
    if (report_uncorrectable_errors(*gpu, verdicts)) {
      continue;
    }
    verdicts.settle(*gpu, {GpuField::volatile_dram_errors, GpuField::volatile_errors});
    if (has_only_past_ecc_errors(*gpu)) {
      recovered.push_back(gpu);
    }
  }
  verdicts.finish();
  if (!recovered.empty()) {
    out.harmless(
        fmt::format("{} had uncorrectable ECC errors in the past, and none since the driver was loaded",
                    name_gpus(recovered)));
  }
}

void check_pending_repairs(const Machine& machine, Verdicts& out) {
  GpuVerdicts verdicts(machine, out);
  for (const Gpu* gpu : machine.gpus.records()) {
    if (!report_pending_repair(*gpu, verdicts)) {
      verdicts.settle(*gpu, {GpuField::remap_pending, GpuField::retirement_pending});
    }
  }
  verdicts.finish();
}

void check_failed_repairs(const Machine& machine, Verdicts& out) {
  GpuVerdicts verdicts(machine, out);
  for (const Gpu* gpu : machine.gpus.records()) {
    if (const auto failure = raised_flag(*gpu, GpuField::remap_failed)) {
      verdicts.fail(*gpu, "A faulty memory row could not be replaced by a spare.").cite(*failure);
    } else if (const auto unrepairable = raised_flag(*gpu, GpuField::unrepairable_memory)) {
      verdicts.fail(*gpu, "The GPU has faulty memory that it cannot repair.").cite(*unrepairable);
    } else {
      verdicts.settle(*gpu, {GpuField::remap_failed, GpuField::pages_retired_double_bit});
    }
  }
  verdicts.finish();
}

}  // namespace topotriage
