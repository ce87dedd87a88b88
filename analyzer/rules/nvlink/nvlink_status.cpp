// Each GPU's own view of its NVLinks, from nvidia-smi nvlink -s and -e.
#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include <fmt/ranges.h>

#include "analyzer/model/machine.h"
#include "analyzer/model/tables/gpu_models.h"
#include "analyzer/rules/core/gpu_findings.h"
#include "analyzer/rules/core/verdicts.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

struct LinkCensus {
  int active = 0;
  std::vector<std::string> inactive;  // link numbers
  std::vector<Evidence> evidence;
};

LinkCensus count_links(const Gpu& gpu) {
  LinkCensus census{.active = gpu.active_nvlinks().value_or(0)};
  for (const auto& [number, link] : gpu.readings.links) {
    if (link.is_up && !link.is_up->value) {
      census.inactive.push_back(std::to_string(number));
      census.evidence.push_back(link.is_up->evidence);
    }
  }
  if (const auto sentence = gpu.readings.get(GpuField::no_link_up)) {
    census.evidence.push_back(sentence->evidence);
  }
  return census;
}

// The active links of the GPUs of one model.
struct ModelNvlinks {
  int gpus = 0;
  int fewest = std::numeric_limits<int>::max();
  int most = 0;
};

// A guest with part of an older board keeps only the links between its own GPUs, equally many on each.
bool looks_like_part_of_board(const Machine& machine, const NvlinkModel& model,
                              const ModelNvlinks& siblings) {
  const bool is_few = siblings.gpus >= 2 && machine.gpus.total.value_or(siblings.gpus) <= 4;
  return model.is_before_hopper && model.wiring == NvlinkWiring::board && siblings.fewest == siblings.most &&
         is_few && machine.host.is_guest != false;
}

// How many links should be up; nothing when any number, or none, is in order.
std::optional<int> expected_links(const Machine& machine, const Gpu& gpu, const LinkCensus& census,
                                  const ModelNvlinks& siblings) {
  const std::optional<NvlinkModel> model = nvlink_model_of(gpu);
  const int best = siblings.most;
  const int listed = census.active + static_cast<int>(census.inactive.size());
  if (gpu.is_mig_enabled == true && (!model || model->is_before_hopper)) {
    return std::nullopt;
  }
  if (!model) {
    if (machine.platform.is_switched) {
      return std::max({best, listed, 1});
    }
    return census.active > 0 ? std::optional(best) : std::nullopt;
  }
  if (looks_like_part_of_board(machine, *model, siblings) && census.active > 0) {
    return best;
  }
  // A card with no bridge and a guest's only GPU have no link up.
  const bool has_peers =
      machine.gpus.all.size() > 1 || machine.gpus.total > 1 || machine.platform.is_switched;
  const bool may_have_none = model->wiring == NvlinkWiring::bridge || !has_peers;
  return census.active == 0 && may_have_none ? std::nullopt : std::optional(model->links);
}

// Too few active links may also mean that the paste was cut.
bool shows_link_down(const Gpu& gpu, const LinkCensus& census) {
  const int unwired = nvlink_model_of(gpu).value_or(NvlinkModel()).unwired_links;
  return gpu.readings.get(GpuField::no_link_up) || std::ssize(census.inactive) > unwired;
}

struct LinkShortfall {
  const Gpu* gpu = nullptr;
  LinkCensus census;
  int expected = 0;
};

std::string describe_shortfalls(const std::vector<LinkShortfall>& shortfalls) {
  std::map<std::string, std::vector<const Gpu*>> gpus_by_state;
  for (const auto& [gpu, census, expected] : shortfalls) {
    const std::string state = census.active == 0
                                  ? "no NVLink is up"
                                  : fmt::format("only {} of {} NVLinks are up (inactive: {})", census.active,
                                                expected, fmt::join(census.inactive, ", "));
    gpus_by_state[state].push_back(gpu);
  }
  std::set<std::string> sentences;
  for (const auto& [state, gpus] : gpus_by_state) {
    sentences.insert(fmt::format("On {}, {}.", name_gpus(gpus), state));
  }
  return fmt::format("{}", fmt::join(sentences, " "));
}

// A link has two ends and a board is serviced whole, so all GPUs share one finding.
void report_inactive_links(const Machine& machine, const std::vector<LinkShortfall>& shortfalls,
                           Verdicts& out) {
  std::vector<Address> devices;
  std::vector<Evidence> evidence;
  for (const LinkShortfall& shortfall : shortfalls) {
    if (shortfall.gpu->address) {
      devices.push_back(*shortfall.gpu->address);
    }
    evidence.push_back(shortfall.census.evidence.front());
  }
  const FindingBuilder finding = out.fail(devices, shortfalls.size())
                                     .say("{}", describe_shortfalls(shortfalls))
                                     .brief("inactive NVLinks")
                                     .cite(evidence);
  const LinkShortfall& worst = shortfalls.front();
  const std::optional<NvlinkModel> model = nvlink_model_of(*worst.gpu);
  const bool may_be_in_mig_mode =
      worst.census.active == 0 && model && model->is_before_hopper && !worst.gpu->is_mig_enabled.has_value();
  if (may_be_in_mig_mode) {
    finding.say("On this model, having none up is normal only in MIG mode.");
  } else if (machine.platform.is_switched) {
    finding.rate(Severity::error);
  }
  if (model && model->wiring == NvlinkWiring::bridge) {
    finding.advise(
        Action::inspect_hardware,
        "Power the machine off, and check that all NVLink bridges of the pair are fitted and seated.");
  }
}

