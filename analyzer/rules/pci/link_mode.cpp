// The width and speed of each link, against both of its ends and against its siblings.
#include <algorithm>
#include <array>
#include <map>

#include <fmt/ranges.h>

#include "analyzer/model/machine.h"
#include "analyzer/rules/core/verdicts.h"
#include "analyzer/rules/pci/pci_wording.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

// How many of a group of siblings run at each width, or at each speed.
class SiblingCensus {
 public:
  SiblingCensus(const SiblingLinks& siblings, int LinkMode::* measure) {
    for (const DataLink& link : siblings) {
      if (link.state && link.state->value.*measure > 0) {
        ++counts_[link.state->value.*measure];
        ++known_;
      }
    }
  }

  int top() const { return counts_.empty() ? 0 : counts_.rbegin()->first; }
  size_t at_top() const { return counts_.empty() ? 0 : counts_.rbegin()->second; }
  bool is_outdone_by_most(int value) const { return value < top() && at_top() * 2 > known_; }
  bool is_alone_below(int value) const { return value < top() && at_top() >= 3 && at_top() + 1 == known_; }

  // "7 siblings run at"
  std::string top_in_words() const { return count_of(at_top(), "sibling runs", "siblings run") + " at"; }

 private:
  std::map<int, size_t> counts_;
  size_t known_ = 0;
};

LinkMode own_limit_of(const DataLink& link) {
  return link.device->link_limit ? link.device->link_limit->value : LinkMode{};
}

bool is_data_centre_gpu(const PciDevice& device) {
  return device.kind == DeviceKind::gpu && device.has_class(pci_class::controller_3d);
}

// `best` and `usual` are empty where they are no better than `now`.
FindingBuilder report_weak_link(const Machine& machine, const DataLink& link, std::string_view now,
                                std::string_view best, std::string_view usual, Verdicts& out) {
  std::vector<std::string> comparisons;
  if (!best.empty()) {
    comparisons.push_back(fmt::format("both ends can do {}", best));
  }
  if (!usual.empty()) {
    comparisons.emplace_back(usual);
  }
  const FindingBuilder finding =
      out.fail(ends_to_blame(link))
          .say("{} runs at {}; {}.", link_subject(machine, link), now, fmt::join(comparisons, ", and "))
          .brief(fmt::format("link at {}", now))
          .cite(link.state->evidence);
  if (link.device->kind == DeviceKind::nic && link.device->slot) {
    finding.advise(Action::inspect_hardware,
                   fmt::format("Reseat the card in slot {}. If the link stays at {}, try another slot or "
                               "riser, and check the slot's firmware settings.",
                               *link.device->slot, now));
  }
  return finding;
}

// A laptop gives up lanes too while it idles.
bool is_dozing_laptop(const DataLink& link) {
  const std::string& model = link.device->model;
  return link.state->value.generation == 1 && (contains(model, "Mobile") || contains(model, "Laptop"));
}

// With the port above unknown, a narrow slot cannot be ruled out, but so great a loss is worth a note.
bool has_lost_most_lanes(const DataLink& link) {
  return link.device->kind == DeviceKind::gpu && !is_dozing_laptop(link) &&
         link.state->value.width * 4 <= own_limit_of(link).width;
}

// A link can be no wider than its narrower end, so "downgraded" alone proves nothing.
void judge_width(const Machine& machine, const DataLink& link, const SiblingCensus& census, Verdicts& out) {
  const int width = link.state->value.width;
  const int best = link.should_reach_best_width ? link.best.width : 0;
  const bool is_outdone = census.is_outdone_by_most(width);
  const std::string now = fmt::format("x{}", width);
  const std::string usual = is_outdone ? fmt::format("{} x{}", census.top_in_words(), census.top()) : "";
  const bool is_at_limit = best > 0 ? width >= best : width == own_limit_of(link).width;

  if (width < best && is_dozing_laptop(link)) {
    out.skip(missing::link_under_load);
  } else if (width < best || (is_outdone && !is_at_limit)) {
    report_weak_link(machine, link, now, width < best ? fmt::format("x{}", best) : "", usual, out);
  } else if (is_at_limit && census.is_alone_below(width)) {
    // A lone NIC in a narrower slot is usually built that way; a lone GPU is not.
    report_weak_link(machine, link, now, "", usual, out)
        .say("One of its ends offers no more lanes.")
        .rate(is_data_centre_gpu(*link.device) ? Severity::warning : Severity::info)
        .advise(
            Action::inspect_hardware,
            "Check that the slot is wired like the others, and that the firmware does not split its lanes.");
  } else if (is_at_limit) {
    out.pass();
  } else if (link.should_reach_best_width) {
    out.skip(missing::config_space);
    if (has_lost_most_lanes(link)) {
      report_weak_link(machine, link, now, "", fmt::format("the GPU can do x{}", own_limit_of(link).width),
                       out)
          .say("The input does not show how many lanes its slot has.")
          .rate(Severity::info);
    }
  }
}

