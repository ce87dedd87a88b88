#include "analyzer/rules/core/join_findings.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "analyzer/rules/core/finding_builder.h"
#include "analyzer/rules/core/sentences.h"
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

std::string_view first_source_of(const Finding& finding) {
  return finding.evidence.empty() ? std::string_view() : finding.evidence.front().source;
}

// The timeline has already merged what logs say, so two findings from logs are two incidents. With no device
// to go by, so are two findings that one source gives in the same way.
bool may_be_one_fault(const Finding& one, const Finding& other) {
  const bool are_other_parts = !one.part.empty() && !other.part.empty() && one.part != other.part;
  if (are_other_parts || (!one.events.empty() && !other.events.empty())) {
    return false;
  }
  return !other.devices.empty() || one.events.empty() != other.events.empty() ||
         first_source_of(one) != first_source_of(other);
}

// The present before the past, the graver before the milder, and a log's account before a bare state.
bool should_lead(const Finding& one, const Finding& other) {
  return std::tuple(is_of_latest_boot(one), one.severity, !one.events.empty()) >
         std::tuple(is_of_latest_boot(other), other.severity, !other.events.empty());
}

// `lead` names every device that `other` does.
void absorb_finding(Finding& lead, Finding other) {
  constexpr size_t longest_message = 400;
  const bool is_other_leading = should_lead(other, lead);
  if (is_other_leading) {
    std::swap(lead, other);
  }
  FindingBuilder(lead).cite(other.evidence);
  if (lead.reason.empty()) {
    lead.reason = other.reason;
  }
  if (is_of_latest_boot(lead) && !is_of_latest_boot(other)) {
    lead.message = with_new_sentences(lead.message, "It also happened in an earlier boot.");
    return;
  }
  if (lead.message.size() < longest_message) {
    lead.message = with_new_sentences(lead.message, other.message);
  }
  if (is_other_leading) {
    FindingBuilder(lead).affect(other.devices);
  }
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

// The findings of one code. Each that is added names no more devices than those before it.
class JoinedFindings {
 public:
  void add(Finding finding) {
    const size_t position = find_same_fault(finding).value_or(findings.size());
    if (position == findings.size()) {
      findings.push_back(std::move(finding));
    } else if (should_lead(finding, findings[position])) {
      // The new lead may name fewer devices.
      for (const Address device : findings[position].devices) {
        positions_[device].erase(position);
      }
      absorb_finding(findings[position], std::move(finding));
    } else {
      absorb_finding(findings[position], std::move(finding));
      return;
    }
    for (const Address device : findings[position].devices) {
      positions_[device].insert(position);
    }
  }

  std::vector<Finding> findings;

 private:
  std::optional<size_t> find_same_fault(const Finding& finding) {
    if (finding.devices.empty()) {
      const auto same = std::ranges::find_if(
          findings, [&](const Finding& known) { return may_be_one_fault(known, finding); });
      return same == findings.end() ? std::nullopt : std::optional<size_t>(same - findings.begin());
    }
    for (const size_t position : positions_[finding.devices.front()]) {
      const auto is_named = [&](Address device) { return positions_[device].contains(position); };
      if (may_be_one_fault(findings[position], finding) && std::ranges::all_of(finding.devices, is_named)) {
        return position;
      }
    }
    return std::nullopt;
  }

  std::map<Address, std::set<size_t>> positions_;
};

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
    finding.message = with_new_sentences(finding.message, fmt::format("It also happened in {}.", when));
    return;
  }
  finding.message += fmt::format(" This was in {}{}.", when,
                                 finding.is_history ? ", and has not happened in the latest one" : "");
  if (finding.is_history && boots.size() == 1) {
    if (!finding.fix.starts_with("Nothing")) {
      finding.fix = "Nothing at once. If it comes back: " + finding.fix;
    }
    finding.action = Action::none;
  }
}

}  // namespace

bool is_of_latest_boot(const Finding& finding) {
  return !finding.is_history &&
         (finding.events.empty() ||
          std::ranges::find(finding.events, 0, &LogEvent::boot) != finding.events.end());
}

std::vector<Finding> join_findings(std::vector<Finding> findings) {
  // Findings that name more devices go first, so that each can take in all those about one of its devices.
  std::multimap<size_t, Finding*, std::greater<>> widest_first;
  for (Finding& finding : findings) {
    widest_first.emplace(finding.devices.size(), &finding);
  }
  std::map<Code, JoinedFindings> by_code;
  for (const auto& [width, finding] : widest_first) {
    by_code[finding->code].add(std::move(*finding));
  }
  std::vector<Finding> joined;
  for (auto& [code, of_code] : by_code) {
    for (Finding& finding : of_code.findings) {
      say_when_it_happened(finding);
      joined.push_back(std::move(finding));
    }
  }
  return joined;
}

}  // namespace topotriage
