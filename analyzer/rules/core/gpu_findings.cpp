#include "analyzer/rules/core/gpu_findings.h"

#include <algorithm>
#include <map>

#include "analyzer/rules/core/advice.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

// An old driver's -q lacks some fields. Only -q has the first of these, and the second is near its end.
bool has_whole_query(const Gpu& gpu) {
  const auto& values = gpu.readings.values;
  return values.contains(GpuField::virtualization_mode) &&
         values.contains(GpuField::pages_retired_double_bit);
}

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
    finding.part = gpus.size() == 1 ? gpus[0]->label() : finding.part;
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

uint64_t retired_pages(const Gpu& gpu) {
  return gpu_count(gpu, GpuField::pages_retired_single_bit) +
         gpu_count(gpu, GpuField::pages_retired_double_bit);
}

std::vector<std::string> ids_of_gpus(const std::vector<const Gpu*>& gpus) {
  std::vector<std::string> ids;
  for (const Gpu* gpu : gpus) {
    if (!gpu->address && !gpu->index) {
      return {};
    }
    ids.push_back(gpu->address ? to_string(*gpu->address) : std::to_string(gpu->index.value_or(0)));
  }
  return ids;
}

FindingBuilder GpuVerdicts::fail(const Gpu& gpu, const std::string& message) {
  auto alike = by_message_.find(message);
  if (alike == by_message_.end()) {
    alike = by_message_.emplace(message, Alike{out_.fail(Subject(), 0).say("{}", message)}).first;
  }
  ++out_.failed;
  alike->second.gpus.push_back(&gpu);
  return alike->second.finding;
}

// The line that would have failed may be in the part of a file that was lost.
void GpuVerdicts::settle(const Gpu& gpu, std::initializer_list<GpuField> needs) {
  bool is_absent = has_whole_query(gpu) && gpu.readings.not_understood.empty();
  for (const GpuField field : needs) {
    const auto reading = gpu.readings.get(field);
    if (reading && !machine_.is_damaged(reading->evidence.source)) {
      out_.pass();
      return;
    }
    is_absent = is_absent || (!reading && gpu.readings.values.contains(field));
  }
  if (!is_absent) {
    out_.skip(missing::gpu_query);
  }
}

void GpuVerdicts::finish() {
  for (const auto& [message, alike] : by_message_) {
    blame_gpus(alike.finding.finding(), alike.gpus);
    if (alike.finding.finding().action == Action::reset_gpu) {
      alike.finding.run(gpu_reset_commands(machine_, ids_of_gpus(alike.gpus)));
    }
  }
  const Gpus& gpus = machine_.gpus;
  const auto expected = static_cast<size_t>(gpus.total.value_or(is_known_to_have_no_gpu(machine_) ? 0 : 1));
  if (expected > gpus.all.size()) {
    out_.skip(missing::gpu_query, expected - gpus.all.size());
  }
}

}  // namespace topotriage
