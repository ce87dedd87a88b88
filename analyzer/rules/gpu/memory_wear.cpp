// How many of a GPU's spare rows and pages are used up, against NVIDIA's criteria for a return.
#include "analyzer/model/machine.h"
#include "analyzer/rules/core/gpu_findings.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

void cite_wear(const Gpu& gpu, std::initializer_list<GpuField> fields, const FindingBuilder& finding) {
  for (const GpuField field : fields) {
    if (const auto line = raised_flag(gpu, field)) {
      finding.cite(*line);
    }
  }
}

bool report_wear_past_criteria(const Gpu& gpu, GpuVerdicts& verdicts) {
  const bool is_sram = raised_flag(gpu, GpuField::sram_threshold_exceeded).has_value();
  if (!is_sram && retired_pages(gpu) < retired_pages_for_return) {
    return false;
  }
  const std::string message =
      is_sram ? "The GPU has raised its flag \"SRAM Threshold Exceeded\": one bank of its SRAM keeps failing."
              : fmt::format("The GPU has retired {} memory pages, and NVIDIA's limit is {}.",
                            retired_pages(gpu), retired_pages_for_return);
  cite_wear(
      gpu,
      {GpuField::sram_threshold_exceeded, GpuField::pages_retired_double_bit,
       GpuField::pages_retired_single_bit},
      verdicts.fail(gpu, message)
          .rate(Severity::error)
          .advise(
              Action::replace,
              "Take the GPU out of service and ask for a replacement: this meets NVIDIA's criteria "
              "for one, and a reset will not cure it. `topotriage rma` lists what the vendor will ask for."));
  return true;
}

// The limits are ours, but for DCGM's on pages. NVIDIA returns no GPU for a count alone. True if it is worn.
bool report_used_spares(const Gpu& gpu, GpuVerdicts& verdicts) {
  constexpr uint64_t many_rows = 8;
  constexpr uint64_t most_double_bit_pages = 15;
  const uint64_t rows = gpu_count(gpu, GpuField::rows_remapped_uncorrectable);
  const uint64_t pages = gpu_count(gpu, GpuField::pages_retired_double_bit);
  const uint64_t empty_banks = gpu_count(gpu, GpuField::banks_with_no_spare);
  const uint64_t low_banks = gpu_count(gpu, GpuField::banks_with_one_spare);
  std::vector<std::string> signs;
  const auto add_sign = [&](uint64_t count, std::string_view thing, std::string_view state) {
    if (count > 0) {
      signs.push_back(fmt::format("{} {}", count_of(count, thing), state));
    }
  };
  add_sign(rows, "row", "remapped after uncorrectable errors");
  add_sign(pages, "page", "retired after double-bit errors");
  add_sign(empty_banks, "bank", "with no spare row left");
  add_sign(low_banks, "bank", "down to the last spare row");
  if (signs.empty()) {
    return false;
  }
  const bool is_worn = rows >= many_rows || pages > most_double_bit_pages || empty_banks + low_banks > 0;
  const FindingBuilder finding = verdicts.fail(
      gpu,
      fmt::format("The GPU's memory has {}. {}", list_in_words(signs),
                  is_worn
                      ? "By topotriage's own rule that is worn; NVIDIA returns no GPU for such a count alone."
                      : "That is repaired, and no ground for a return."));
  cite_wear(gpu,
            {GpuField::rows_remapped_uncorrectable, GpuField::pages_retired_double_bit,
             GpuField::banks_with_no_spare, GpuField::banks_with_one_spare},
            finding);
  if (!is_worn) {
    finding.rate(Severity::info).advise(Action::none, "Nothing, unless the count keeps rising.");
  }
  return is_worn;
}

}  // namespace

void check_memory_wear(const Machine& machine, Verdicts& out) {
  GpuVerdicts verdicts(machine, out);
  for (const Gpu* gpu : machine.gpus.records()) {
    // A failed repair has a graver code of its own.
    if (report_wear_past_criteria(*gpu, verdicts) || raised_flag(*gpu, GpuField::remap_failed)) {
      continue;
    }
    if (!report_used_spares(*gpu, verdicts)) {
      verdicts.settle(*gpu, {GpuField::rows_remapped_uncorrectable, GpuField::pages_retired_double_bit});
    }
  }
  verdicts.finish();
}

}  // namespace topotriage
