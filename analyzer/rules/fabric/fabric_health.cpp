// The health summary and mask that the driver keeps for each registered GPU.
#include <algorithm>
#include <array>
#include <span>

#include "analyzer/model/machine.h"
#include "analyzer/rules/core/verdicts.h"
#include "analyzer/rules/fabric/gpu_groups.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

struct HealthSymptom {
  std::string_view field;
  std::string_view bad_value;  // empty: any value that names a problem
  std::string_view words;      // {} stands for the value
  std::string_view fix;        // empty for that of the code
  Action action = Action::none;
};

// In each list the summary comes last, since it says least.
constexpr auto unhealthy_symptoms = std::to_array<HealthSymptom>({
    {"partition_assigned", "False", "no partition is assigned",
     "Have the rack's operator add the GPU to a partition, then reset it.", Action::reconfigure},
    {"incorrect_configuration", "", "the configuration is wrong ({})",
     "Have the rack's operator correct that in the tray or in NMX-C, then reset the GPU.",
     Action::reconfigure},
    {"route_unhealthy", "True", "a route through the switches has failed"},
    {"access_timeout_recovery", "True", "it is recovering from an NVLink access timeout",
     "Drain the node and look for NVLink errors on the GPU's peers. Reset the GPU if this does not clear.",
     Action::collect_more},
    {"summary", "Unhealthy", "the driver's summary is Unhealthy"},
});

constexpr auto degraded_symptoms = std::to_array<HealthSymptom>({
    {"bandwidth", "Degraded", "its bandwidth is degraded"},
    {"route_recovery_in_progress", "True", "a route is being recovered",
     "Look again in a few minutes. If it lasts, read the fabric manager's log for the link that failed.",
     Action::collect_more},
    {"summary", "Limited Capacity", "the driver's summary is Limited Capacity"},
});

bool shows_symptom(std::string_view value, const HealthSymptom& symptom) {
  // The field is fine, or could not be read.
  constexpr std::array<std::string_view, 6> no_problem = {
      "None", "False", "Not Supported", "Unknown Error", "GPU is lost", "GPU requires reset"};
  if (symptom.bad_value.empty()) {
    return std::ranges::find(no_problem, value) == no_problem.end();
  }
  return to_lower(value) == to_lower(symptom.bad_value);
}

struct GpuHealth {
  std::vector<std::string> problems;
  Evidence evidence;
  const HealthSymptom* first = nullptr;
};

GpuHealth health_of(const Gpu& gpu, std::span<const HealthSymptom> symptoms) {
  GpuHealth health;
  for (const HealthSymptom& symptom : symptoms) {
    const auto field = gpu.fabric.health.find(std::string(symptom.field));
    if (field == gpu.fabric.health.end() || !shows_symptom(field->second.value, symptom)) {
      continue;
    }
    if (health.problems.empty()) {
      health.evidence = field->second.evidence;
      health.first = &symptom;
    } else if (symptom.field == "summary") {
      continue;
    }
    health.problems.push_back(fmt::format(fmt::runtime(symptom.words), field->second.value));
  }
  return health;
}

void report_health(const Machine& machine, std::span<const HealthSymptom> symptoms, std::string_view verdict,
                   Verdicts& out) {
  GpuGroups groups;
  std::map<std::string, const HealthSymptom*> first_symptoms;
  for (const Gpu* gpu : gpus_with_fabric(machine, out)) {
    const GpuHealth health = health_of(*gpu, symptoms);
    if (!health.problems.empty()) {
      const std::string problems = list_in_words(health.problems);
      groups[problems].add(*gpu, health.evidence);
      first_symptoms[problems] = health.first;
    } else if (!gpu->fabric.health.empty()) {
      out.pass();
    }
  }
  for (const auto& [problems, group] : groups) {
    const FindingBuilder finding =
        group.fail(out).say("The NVLink fabric is {} for {}: {}.", verdict, group.names(), problems);
    if (const HealthSymptom& symptom = *first_symptoms.at(problems); !symptom.fix.empty()) {
      finding.advise(symptom.action, symptom.fix);
    }
  }
}

}  // namespace

void check_fabric_healthy(const Machine& machine, Verdicts& out) {
  report_health(machine, unhealthy_symptoms, "unhealthy", out);
}

void check_fabric_capacity(const Machine& machine, Verdicts& out) {
  report_health(machine, degraded_symptoms, "slowed", out);
}

}  // namespace topotriage
