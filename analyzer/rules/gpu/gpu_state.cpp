// Whether each GPU answers, needs a reset, and runs at full speed, from nvidia-smi.
#include <algorithm>
#include <array>
#include <map>

#include "analyzer/model/machine.h"
#include "analyzer/rules/core/verdicts.h"
#include "analyzer/rules/gpu/gpu_findings.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

std::optional<Finding> find_lost_gpu(const Gpu& gpu) {
  const auto lost = gpu.readings.get(GpuField::lost);
  if (!lost) {
    return std::nullopt;
  }
  return Finding{.message = "nvidia-smi reports the GPU as lost.",
                 .brief = "\"GPU is lost\"",
                 .evidence = {lost->evidence}};
}

bool is_sensor_name(const std::string& name) {
  const std::string lower = to_lower(name);
  return std::ranges::any_of(std::array{"fan", "temp", "power", "perf", "pstate", "util", "name", "column"},
                             [&](std::string_view word) { return contains(lower, word); });
}

std::optional<Finding> find_corrupt_inforom(const Gpu& gpu) {
  const auto warning = gpu.readings.unreadable.find("infoROM");
  if (warning == gpu.readings.unreadable.end()) {
    return std::nullopt;
  }
  return Finding{
      .severity = Severity::warning,
      .message = "nvidia-smi says that the infoROM, which keeps the GPU's error records, is corrupt.",
      .brief = "corrupt infoROM",
      .fix = "Power-cycle the node. If the warning stays, ask the vendor to reflash or replace the GPU.",
      .evidence = {warning->second}};
}

// Working GPUs print "Unknown Error" for a feature or two that they lack, such as the addressing mode.
std::optional<Finding> find_unreadable_gpu(const Gpu& gpu) {
  if (const auto reason = gpu.readings.get(GpuField::no_handle)) {
    return Finding{.message = fmt::format("nvidia-smi cannot open the GPU: {}.", before(reason->value, ".")),
                   .brief = "nvidia-smi fails",
                   .evidence = {reason->evidence}};
  }
  std::vector<std::string> names;
  std::vector<Evidence> evidence;
  for (const auto& [name, line] : gpu.readings.unreadable) {
    names.push_back(name);
    evidence.push_back(line);
  }
  constexpr size_t many = 4;
  if (names.size() < many && std::ranges::none_of(names, is_sensor_name)) {
    return find_corrupt_inforom(gpu);
  }
  std::ranges::sort(evidence);
  Finding finding{
      .message = fmt::format("nvidia-smi prints an error in place of {}.", list_in_words(names, many)),
      .brief = "errors in nvidia-smi",
      .evidence = {evidence.front()}};
  if (names.size() < many) {
    finding.severity = Severity::warning;
    finding.fix =
        "The GPU still answers. Check the kernel log for an Xid; if the error outlasts a reboot, have the "
        "card's fan and sensors checked.";
  }
  return finding;
}

Finding recovery_finding(const Seen<std::string>& action) {
  Finding finding{.message = fmt::format("The driver asks for the recovery action \"{}\".", action.value),
                  .brief = "recovery action",
                  .evidence = {action.evidence}};
  if (contains(action.value, "Reboot")) {
    finding.fix = "Drain the node and reboot it. A GPU reset is not enough.";
  } else if (contains(action.value, "P2P")) {
    finding.fix = "Stop the jobs that use peer-to-peer traffic on this GPU, then query the action again.";
  } else if (contains(action.value, "IMEX")) {
    finding.fix = "Stop the jobs in this IMEX domain and restart nvidia-imex on its nodes.";
  } else if (action.value == "Drain and Reset") {
    finding.severity = Severity::warning;
    finding.message += " Running jobs may finish; start no new ones.";
  }
  return finding;
}

std::optional<Finding> find_reset_request(const Gpu& gpu) {
  const auto action = gpu.readings.get(GpuField::recovery_action);
  if (const auto refusal = gpu.readings.get(GpuField::refuses_until_reset);
      refusal && (!action || action->value == "None")) {
    return Finding{.message = "Queries are refused until the GPU is reset.", .evidence = {refusal->evidence}};
  }
  if (action && action->value != "None") {
    return recovery_finding(*action);
  }
  if (const auto line = raised_flag(gpu, GpuField::reset_required)) {
    return Finding{.message = "The driver says that the GPU needs a reset.", .evidence = {*line}};
  }
  if (const auto line = raised_flag(gpu, GpuField::drain_and_reset)) {
    return Finding{.severity = Severity::warning,
                   .message = "The driver recommends a reset once the running jobs have finished.",
                   .evidence = {*line}};
  }
  return std::nullopt;
}

