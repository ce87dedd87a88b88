#include "analyzer/rules/gpu/gpu_findings.h"

#include <algorithm>
#include <map>

#include "parsers/facts/text.h"

namespace topotriage {
namespace {

std::string gpu_reset_command(const std::vector<const Gpu*>& gpus) {
  std::vector<std::string> ids;
  for (const Gpu* gpu : gpus) {
    if (!gpu->address && !gpu->index) {
      return "sudo nvidia-smi --gpu-reset";
    }
    ids.push_back(gpu->address ? to_string(*gpu->address) : std::to_string(gpu->index.value_or(0)));
  }
  return fmt::format("sudo nvidia-smi --gpu-reset -i {}", fmt::join(ids, ","));
}

// An old driver's -q lacks some fields. Only -q has the first of these, and the second is near its end.
bool has_whole_query(const Gpu& gpu) {
  const auto& values = gpu.readings.values;
  return values.contains(GpuField::virtualization_mode) &&
         values.contains(GpuField::pages_retired_double_bit);
}

// The line that would have failed may be in the part of a file that was lost.
void judge_silent_gpu(const Machine& machine, const Gpu& gpu, const std::vector<GpuField>& needs,
                      Verdicts& out) {
  bool is_absent = has_whole_query(gpu);
  for (const GpuField field : needs) {
    const auto reading = gpu.readings.get(field);
    if (reading && !machine.is_damaged(reading->evidence.source)) {
      out.pass();
      return;
    }
    is_absent = is_absent || (!reading && gpu.readings.values.contains(field));
  }
  if (!is_absent) {
    out.skip(missing::gpu_query);
  }
}

// Gives GPUs that fail in the same words one finding.
class GpuFaults {
 public:
  void add(const Gpu& gpu, const Finding& finding) {
    Fault& fault = by_message_[finding.message];
    if (fault.gpus.empty()) {
      fault.finding = finding;
    } else {
      std::ranges::copy(finding.evidence, std::back_inserter(fault.finding.evidence));
    }
    fault.gpus.push_back(&gpu);
  }

  void report(Verdicts& out, bool suggest_reset) {
    for (auto& [message, fault] : by_message_) {
      blame_gpus(fault.finding, fault.gpus);
      if (suggest_reset && fault.finding.fix.empty()) {
        fault.finding.commands.push_back(gpu_reset_command(fault.gpus));
      }
      out.fail(std::move(fault.finding), fault.gpus.size());
    }
  }

 private:
  struct Fault {
    Finding finding;
    std::vector<const Gpu*> gpus;
  };

  std::map<std::string, Fault> by_message_;
};

}  // namespace

bool is_known_to_have_no_gpu(const Machine& machine) {
  return machine.gpus.all.empty() && machine.pci.is_complete;
}

std::string name_gpus(const std::vector<const Gpu*>& gpus) {
  if (gpus.size() == 1) {
    return gpus[0]->label();
  }
  std::vector<std::string> indexes;
  for (const Gpu* gpu : gpus) {
    if (!gpu->index) {
      return count_of(gpus.size(), "GPU");
    }
    indexes.push_back(std::to_string(*gpu->index));
  }
  return "GPUs " + list_in_words(indexes, 16);
}

void blame_gpus(Finding& finding, const std::vector<const Gpu*>& gpus) {
  for (const Gpu* gpu : gpus) {
    if (gpu->address) {
      finding.devices.push_back(*gpu->address);
    }
  }
  const bool has_name = gpus.size() > 1 || (gpus.size() == 1 && gpus[0]->index);
  if (finding.devices.size() < gpus.size() && has_name) {
    finding.message = fmt::format("{}: {}", name_gpus(gpus), finding.message);
  }
}

uint64_t gpu_count(const Gpu& gpu, GpuField field) {
  const auto reading = gpu.readings.get(field);
  constexpr uint64_t largest = uint64_t{1} << 60;  // so that sums cannot wrap
  return reading ? std::min(parse_integer<uint64_t>(reading->value).value_or(0), largest) : 0;
}

std::optional<Evidence> raised_flag(const Gpu& gpu, GpuField field) {
  const auto reading = gpu.readings.get(field);
  if (reading && (reading->value == "Yes" || reading->value == "Active" || gpu_count(gpu, field) > 0)) {
    return reading->evidence;
  }
  return std::nullopt;
}

void judge_gpus(const Machine& machine, const GpuCheck& check, Verdicts& out) {
  const Gpus& gpus = machine.gpus;
  GpuFaults faults;
  for (const Gpu* gpu : gpus.records()) {
    if (const std::optional<Finding> finding = check.find_fault(*gpu)) {
      faults.add(*gpu, *finding);
    } else {
      judge_silent_gpu(machine, *gpu, check.needs, out);
    }
  }
  faults.report(out, check.is_cured_by_reset);

  const auto expected = static_cast<size_t>(gpus.total.value_or(is_known_to_have_no_gpu(machine) ? 0 : 1));
  if (expected > gpus.all.size()) {
    out.skip(missing::gpu_query, expected - gpus.all.size());
  }
}

}  // namespace topotriage
