#include "analyzer/compare/saved_report.h"

#include <algorithm>
#include <memory>

#include <fmt/ranges.h>

#include "analyzer/compare/json_slices.h"
#include "analyzer/compare/json_value.h"
#include "parsers/rulebook/rulebook.h"

namespace topotriage {
namespace {

using Saved = nlohmann::json;

// Reports have only whole numbers, and the library casts any other to an integer whether it fits or not.
bool has_fraction(const Saved& value) {
  return value.is_structured() ? std::any_of(value.begin(), value.end(), has_fraction)
                               : value.is_number_float();
}

Saved parse_saved(std::string_view text) {
  Saved saved = Saved::parse(text);
  if (has_fraction(saved)) {
    throw Failure(ErrorType::dump_malformed, "the report has a number that is not whole, or far too large");
  }
  return saved;
}

// A report whose members are parsed when they are asked for.
class SavedMembers {
 public:
  explicit SavedMembers(std::string_view text) : members_(json_members(text)) {
    if (at("schema") != report_schema) {
      throw Failure(ErrorType::input_unrecognized, "the report is from a newer release of topotriage");
    }
  }

  bool has(std::string_view key) const { return members_.contains(key); }
  Saved at(std::string_view key) const { return parse_saved(text_at(key)); }
  Saved list_if_any(std::string_view key) const { return has(key) ? at(key) : Saved::array(); }

  std::string_view text_at(std::string_view key) const {
    if (!has(key)) {
      throw Failure(ErrorType::dump_malformed,
                    fmt::format("not a whole JSON report (it has no \"{}\")", key));
    }
    return members_.at(key);
  }

