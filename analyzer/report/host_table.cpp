#include "analyzer/report/host_table.h"

#include <functional>
#include <map>
#include <tuple>

#include <fmt/ranges.h>

#include "analyzer/report/job_report.h"
#include "analyzer/report/phrases.h"
#include "analyzer/report/summary.h"
#include "parsers/facts/hostlist.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

std::string zone_phrase(const Moment& when) {
  if (!when.offset) {
    return "";
  }
  const auto minutes = std::chrono::abs(*when.offset).count();
  return minutes == 0 ? " UTC"
                      : fmt::format(" {}{:02}:{:02}", when.offset->count() < 0 ? '-' : '+', minutes / 60,
                                    minutes % 60);
}

}  // namespace

std::string host_phrase(const HostName& host) {
  return host.empty() ? "unnamed host" : host;
}

std::string title_phrase(const Diagnosis& diagnosis, const std::string& nameless) {
  if (diagnosis.job) {
    return job_title(*diagnosis.job);
  }
  return diagnosis.hosts.empty() ? diagnosis.machine.host.name.value_or(nameless)
                                 : count_of(diagnosis.hosts.size(), "host");
}

std::string subtitle_phrase(const Diagnosis& diagnosis) {
  if (diagnosis.job) {
    return job_subtitle(*diagnosis.job);
  }
  if (diagnosis.hosts.empty()) {
    return machine_phrase(diagnosis.machine);
  }
  std::map<Verdict, size_t, std::greater<>> counts;
  for (const Diagnosis& host : diagnosis.hosts) {
    ++counts[host.verdict];
  }
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [verdict, count] : counts) {
    parts.push_back(
        fmt::format("{} {}{}", count, verdict >= Verdict::warning ? "with a " : "", to_string(verdict)));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::vector<std::string> blamed_phrases(const Diagnosis& diagnosis, const Finding& finding) {
  std::vector<std::string> phrases = blamed_part_phrases(diagnosis.host_of(finding).machine, finding);
  if (diagnosis.job ? !finding.host.empty() : !diagnosis.hosts.empty()) {
    phrases.insert(phrases.begin(), host_phrase(finding.host));
  }
  return phrases;
}

std::string when_phrase(const Finding& finding) {
  if (!finding.first_seen.local) {
    return "";
  }
  const std::string zone = zone_phrase(finding.first_seen);
  const std::string first = moment_phrase(finding.first_seen);
  std::string last = moment_phrase(finding.last_seen);
  if (first == last || !finding.last_seen.local) {
    return first + zone;
  }
  if (const size_t date_size = first.rfind(' ') + 1; last.starts_with(first.substr(0, date_size))) {
    last.erase(0, date_size);
  }
  const std::string last_zone = zone_phrase(finding.last_seen);
  return fmt::format("{}{} to {}{}", first, zone == last_zone ? "" : zone, last, last_zone);
}

std::string window_phrase(const TimeWindow& window) {
  std::vector<std::string> sides;
  if (window.since) {
    sides.push_back("before " + moment_phrase(*window.since) + zone_phrase(*window.since));
  }
  if (window.until) {
    sides.push_back("after " + moment_phrase(*window.until) + zone_phrase(*window.until));
  }
  return sides.empty() ? ""
                       : fmt::format("{} dated {}", count_of(window.lines_left_out, "log line"),
                                     fmt::join(sides, " or "));
}

ShownFindings findings_to_show(const Diagnosis& diagnosis) {
  constexpr size_t most_of_one_code = 5;
  ShownFindings shown;
  std::map<Code, size_t> counts;
  for (size_t position = 0; position < diagnosis.findings.size(); ++position) {
    const Finding& finding = diagnosis.findings[position];
    if (finding.caused_by) {
      continue;
    }
    if (diagnosis.hosts.empty() || ++counts[finding.code] <= most_of_one_code) {
      shown.positions.push_back(position);
    } else {
      ++shown.left_out[finding.code];
    }
  }
  return shown;
}

Table host_table(const Diagnosis& diagnosis) {
  if (diagnosis.hosts.empty()) {
    return {};
  }
  std::map<std::tuple<Verdict, Action, Code>, std::vector<std::string>, std::greater<>> alike;
  for (const Diagnosis& host : diagnosis.hosts) {
    const Code code = host.verdict >= Verdict::warning ? host.findings.front().code : Code();
    alike[{host.verdict, host.action(), code}].push_back(host_phrase(host.machine.host.name.value_or("")));
  }
  Table table = {{"Verdict", "Action", "First finding", "Hosts"}};
  for (const auto& [result, names] : alike) {
    const auto& [verdict, action, code] = result;
    table.push_back({std::string(to_string(verdict)), std::string(to_string(action)), std::string(code.name),
                     compress_hostlist(names)});
  }
  return table;
}

}  // namespace topotriage