struct SlowdownReason {
  GpuField field;
  uint64_t mask_bit;  // in clocks_event_reasons.active
  std::string_view message;
  std::string_view fix;
};

constexpr std::string_view cooling_fix =
    "Check the inlet temperature, the fans or the coolant flow. If one GPU runs hotter than its neighbours "
    "under "
    "the same load, have its heat sink reseated.";

// The general "HW Slowdown" is raised together with the first two, so it comes after them.
constexpr std::array<SlowdownReason, 4> slowdown_reasons = {{
    {GpuField::power_brake, 0x80,
     "The system asserts the power brake, which cuts the clocks by half or more.",
     "Check the power supplies, their cables and the BMC's event log and power cap. The brake comes from the "
     "server, so a new GPU will not help."},
    {GpuField::hardware_thermal_slowdown, 0x40, "Overheating has cut the clocks by half or more.",
     cooling_fix},
    {GpuField::hardware_slowdown, 0x08,
     "A hardware slowdown, for heat or power, has cut the clocks by half or more.", ""},
    {GpuField::software_thermal_slowdown, 0x20,
     "The driver lowers the clocks to keep the GPU or its memory cool.", cooling_fix},
}};

std::optional<Finding> find_slowdown(const Gpu& gpu) {
  const auto mask = gpu.readings.get(GpuField::slowdown_mask);
  const uint64_t bits = mask ? parse_hex<uint64_t>(mask->value).value_or(0) : 0;
  // Laptops report a thermal slowdown while they idle.
  const bool is_idle = gpu.performance_state && gpu.performance_state->value == "P8";
  for (const SlowdownReason& reason : slowdown_reasons) {
    const auto line = mask && (bits & reason.mask_bit) != 0 ? mask->evidence : raised_flag(gpu, reason.field);
    if (line && !(is_idle && reason.field == GpuField::software_thermal_slowdown)) {
      return Finding{
          .message = std::string(reason.message), .fix = std::string(reason.fix), .evidence = {*line}};
    }
  }
  return std::nullopt;
}

}  // namespace

void check_gpu_is_not_lost(const Machine& machine, Verdicts& out) {
  judge_gpus(machine, {.needs = {GpuField::performance_state}, .find_fault = find_lost_gpu}, out);
}

void check_gpu_is_readable(const Machine& machine, Verdicts& out) {
  judge_gpus(machine, {.needs = {GpuField::performance_state}, .find_fault = find_unreadable_gpu}, out);
}

void check_gpu_needs_no_reset(const Machine& machine, Verdicts& out) {
  judge_gpus(machine,
             {.needs = {GpuField::recovery_action, GpuField::reset_required},
              .find_fault = find_reset_request,
              .is_cured_by_reset = true},
             out);
}

void check_gpu_runs_at_full_speed(const Machine& machine, Verdicts& out) {
  judge_gpus(machine,
             {.needs = {GpuField::hardware_slowdown, GpuField::slowdown_mask}, .find_fault = find_slowdown},
             out);
}

// "8x of 16x" alone proves nothing, since clouds and desktops are built that way; a wider twin does.
void check_width_against_siblings(const Machine& machine, Verdicts& out) {
  std::map<std::optional<std::string>, std::vector<const Gpu*>> models;
  for (const Gpu* gpu : machine.gpus.records()) {
    if (gpu->link_width && gpu->link_width->value > 0) {
      models[gpu->name].push_back(gpu);
    }
  }
  const auto width_of = [](const Gpu* gpu) { return gpu->link_width ? gpu->link_width->value : 0; };
  for (const auto& [name, gpus] : models) {
    const int best = width_of(std::ranges::max(gpus, {}, width_of));
    const auto at_best = static_cast<size_t>(std::ranges::count(gpus, best, width_of));
    for (const Gpu* gpu : gpus) {
      const int widest = gpu->max_link_width ? gpu->max_link_width->value : best;
      if (gpu->is_on_bus || !gpu->link_width) {
        continue;
      }
      if (width_of(gpu) < std::min(best, widest) && at_best * 2 > gpus.size()) {
        Finding finding{.message = fmt::format("The PCIe link runs at x{}; {} of the same model run at x{}.",
                                               width_of(gpu), count_of(at_best, "GPU"), best),
                        .evidence = {gpu->link_width->evidence}};
        blame_gpus(finding, {gpu});
        out.fail(std::move(finding));
      } else if (gpu->max_link_width && width_of(gpu) >= widest) {
        out.pass();
      } else {
        out.skip(missing::config_space);
      }
    }
  }
}

}  // namespace topotriage
