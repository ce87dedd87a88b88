#include "analyzer/rules/core/join_findings.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "analyzer/rules/core/finding_builder.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

template <typename Item>
void append_new_items(std::vector<Item>& items, const std::vector<Item>& more) {
  for (const Item& item : more) {
    if (std::ranges::count(items, item) == 0) {
      items.push_back(item);
    }
  }
}

bool names_all_devices_of(const Finding& finding, const Finding& other) {
  return std::ranges::all_of(other.devices,
                             [&](Address device) { return std::ranges::count(finding.devices, device) > 0; });
}

std::string_view first_source_of(const Finding& finding) {
  return finding.evidence.empty() ? std::string_view() : finding.evidence.front().source;
}

// The timeline has already merged what logs say, so two findings from logs are two incidents. With no device
// to go by, so are two findings that one source gives in the same way.
bool are_one_fault(const Finding& one, const Finding& other) {
  if (!one.events.empty() && !other.events.empty()) {
    return false;
  }
  if (!one.part.empty() && !other.part.empty() && one.part != other.part) {
    return false;
  }
  if (one.devices.empty() || other.devices.empty()) {
    return one.events.empty() != other.events.empty() || first_source_of(one) != first_source_of(other);
  }
  return names_all_devices_of(one, other) || names_all_devices_of(other, one);
}

// The present before the past, the graver before the milder, and a log's account before a bare state.
bool should_lead(const Finding& one, const Finding& other) {
  return std::tuple(is_of_latest_boot(one), one.severity, !one.events.empty()) >
         std::tuple(is_of_latest_boot(other), other.severity, !other.events.empty());
}

void absorb_finding(Finding& lead, Finding other) {
  constexpr size_t longest_message = 400;
  if (should_lead(other, lead)) {
    std::swap(lead, other);
  }
  append_new_items(lead.evidence, other.evidence);
  if (lead.reason.empty()) {
    lead.reason = other.reason;
  }
  if (is_of_latest_boot(lead) && !is_of_latest_boot(other)) {
    lead.message += " The log shows it in an earlier boot too.";
    return;
  }
  if (!contains(lead.message, other.message) && lead.message.size() < longest_message) {
    lead.message += (lead.message.ends_with('.') ? " " : ". ") + other.message;
  }
  append_new_items(lead.devices, other.devices);
  // No milder step helps a part that meets the criteria for a replacement.
  if (other.action == Action::replace && is_of_latest_boot(other)) {
    FindingBuilder(lead).advise(other.action, other.fix).run(other.commands);
  } else if (lead.fix == other.fix && (lead.commands.empty() || lead.events.empty())) {
    append_new_items(lead.commands, other.commands);
  }
  if (lead.events.empty()) {
    lead.events = std::move(other.events);
  }
}

void say_when_it_happened(Finding& finding) {
  std::set<int> boots;
  for (const LogEvent& event : finding.events) {
    boots.insert(event.boot);
  }
  const bool is_in_latest = boots.erase(0) > 0;
  if (boots.empty()) {
    return;
  }
  const std::string when =
      boots.size() == 1 ? "an earlier boot" : fmt::format("{} earlier boots", boots.size());
  if (is_in_latest) {
    finding.message += fmt::format(" It also happened in {}.", when);
    return;
  }
  finding.message += fmt::format(" This was in {}{}.", when,
                                 finding.is_history ? ", and has not happened in the latest one" : "");
  if (finding.is_history && boots.size() == 1) {
    finding.fix = "Nothing at once. If it comes back: " + finding.fix;
    finding.action = Action::none;
  }
}

}  // namespace

bool is_of_latest_boot(const Finding& finding) {
  return !finding.is_history &&
         (finding.events.empty() || std::ranges::count(finding.events, 0, &LogEvent::boot) > 0);
}

std::vector<Finding> join_findings(std::vector<Finding> findings) {
  // Findings that name more devices go first, so that each can take in all those about one of its devices.
  std::multimap<size_t, Finding*, std::greater<>> widest_first;
  for (Finding& finding : findings) {
    widest_first.emplace(finding.devices.size(), &finding);
  }
  std::map<Code, std::vector<Finding>> by_code;
  for (const auto& [width, finding] : widest_first) {
    std::vector<Finding>& known = by_code[finding->code];
    const auto same =
        std::ranges::find_if(known, [&](const Finding& other) { return are_one_fault(other, *finding); });
    if (same == known.end()) {
      known.push_back(std::move(*finding));
    } else {
      absorb_finding(*same, std::move(*finding));
    }
  }
  std::vector<Finding> joined;
  for (auto& [code, of_code] : by_code) {
    for (Finding& finding : of_code) {
      say_when_it_happened(finding);
      joined.push_back(std::move(finding));
    }
  }
  return joined;
}

}  // namespace topotriage
