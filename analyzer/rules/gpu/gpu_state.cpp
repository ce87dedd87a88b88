// Whether each GPU answers, needs a reset, and runs at full speed, from nvidia-smi.
#include <algorithm>
#include <array>
#include <map>

#include "analyzer/model/machine.h"
#include "analyzer/rules/core/gpu_findings.h"
#include "analyzer/rules/core/verdicts.h"
#include "parsers/facts/text.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

bool is_sensor_name(const std::string& name) {
  const std::string lower = to_lower(name);
  return std::ranges::any_of(std::array{"fan", "temp", "power", "perf", "pstate", "util", "name", "column"},
                             [&](std::string_view word) { return contains(lower, word); });
}

bool report_corrupt_inforom(const Gpu& gpu, GpuVerdicts& verdicts) {
  const auto warning = gpu.readings.unreadable.find("infoROM");
  if (warning == gpu.readings.unreadable.end()) {
    return false;
  }
  verdicts.fail(gpu, "nvidia-smi says that the infoROM, which keeps the GPU's error records, is corrupt.")
      .rate(Severity::warning)
      .brief("corrupt infoROM")
      .cite(warning->second)
      .advise(Action::power_cycle,
              "Power-cycle the node. If the warning stays, ask the vendor to reflash or replace the GPU.");
  return true;
}

// A stopped or foreign fan, or a missed power sample, gives ERR! on a GPU that works.
bool is_lone_flaky_sensor(const std::vector<std::string>& names) {
  return names.size() == 1 && (contains(to_lower(names[0]), "fan") || contains(to_lower(names[0]), "power"));
}

// Working GPUs print "Unknown Error" for a feature or two that they lack, such as the addressing mode.
bool report_unreadable_gpu(const Gpu& gpu, GpuVerdicts& verdicts) {
  if (const auto reason = gpu.readings.get(GpuField::no_handle)) {
    verdicts.fail(gpu, fmt::format("nvidia-smi cannot open the GPU: {}.", before(reason->value, ".")))
        .brief("nvidia-smi fails")
        .cite(reason->evidence);
    return true;
  }
  std::vector<std::string> names;
  std::vector<Evidence> evidence;
  for (const auto& [name, line] : gpu.readings.unreadable) {
    names.push_back(name);
    evidence.push_back(line);
  }
  constexpr size_t many = many_unreadable_values;
  if (names.size() < many && std::ranges::none_of(names, is_sensor_name)) {
    return report_corrupt_inforom(gpu, verdicts);
  }
  const FindingBuilder finding =
      verdicts
          .fail(gpu, fmt::format("nvidia-smi prints an error in place of {}.", list_in_words(names, many)))
          .brief("errors in nvidia-smi")
          .cite(std::ranges::min(evidence));
  if (is_lone_flaky_sensor(names)) {
    finding.rate(Severity::info)
        .advise(Action::none,
                "Nothing while the GPU works and stays cool: all its other readings are there. If the error "
                "outlasts a reboot, have that sensor checked.");
  } else if (names.size() < many) {
    finding.rate(Severity::warning)
        .advise(Action::collect_more,
                "The GPU still answers. Check the kernel log for an Xid; if the error outlasts a reboot, "
                "have the card's sensors checked.");
  }
  return true;
}

void report_asked_recovery(const Gpu& gpu, const Seen<std::string>& action, GpuVerdicts& verdicts) {
  const bool may_finish = action.value == "Drain and Reset";
  const FindingBuilder finding =
      verdicts
          .fail(gpu, fmt::format("The driver asks for the recovery action \"{}\".{}", action.value,
                                 may_finish ? " Running jobs may finish; start no new ones." : ""))
          .brief("recovery action")
          .cite(action.evidence);
  if (contains(action.value, "Reboot")) {
    finding.advise(Action::reboot, "Drain the node and reboot it. A GPU reset is not enough.");
  } else if (contains(action.value, "P2P")) {
    finding.advise(Action::restart_job,
                   "Stop the jobs that use peer-to-peer traffic on this GPU, then query the action again.");
  } else if (contains(action.value, "IMEX")) {
    finding.advise(Action::restart_service,
                   "Stop the jobs in this IMEX domain and restart nvidia-imex on its nodes.");
  } else if (may_finish) {
    finding.rate(Severity::warning);
  }
}