 private:
  JsonMembers members_;
};

Failure malformed_report(const Saved::exception& error) {
  return {ErrorType::dump_malformed, fmt::format("not a whole JSON report ({})", after(error.what(), "] "))};
}

template <typename Value>
Value valid_or_fail(const std::optional<Value>& value, const Saved& text) {
  if (!value) {
    throw Failure(ErrorType::dump_malformed, fmt::format("the report has an unknown value, {}", text.dump()));
  }
  return *value;
}

Address saved_address(const Saved& text) {
  return valid_or_fail(parse_address(text.get<std::string>()), text);
}

std::vector<Address> saved_addresses(const Saved& list) {
  std::vector<Address> addresses;
  for (const Saved& address : list) {
    addresses.push_back(saved_address(address));
  }
  return addresses;
}

Verdict saved_verdict(const Saved& text) {
  return valid_or_fail(parse_verdict(text.get<std::string>()), text);
}

Severity saved_severity(const Saved& text) {
  return valid_or_fail(parse_term<Severity>(text.get<std::string>()), text);
}

std::optional<std::string> saved_name(const Saved& text) {
  return text.is_null() ? std::nullopt : std::optional(text.get<std::string>());
}

// The first release saved no actions, and a later one may know others.
Action saved_action(const Saved& finding) {
  const Rule* rule = builtin_rulebook().find_code(finding.at("code").get<std::string>());
  return parse_term<Action>(finding.value("action", ""))
      .value_or(rule == nullptr ? Action::collect_more : rule->action);
}

std::vector<InputError> saved_errors(const Saved& list) {
  std::vector<InputError> errors;
  for (const Saved& error : list) {
    // A type that a later release has added still counts as trouble.
    const ErrorType type =
        parse_error_type(error.at("type").get<std::string>()).value_or(ErrorType::input_unrecognized);
    errors.push_back({type, error.at("source"), error.at("message")});
  }
  return errors;
}

SnapshotDevice saved_device(const Saved& device) {
  return {saved_address(device.at("address")),
          device.at("kind"),
          device.at("name"),
          device.at("root"),
          device.at("path"),
          device.at("fields").get<Fields>()};
}

FindingWords saved_words(const Saved& finding) {
  FindingWords words{.message = finding.at("message"),
                     .fix = finding.at("fix"),
                     .commands = finding.at("commands").get<std::vector<std::string>>()};
  // The saved fix ends in the commands.
  const std::string tail = fmt::format("\n{}", fmt::join(words.commands, "\n"));
  if (words.fix.ends_with(tail)) {
    words.fix.resize(words.fix.size() - tail.size());
  }
  words.boot_argument = saved_name(finding.value("boot_argument", Saved())).value_or("");
  for (const Saved& item : finding.at("evidence")) {
    const Saved& line = item.at("line");
    words.evidence.push_back({item.at("source"),
                              line.is_null() ? std::nullopt : std::optional(line.get<uint64_t>()),
                              item.at("text")});
  }
  return words;
}

SnapshotFinding saved_finding(const Saved& finding) {
  return {.code = finding.at("code"),
          .severity = saved_severity(finding.at("severity")),
          .devices = saved_addresses(finding.at("devices")),
          .is_root_cause = finding.at("caused_by").is_null(),
          .action = saved_action(finding),
          .words = saved_words(finding)};
}

void add_saved_slots(const SavedMembers& report, Snapshot& snapshot) {
  if (snapshot.verdict < Verdict::warning) {
    return;
  }
  for (const Saved& device : report.at("devices")) {
    if (const std::optional<std::string> slot = saved_name(device.at("slot"))) {
      snapshot.slots[saved_address(device.at("address"))] = *slot;
    }
  }
}

Coverage saved_coverage(const SavedMembers& report) {
  Coverage coverage;
  for (const Saved& check : report.at("checks")) {
    coverage.add_check({.code = Code(check.at("code").get_ref<const std::string&>()),
                        .passed = check.at("passed"),
                        .failed = check.at("failed"),
                        .skipped = check.at("skipped"),
                        .ignored = check.at("ignored")});
  }
  for (const Saved& source : report.at("sources")) {
    coverage.formats.merge(source.at("formats").get<std::set<std::string>>());
  }
  return coverage;
}

// The machine that the report's own fields describe, without findings.
Snapshot described_machine(const SavedMembers& report) {
  const Saved flat = report.at("snapshot");
  Snapshot snapshot{.host = saved_name(report.at("host")),
                    .fields = flat.at("fields").get<Fields>(),
                    .shows_all_devices = flat.at("shows_all_devices"),
                    .shows_all_gpus = flat.at("shows_all_gpus"),
                    .verdict = saved_verdict(report.at("verdict")),
                    .errors = saved_errors(report.at("errors"))};
  for (const Saved& device : flat.at("devices")) {
    snapshot.devices.push_back(saved_device(device));
  }
  add_saved_slots(report, snapshot);
  return snapshot;
}

// The checks of such a report are summed over its hosts, and so settle nothing for one of them.
std::vector<Snapshot> several_saved_hosts(const SavedMembers& report, const Saved& hosts) {
  const Snapshot described = described_machine(report);
  std::map<std::optional<std::string>, Snapshot> by_name;
  for (const Saved& host : hosts) {
    const std::optional<std::string> name = saved_name(host.at("name"));
    Snapshot& snapshot = by_name[name] =
        name == described.host ? described : Snapshot{.host = name, .errors = described.errors};
    snapshot.verdict = saved_verdict(host.at("verdict"));
  }
  for (const Saved& finding : report.at("findings")) {
    const std::optional<std::string> name = saved_name(finding.at("host"));
    Snapshot& snapshot = by_name.try_emplace(name, Snapshot{.host = name}).first->second;
    snapshot.findings.push_back(saved_finding(finding));
    snapshot.verdict = worsened(snapshot.verdict, snapshot.findings.back().severity);
  }
  std::vector<Snapshot> snapshots;
  snapshots.reserve(by_name.size());
  for (auto& [name, snapshot] : by_name) {
    snapshots.push_back(std::move(snapshot));
  }
  return snapshots;
}

std::vector<Snapshot> saved_snapshots(const SavedMembers& report) {
  if (report.has("machines") || report.has("changes") || report.has("cases")) {
    throw Failure(ErrorType::input_unrecognized,
                  "it is the JSON of fleet, diff or regress, not the report of one machine");
  }
  if (const Saved hosts = report.list_if_any("hosts"); hosts.size() > 1) {
    return several_saved_hosts(report, hosts);
  }
  std::vector<Snapshot> snapshots;
  Snapshot& snapshot = snapshots.emplace_back(described_machine(report));
  snapshot.coverage = saved_coverage(report);
  for (const Saved& finding : report.at("findings")) {
    snapshot.findings.push_back(saved_finding(finding));
  }
  return snapshots;
}

FleetMachine saved_fleet_machine(const Saved& saved,
                                 const std::vector<std::shared_ptr<const Coverage>>& coverages) {
  FleetMachine machine{.input = saved.at("input"),
                       .host = saved_name(saved.at("host")),
                       .kind = saved.at("kind"),
                       .verdict = saved_verdict(saved.at("verdict")),
                       .errors = saved_errors(saved.at("errors"))};
  machine.was_read = machine.kind != unread_kind;
  if (!saved.contains("findings")) {  // the first release saved only the codes of causes
    for (const Saved& code : saved.at("causes")) {
      machine.findings.push_back({.code = code, .severity = Severity::warning});
    }
    return machine;
  }
  for (const Saved& finding : saved.at("findings")) {
    machine.findings.push_back({.code = finding.at("code"),
                                .severity = saved_severity(finding.at("severity")),
                                .action = saved_action(finding),
                                .is_root_cause = finding.at("root_cause"),
                                .devices = saved_addresses(finding.at("devices"))});
  }
  for (const auto& part : saved.at("serials").items()) {
    machine.parts.push_back({part.key(), part.value()});
  }
  if (const size_t position = saved.at("coverage"); position < coverages.size()) {
    machine.coverage = coverages[position];
  }
  return machine;
}

}  // namespace

std::vector<Snapshot> snapshots_of_report(std::string_view report) {
  try {
    return saved_snapshots(SavedMembers(report));
  } catch (const Saved::exception& error) {
    throw malformed_report(error);
  }
}

std::optional<std::vector<FleetMachine>> machines_of_fleet_report(std::string_view report) {
  using Names = std::set<std::string>;
  try {
    const SavedMembers members(report);
    if (!members.has("machines")) {
      return std::nullopt;
    }
    std::vector<std::shared_ptr<const Coverage>> coverages;
    for (const Saved& saved : members.list_if_any("coverage")) {
      coverages.push_back(std::make_shared<Coverage>(Coverage{saved.at("formats").get<Names>(),
                                                              saved.at("settled").get<Names>(),
                                                              saved.at("not_checked").get<Names>()}));
    }
    std::vector<FleetMachine> machines;
    for (const std::string_view machine : json_items(members.text_at("machines"))) {
      machines.push_back(saved_fleet_machine(parse_saved(machine), coverages));
    }
    return machines;
  } catch (const Saved::exception& error) {
    throw malformed_report(error);
  }
}

}  // namespace topotriage