bool may_have_nvlink(const Machine& machine, const Gpu& gpu) {
  if (gpu.readings.get(GpuField::no_link_status)) {
    return false;
  }
  if (machine.platform.is_switched || (machine.matrix && machine.matrix->max_nvlinks > 0)) {
    return true;
  }
  return !machine.matrix && (!gpu.name || nvlink_model_of(gpu));
}

std::map<std::optional<std::string>, ModelNvlinks> links_by_model(const Machine& machine) {
  std::map<std::optional<std::string>, ModelNvlinks> models;
  for (const Gpu* gpu : machine.gpus.records()) {
    if (const auto active = gpu->active_nvlinks()) {
      ModelNvlinks& links = models[gpu->name];
      links = {links.gpus + 1, std::min(links.fewest, *active), std::max(links.most, *active)};
    }
  }
  return models;
}

constexpr double highest_bit_error_rate = 1e-12;  // after error correction; DCGM's limit

// Working links replay a packet now and then. A recovery means that the link had to be trained again.
bool is_high_count(std::string_view counter, uint64_t count) {
  constexpr uint64_t many_retries = 1000;
  return count >= (counter == "Replay Errors" || counter == "CRC Errors" ? many_retries : 1);
}

}  // namespace

void check_links_are_up(const Machine& machine, Verdicts& out) {
  const auto models = links_by_model(machine);
  std::vector<LinkShortfall> shortfalls;
  std::vector<const Gpu*> down_by_design;
  for (const Gpu* gpu : machine.gpus.records()) {
    if (!gpu->active_nvlinks()) {
      if (may_have_nvlink(machine, *gpu)) {
        out.skip(missing::nvlink_status);
      }
      continue;
    }
    const LinkCensus census = count_links(*gpu);
    const std::optional<int> expected = expected_links(machine, *gpu, census, models.at(gpu->name));
    const bool is_short = expected && census.active < *expected;
    if (is_short && shows_link_down(*gpu, census)) {
      shortfalls.push_back({gpu, census, *expected});
    } else if (is_short) {
      out.skip(missing::nvlink_status);
    } else if (expected) {
      out.pass();
    }
    if (!is_short && !census.evidence.empty()) {
      down_by_design.push_back(gpu);
    }
  }
  if (!shortfalls.empty()) {
    std::ranges::sort(shortfalls, {}, [](const LinkShortfall& one) {
      return std::pair(one.census.active, one.gpu->label());
    });
    report_inactive_links(machine, shortfalls, out);
  }
  if (!down_by_design.empty()) {
    out.harmless(fmt::format("the inactive NVLinks of {} have no bridge or peer to connect to",
                             name_gpus(down_by_design)));
  }
}

void check_link_error_counters(const Machine& machine, Verdicts& out) {
  for (const Gpu* gpu : machine.gpus.records()) {
    bool was_read = false;
    std::vector<std::string> counts;
    std::vector<Evidence> evidence;
    for (const auto& [number, link] : gpu->readings.links) {
      for (const auto& [counter, count] : link.errors) {
        was_read = true;
        if (is_high_count(counter, count.value)) {
          counts.push_back(fmt::format("{} on link {}: {}", counter, number, count.value));
          evidence.push_back(count.evidence);
        }
      }
      if (const Fact<double>& rate = link.effective_bit_error_rate;
          rate && rate->value > highest_bit_error_rate) {
        counts.push_back(fmt::format("Effective BER on link {}: {}", number, rate->value));
        evidence.push_back(rate->evidence);
      }
    }
    if (!counts.empty()) {
      const FindingBuilder finding =
          out.fail(Subject())
              .say("NVLink counters are high. {}.", list_in_words(counts, 4))
              .brief("NVLink error counters")
              .cite(evidence)
              .advise(Action::collect_more,
                      "Read the counters again under load, since they may be old. If they still rise, reset "
                      "the GPUs; if they rise on the same link after that, have it checked.")
              .run("nvidia-smi nvlink -e");
      blame_gpus(finding.finding(), {gpu});
    } else if (was_read && !gpu->readings.not_understood.empty()) {
      out.skip(missing::nvlink_counters);
    } else if (was_read) {
      out.pass();
    }
  }
}

}  // namespace topotriage
