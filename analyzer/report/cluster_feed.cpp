#include "analyzer/report/cluster_feed.h"

#include <algorithm>
#include <map>
#include <string_view>
#include <tuple>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analyzer/report/escape.h"
#include "parsers/facts/hostlist.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

// node-problem-detector cuts a message here. The newline counts.
constexpr size_t longest_feed_line = 79;

// Scripts pass these lines to a shell, so a name keeps only what is safe there and stays one word.
std::string feed_word(std::string_view text) {
  std::string word(text);
  std::ranges::replace_if(
      word, [](char c) { return !is_letter(c) && !is_digit(c) && !contains("-_.:", {&c, 1}); }, '_');
  if (word.starts_with('-')) {
    word.front() = '_';
  }
  return word;
}

// The code is cut, if anything is: a site's may be of any length.
std::string feed_reason(const FleetFinding& finding, const std::string& subject) {
  const std::string rest =
      fmt::format("{}{} {}", subject.empty() ? "" : " ", subject, to_string(finding.action));
  return feed_word(finding.code).substr(0, longest_feed_line - rest.size()) + rest;
}

std::string feed_device(const FleetFinding& finding) {
  return finding.devices.empty() ? "" : to_string(finding.devices.front());
}

std::string machine_reason(const FleetMachine& machine) {
  const auto first = std::ranges::find_if(machine.findings, &FleetFinding::is_alarm);
  return first == machine.findings.end() ? std::string(to_string(machine.verdict))
                                         : feed_reason(*first, feed_device(*first));
}

std::string label_value(std::string_view text) {
  std::string escaped;
  for (const char c : printable(text)) {
    escaped += c == '\\' || c == '"' ? std::string{'\\', c} : std::string{c};
  }
  return escaped;
}

// A series that comes twice makes node_exporter drop the whole file, so equal labels make one.
class Gauge {
 public:
  Gauge(std::string_view name, std::string_view help, std::vector<std::string_view> labels)
      : name_(name), help_(help), labels_(std::move(labels)) {}

  void set(const std::vector<std::string_view>& values, size_t number = 1) {
    std::vector<std::string> pairs;
    pairs.reserve(labels_.size());
    for (size_t i = 0; i < labels_.size(); ++i) {
      pairs.push_back(fmt::format("{}=\"{}\"", labels_[i], label_value(values.at(i))));
    }
    size_t& sample = samples_[fmt::format("{}", fmt::join(pairs, ","))];
    sample = std::max(sample, number);
  }

  std::string text() const {
    std::string lines = fmt::format("# HELP {0} {1}\n# TYPE {0} gauge\n", name_, help_);
    for (const auto& [labels, number] : samples_) {
      lines += fmt::format("{}{{{}}} {}\n", name_, labels, number);
    }
    return lines;
  }

 private:
  std::string_view name_;
  std::string_view help_;
  std::vector<std::string_view> labels_;
  std::map<std::string, size_t> samples_;
};

std::string machine_gauges(const std::vector<FleetMachine>& machines) {
  Gauge verdicts("topotriage_verdict", "1 for the verdict of a host: clean, inconclusive, warning or fault.",
                 {"host", "verdict"});
  Gauge findings("topotriage_finding", "1 for each finding of a host, with the device to blame.",
                 {"host", "code", "severity", "device", "action"});
  Gauge errors("topotriage_input_error", "1 for each kind of problem with the input of a host.",
               {"host", "type"});
  std::map<std::string, Verdict> worst;
  for (const FleetMachine& machine : machines) {
    const std::string host = machine.input.empty() ? machine.host.value_or("") : machine.node_name();
    worst[host] = std::max(worst[host], machine.verdict);
    for (const FleetFinding& finding : machine.findings) {
      findings.set(
          {host, finding.code, to_string(finding.severity), feed_device(finding), to_string(finding.action)});
    }
    for (const InputError& error : machine.errors) {
      errors.set({host, to_string(error.type)});
    }
  }
  for (const auto& [host, verdict] : worst) {
    verdicts.set({host, to_string(verdict)});
  }
  return verdicts.text() + findings.text() + errors.text();
}

}  // namespace

std::string line_report(const Diagnosis& diagnosis) {
  const auto first = std::ranges::find_if(
      diagnosis.findings, [](const Finding& finding) { return finding.severity != Severity::info; });
  if (first == diagnosis.findings.end()) {
    return fmt::format("{}\n", to_string(diagnosis.verdict));
  }
  const SnapshotFinding flat = snapshot_of(*first);
  const FleetFinding finding{.code = flat.code, .action = flat.action, .devices = flat.devices};
  return feed_reason(finding, feed_device(finding)) + "\n";
}

std::string fleet_line(const Fleet& fleet) {
  constexpr size_t longest_hostlist = 30;
  const FleetFinding* gravest = nullptr;
  Verdict worst = Verdict::clean;
  for (const FleetMachine& machine : fleet.machines) {
    worst = std::max(worst, machine.verdict);
    for (const FleetFinding& finding : machine.findings) {
      if (finding.is_cause() && (gravest == nullptr || std::tie(finding.severity, finding.action) >
                                                           std::tie(gravest->severity, gravest->action))) {
        gravest = &finding;
      }
    }
  }
  if (gravest == nullptr) {
    return fmt::format("{}\n", to_string(worst));
  }
  std::vector<std::string> hosts;
  for (const FleetMachine& machine : fleet.machines) {
    const auto is_alike = [&](const FleetFinding& finding) {
      return finding.is_cause() && finding.code == gravest->code && finding.action == gravest->action;
    };
    if (std::ranges::any_of(machine.findings, is_alike)) {
      hosts.push_back(feed_word(machine.node_name()));
    }
  }
  const std::string hostlist = compress_hostlist(hosts);
  return feed_reason(*gravest,
                     hostlist.size() <= longest_hostlist ? hostlist : count_of(hosts.size(), "node")) +
         "\n";
}

std::string fleet_line_each(const Fleet& fleet) {
  std::string lines;
  for (const FleetMachine& machine : fleet.machines) {
    lines += fmt::format("{} {}\n", feed_word(machine.node_name()), machine_reason(machine));
  }
  return lines;
}

std::string prometheus_report(const Diagnosis& diagnosis) {
  std::vector<FleetMachine> machines;
  for (const Snapshot& snapshot : snapshots_of(diagnosis)) {
    machines.push_back(fleet_machine_of("", snapshot, /*keeps_details=*/false));
  }
  return machine_gauges(machines);
}

std::string fleet_prometheus(const Fleet& fleet) {
  Gauge outliers("topotriage_outliers", "The settings of a host that most of its kind do not share.",
                 {"host"});
  std::map<size_t, size_t> counts;
  for (const Outlier& outlier : fleet.outliers) {
    ++counts[outlier.machine];
  }
  for (const auto& [machine, count] : counts) {
    outliers.set({fleet.machines[machine].node_name()}, count);
  }
  return machine_gauges(fleet.machines) + outliers.text();
}

}  // namespace topotriage