// lspci marks an end that runs below its own limit, even when the other end can do no more.
void note_links_at_partners_limit(const PciTree& pci, Verdicts& out) {
  size_t count = 0;
  for (const auto& [address, port] : pci.devices) {
    const PciDevice* device =
        port.faces_down() && !port.children.empty() ? pci.find(port.children.front()) : nullptr;
    if (device == nullptr || !device->link || !device->link_limit || !port.link_limit) {
      continue;
    }
    const LinkMode upper = port.link_limit->value;
    const LinkMode lower = device->link_limit->value;
    const LinkMode best{std::min(upper.generation, lower.generation), std::min(upper.width, lower.width)};
    count += upper != lower && best.width > 0 && device->link->value == best ? 1 : 0;
  }
  if (count > 0) {
    out.harmless(fmt::format("{} at the limit of the weaker end, which lspci may mark \"downgraded\"",
                             count_of(count, "link runs", "links run")));
  }
}

enum class SlowLink { fault, idle, undecided };

// An idle GPU drops to 2.5 or 5 GT/s, and nvidia-smi may wake it between two readings. So it takes two signs
// of three: the GPU is in P0, the speed is none that idling gives, and its siblings are faster.
SlowLink explain_slow_link(const Machine& machine, const DataLink& link, bool is_outdone) {
  constexpr int fastest_idle_generation = 2;
  constexpr int first_idle_state = 3;
  const bool is_idle_speed = link.state->value.generation <= fastest_idle_generation;
  const bool is_gpu = link.device->kind == DeviceKind::gpu;
  if (!link.serves_only_gpus() || (!is_gpu && !is_idle_speed)) {
    return SlowLink::fault;
  }
  const Gpu* gpu = machine.gpus.at_address(link.served.front()->address);
  std::optional<int> state;
  if (gpu != nullptr && gpu->performance_state) {
    state = parse_integer(after(gpu->performance_state->value, "P"));
  }
  if (state >= first_idle_state) {
    return SlowLink::idle;
  }
  const std::array signs = {state == 0, !is_idle_speed,
                            is_outdone && is_data_centre_gpu(*link.served.front())};
  return std::ranges::count(signs, true) >= 2 ? SlowLink::fault : SlowLink::undecided;
}

// Says whether the link is slow only because its GPU idles.
bool judge_speed(const Machine& machine, const DataLink& link, const SiblingCensus& census, Verdicts& out) {
  const int generation = link.state->value.generation;
  const int best = link.should_reach_best_speed ? link.best.generation : 0;
  const bool is_outdone = census.is_outdone_by_most(generation);
  if (best > 0 ? generation >= best : generation == own_limit_of(link).generation) {
    out.pass();
    return false;
  }
  if (best == 0 && !is_outdone) {
    out.skip(missing::config_space, link.should_reach_best_speed ? 1 : 0);
    return false;
  }
  const SlowLink cause = explain_slow_link(machine, link, is_outdone);
  if (cause == SlowLink::fault) {
    const std::string usual = fmt::format("{} {}", census.top_in_words(), speed_of_generation(census.top()));
    report_weak_link(machine, link, speed_of_generation(generation),
                     best > 0 ? speed_of_generation(best) : "", is_outdone ? usual : "", out);
  } else if (cause == SlowLink::undecided) {
    out.skip(missing::link_under_load);
  }
  return cause == SlowLink::idle;
}

}  // namespace

void check_link_width(const Machine& machine, Verdicts& out) {
  for (const SiblingLinks& siblings : links_to_judge(machine, out)) {
    const SiblingCensus census(siblings, &LinkMode::width);
    for (const DataLink& link : siblings) {
      if (link.state) {
        judge_width(machine, link, census, out);
      } else {
        out.skip(missing::config_space);
      }
    }
  }
  if (!machine.pci.of_kind(DeviceKind::gpu).empty() && machine.host.is_guest != true) {
    note_links_at_partners_limit(machine.pci, out);
  }
}

void check_link_speed(const Machine& machine, Verdicts& out) {
  size_t idle = 0;
  for (const SiblingLinks& siblings : links_to_judge(machine, out)) {
    const SiblingCensus census(siblings, &LinkMode::generation);
    for (const DataLink& link : siblings) {
      if (!link.state || link.state->value.generation == 0) {
        out.skip(missing::config_space);
      } else if (judge_speed(machine, link, census, out)) {
        ++idle;
      }
    }
  }
  if (idle > 0) {
    out.harmless(fmt::format("{} slowed down to save power",
                             count_of(idle, "link of an idle GPU has", "links of idle GPUs have")));
  }
}

}  // namespace topotriage
