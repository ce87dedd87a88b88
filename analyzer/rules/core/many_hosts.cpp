#include "analyzer/rules/core/many_hosts.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <map>
#include <tuple>
#include <utility>

#include "parsers/facts/hostlist.h"

namespace topotriage {
namespace {

// A root cause on one host, with all that followed from it.
struct HostIncident {
  const Diagnosis* host = nullptr;
  std::vector<size_t> positions;  // in its host's findings, the root first
  Severity worst = Severity::info;

  const Finding& root() const { return host->findings[positions.front()]; }
};

std::vector<HostIncident> incidents_of_hosts(const std::vector<Diagnosis>& hosts) {
  std::vector<HostIncident> incidents;
  for (const Diagnosis& host : hosts) {
    std::vector<size_t> incident_of;
    for (const Finding& finding : host.findings) {
      const size_t position = incident_of.size();
      incident_of.push_back(finding.caused_by ? incident_of[*finding.caused_by] : incidents.size());
      HostIncident& incident = finding.caused_by ? incidents[incident_of.back()] : incidents.emplace_back();
      incident.host = &host;
      incident.positions.push_back(position);
      incident.worst = std::max(incident.worst, finding.severity);
    }
  }
  return incidents;
}

// The graver first, and of equals the one that began first.
void sort_host_incidents(std::vector<HostIncident>& incidents) {
  const auto dated = std::ranges::find_if(
      incidents, [](const HostIncident& incident) { return incident.root().first_seen.local.has_value(); });
  const Moment reference = dated == incidents.end() ? Moment{} : dated->root().first_seen;
  std::ranges::stable_sort(incidents, {}, [&](const HostIncident& incident) {
    const Finding& root = incident.root();
    return std::tuple(
        -static_cast<int>(incident.worst), root.is_history, root.gravity,
        wall_seconds_between(reference, root.first_seen).value_or(std::numeric_limits<double>::max()));
  });
}

std::vector<Finding> findings_of_hosts(const std::vector<Diagnosis>& hosts) {
  std::vector<HostIncident> incidents = incidents_of_hosts(hosts);
  sort_host_incidents(incidents);
  std::vector<Finding> findings;
  for (const HostIncident& incident : incidents) {
    std::map<size_t, size_t> new_positions;
    for (const size_t position : incident.positions) {
      new_positions[position] = findings.size();
      Finding& finding = findings.emplace_back(incident.host->findings[position]);
      if (finding.caused_by) {
        finding.caused_by = new_positions.at(*finding.caused_by);
      }
    }
  }
  return findings;
}

template <typename Item, typename Key = std::identity>
void add_missing_items(std::vector<Item>& items, const std::vector<Item>& more, Key key = {}) {
  for (const Item& item : more) {
    if (std::ranges::find(items, std::invoke(key, item), key) == items.end()) {
      items.push_back(item);
    }
  }
}

std::vector<CheckTally> checks_of_hosts(const std::vector<Diagnosis>& hosts) {
  std::map<Code, CheckTally> totals;
  for (const Diagnosis& host : hosts) {
    for (const CheckTally& tally : host.checks) {
      CheckTally& total = totals[tally.code];
      total.code = tally.code;
      total.passed += tally.passed;
      total.failed += tally.failed;
      total.skipped += tally.skipped;
      total.ignored += tally.ignored;
      add_missing_items(total.reasons, tally.reasons, &Missing::what);
    }
  }
  std::vector<CheckTally> checks;
  checks.reserve(totals.size());
  for (auto& [code, total] : totals) {
    checks.push_back(std::move(total));
  }
  return checks;
}

std::vector<std::string> harmless_notes_of_hosts(const std::vector<Diagnosis>& hosts) {
  std::map<std::string, std::vector<std::string>> names_by_note;
  for (const Diagnosis& host : hosts) {
    for (const std::string& note : host.harmless) {
      names_by_note[note].push_back(host.machine.host.name.value_or("unnamed host"));
    }
  }
  std::vector<std::string> notes;
  notes.reserve(names_by_note.size());
  for (const auto& [note, names] : names_by_note) {
    notes.push_back(fmt::format("{}: {}", compress_hostlist(names), note));
  }
  return notes;
}

}  // namespace

Diagnosis join_hosts(std::vector<Diagnosis> hosts, std::vector<Source> sources,
                     std::vector<InputError> errors) {
  Diagnosis all{.findings = findings_of_hosts(hosts), .checks = checks_of_hosts(hosts)};
  for (const Diagnosis& host : hosts) {
    all.verdict = &host == &hosts.front() ? host.verdict : std::max(all.verdict, host.verdict);
    all.ignored.insert(all.ignored.end(), host.ignored.begin(), host.ignored.end());
    add_missing_items(all.unchecked, host.unchecked);
    errors.insert(errors.end(), host.machine.errors.begin(), host.machine.errors.end());
  }
  all.harmless = harmless_notes_of_hosts(hosts);
  all.hosts = std::move(hosts);

  // What to ask for next is asked of the host to look at first.
  const Diagnosis& first = all.findings.empty()
                               ? *std::ranges::max_element(all.hosts, {}, &Diagnosis::verdict)
                               : all.host_of(all.findings.front());
  all.requests = first.requests;
  all.requests_without_collector = first.requests_without_collector;
  all.labels = first.labels;
  all.machine = first.machine;

  std::ranges::stable_sort(sources, {}, &Source::name);
  std::ranges::sort(errors);
  errors.erase(std::ranges::unique(errors).begin(), errors.end());
  all.machine.sources = std::move(sources);
  all.machine.errors = std::move(errors);
  if (!all.machine.errors.empty()) {
    all.verdict = std::max(all.verdict, Verdict::inconclusive);
  }
  return all;
}

}  // namespace topotriage