struct SlowdownReason {
  GpuField field;
  uint64_t mask_bit;  // in clocks_event_reasons.active
  std::string_view message;
  std::string_view fix;
  Event event;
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
     "server, so a new GPU will not help.",
     event::power_brake},
    {GpuField::hardware_thermal_slowdown, 0x40, "Overheating has cut the clocks by half or more.",
     cooling_fix, event::thermal_slowdown},
    {GpuField::hardware_slowdown, 0x08,
     "A hardware slowdown, for heat or power, has cut the clocks by half or more.", "",
     event::hardware_slowdown},
    {GpuField::software_thermal_slowdown, 0x20,
     "The driver lowers the clocks to keep the GPU or its memory cool.", cooling_fix,
     event::thermal_slowdown},
}};

bool report_slowdown(const Gpu& gpu, GpuVerdicts& verdicts) {
  const auto mask = gpu.readings.get(GpuField::slowdown_mask);
  const uint64_t bits = mask ? parse_hex<uint64_t>(mask->value).value_or(0) : 0;
  // Laptops report a thermal slowdown while they idle.
  const bool is_idle = gpu.performance_state && gpu.performance_state->value == "P8";
  for (const SlowdownReason& reason : slowdown_reasons) {
    const auto line = mask && (bits & reason.mask_bit) != 0 ? mask->evidence : raised_flag(gpu, reason.field);
    if (line && !(is_idle && reason.field == GpuField::software_thermal_slowdown)) {
      const FindingBuilder finding =
          verdicts.fail(gpu, std::string(reason.message)).cite(*line).mark(reason.event);
      if (!reason.fix.empty()) {
        finding.advise(Action::inspect_hardware, reason.fix);
      }
      return true;
    }
  }
  return false;
}

}  // namespace

void check_gpu_is_not_lost(const Machine& machine, Verdicts& out) {
  GpuVerdicts verdicts(machine, out);
  for (const Gpu* gpu : machine.gpus.records()) {
    if (const auto lost = gpu->readings.get(GpuField::lost)) {
      verdicts.fail(*gpu, "nvidia-smi reports the GPU as lost.")
          .brief("\"GPU is lost\"")
          .cite(lost->evidence);
    } else {
      verdicts.settle(*gpu, {GpuField::performance_state});
    }
  }
  verdicts.finish();
}

void check_gpu_is_readable(const Machine& machine, Verdicts& out) {
  GpuVerdicts verdicts(machine, out);
  for (const Gpu* gpu : machine.gpus.records()) {
    if (!report_unreadable_gpu(*gpu, verdicts)) {
      verdicts.settle(*gpu, {GpuField::performance_state});
    }
  }
  verdicts.finish();
}

void check_gpu_needs_no_reset(const Machine& machine, Verdicts& out) {
  GpuVerdicts verdicts(machine, out);
  for (const Gpu* gpu : machine.gpus.records()) {
    const auto action = gpu->readings.get(GpuField::recovery_action);
    if (action && action->value != "None") {
      report_asked_recovery(*gpu, *action, verdicts);
    } else if (const auto refusal = gpu->readings.get(GpuField::refuses_until_reset)) {
      verdicts.fail(*gpu, "The driver refuses queries until the GPU is reset.").cite(refusal->evidence);
    } else if (const auto required = raised_flag(*gpu, GpuField::reset_required)) {
      verdicts.fail(*gpu, "The driver says that the GPU needs a reset.").cite(*required);
    } else if (const auto recommended = raised_flag(*gpu, GpuField::drain_and_reset)) {
      verdicts.fail(*gpu, "The driver recommends a reset once the running jobs have finished.")
          .rate(Severity::warning)
          .cite(*recommended);
    } else {
      verdicts.settle(*gpu, {GpuField::recovery_action, GpuField::reset_required});
    }
  }
  verdicts.finish();
}

void check_gpu_runs_at_full_speed(const Machine& machine, Verdicts& out) {
  GpuVerdicts verdicts(machine, out);
  for (const Gpu* gpu : machine.gpus.records()) {
    if (!report_slowdown(*gpu, verdicts)) {
      verdicts.settle(*gpu, {GpuField::hardware_slowdown, GpuField::slowdown_mask});
    }
  }
  verdicts.finish();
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
        const FindingBuilder finding = out.fail(Subject())
                                           .say("The PCIe link runs at x{}; {} of the same model run at x{}.",
                                                width_of(gpu), count_of(at_best, "GPU"), best)
                                           .cite(gpu->link_width->evidence);
        blame_gpus(finding.finding(), {gpu});
      } else if (gpu->max_link_width && width_of(gpu) >= widest) {
        out.pass();
      } else {
        out.skip(missing::config_space);
      }
    }
  }
}

}  // namespace topotriage
