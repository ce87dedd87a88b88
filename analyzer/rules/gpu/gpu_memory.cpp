// ECC errors and the repairs that follow them, from nvidia-smi.
#include <algorithm>
#include <array>

#include "analyzer/model/machine.h"
#include "analyzer/rules/core/verdicts.h"
#include "analyzer/rules/gpu/gpu_findings.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

constexpr std::string_view replacement_fix =
    "Take the GPU out of service and ask for a replacement: this meets NVIDIA's criteria for one, and a "
    "reset "
    "will not cure it. The vendor will want the result of NVIDIA's field diagnostic.";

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

Finding replacement_finding(std::string message, std::vector<Evidence> evidence) {
  return {
      .message = std::move(message), .fix = std::string(replacement_fix), .evidence = std::move(evidence)};
}

std::optional<Finding> find_uncorrectable_errors(const Gpu& gpu) {
  if (const auto line = raised_flag(gpu, GpuField::sram_threshold_exceeded)) {
    return replacement_finding("Uncorrectable errors in the GPU's SRAM have passed NVIDIA's threshold.",
                               {*line});
  }
  const uint64_t recent = count_ecc_errors(gpu, since_driver_load);
  if (recent == 0) {
    return std::nullopt;
  }
  const uint64_t lifetime = count_ecc_errors(gpu, over_lifetime);
  const std::string history = lifetime > recent ? fmt::format(", {} in the GPU's life", lifetime) : "";
  return Finding{.message = fmt::format("{} since the driver was loaded{}.",
                                        count_of(recent, "uncorrectable ECC error"), history),
                 .brief = "uncorrectable ECC errors",
                 .fix = std::string(raised_flag(gpu, GpuField::remap_failed) ? replacement_fix : ""),
                 .evidence = raised_flags(gpu, since_driver_load.all())};
}

std::optional<Finding> find_pending_repair(const Gpu& gpu) {
  if (const auto line = raised_flag(gpu, GpuField::remap_pending)) {
    Finding finding{.message = "A faulty memory row waits to be replaced by a spare at the next reset.",
                    .brief = "row remapping pending",
                    .evidence = {*line}};
    std::ranges::copy(
        raised_flags(gpu, {GpuField::rows_remapped_uncorrectable, GpuField::rows_remapped_correctable}),
        std::back_inserter(finding.evidence));
    return finding;
  }
  constexpr std::array<std::pair<GpuField, std::string_view>, 3> other_repairs = {{
      {GpuField::retirement_pending, "A faulty memory page waits to be retired at the next reset."},
      {GpuField::channel_repair_pending, "A faulty memory channel waits to be replaced at the next reset."},
      {GpuField::tpc_repair_pending, "A faulty compute unit (TPC) waits to be replaced at the next reset."},
  }};
  for (const auto& [field, message] : other_repairs) {
    if (const auto line = raised_flag(gpu, field)) {
      return Finding{.message = std::string(message), .evidence = {*line}};
    }
  }
  return std::nullopt;
}

std::optional<Finding> find_failed_repair(const Gpu& gpu) {
  if (const auto line = raised_flag(gpu, GpuField::remap_failed)) {
    return replacement_finding("A faulty memory row could not be replaced by a spare.", {*line});
  }
  if (const auto line = raised_flag(gpu, GpuField::unrepairable_memory)) {
    return replacement_finding("The GPU has faulty memory that it cannot repair.", {*line});
  }
  // Before Ampere, GPUs retire pages instead, and their table holds little more than this.
  constexpr uint64_t most_retired_pages = 60;
  const std::vector<GpuField> retired = {GpuField::pages_retired_double_bit,
                                         GpuField::pages_retired_single_bit};
  if (const uint64_t pages = gpu_count(gpu, retired[0]) + gpu_count(gpu, retired[1]);
      pages >= most_retired_pages) {
    return replacement_finding(fmt::format("The GPU has retired {} memory pages.", pages),
                               raised_flags(gpu, retired));
  }
  return std::nullopt;
}

}  // namespace

void check_uncorrectable_errors(const Machine& machine, Verdicts& out) {
  judge_gpus(machine,
             {.needs = {GpuField::volatile_dram_errors, GpuField::volatile_errors},
              .find_fault = find_uncorrectable_errors,
              .is_cured_by_reset = true},
             out);

  std::vector<const Gpu*> recovered = machine.gpus.records();
  std::erase_if(recovered, [](const Gpu* gpu) {
    const bool is_read = std::ranges::any_of(
        since_driver_load.all(), [&](GpuField field) { return gpu->readings.get(field).has_value(); });
    return !is_read || count_ecc_errors(*gpu, over_lifetime) == 0 || find_uncorrectable_errors(*gpu);
  });
  if (!recovered.empty()) {
    out.harmless(
        fmt::format("{} had uncorrectable ECC errors in the past, and none since the driver was loaded",
                    name_gpus(recovered)));
  }
}

void check_pending_repairs(const Machine& machine, Verdicts& out) {
  judge_gpus(machine,
             {.needs = {GpuField::remap_pending, GpuField::retirement_pending},
              .find_fault = find_pending_repair,
              .is_cured_by_reset = true},
             out);
}

void check_failed_repairs(const Machine& machine, Verdicts& out) {
  judge_gpus(machine,
             {.needs = {GpuField::remap_failed, GpuField::pages_retired_double_bit},
              .find_fault = find_failed_repair},
             out);
}

}  // namespace topotriage
