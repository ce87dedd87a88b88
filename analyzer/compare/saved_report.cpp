#include "analyzer/compare/saved_report.h"

#include "analyzer/compare/json_value.h"

namespace topotriage {
namespace {

template <typename Value>
Value valid_or_fail(const std::optional<Value>& value, const nlohmann::json& text) {
  if (!value) {
    throw Failure(ErrorType::dump_malformed, fmt::format("the report has an unknown value, {}", text.dump()));
  }
  return *value;
}

Address saved_address(const nlohmann::json& text) {
  return valid_or_fail(parse_address(text.get<std::string>()), text);
}

SnapshotDevice saved_device(const nlohmann::json& device) {
  return {saved_address(device.at("address")),
          device.at("kind"),
          device.at("name"),
          device.at("root"),
          device.at("path"),
          device.at("fields").get<Fields>()};
}

SnapshotFinding saved_finding(const nlohmann::json& saved) {
  const nlohmann::json& severity = saved.at("severity");
  SnapshotFinding finding{
      .code = saved.at("code"),
      .severity = valid_or_fail(parse_term<Severity>(severity.get<std::string>()), severity),
      .is_root_cause = saved.at("caused_by").is_null()};
  for (const nlohmann::json& device : saved.at("devices")) {
    finding.devices.push_back(saved_address(device));
  }
  return finding;
}

Snapshot saved_snapshot(const nlohmann::json& report) {
  if (report.at("schema") != report_schema) {
    throw Failure(ErrorType::input_unrecognized, "the report is from a newer release of topotriage");
  }
  if (report.contains("machines") || report.contains("changes") || report.contains("cases")) {
    throw Failure(ErrorType::input_unrecognized,
                  "it is the JSON of fleet, diff or regress, not the report of one machine");
  }
  const nlohmann::json& flat = report.at("snapshot");
  const nlohmann::json& verdict = report.at("verdict");
  Snapshot snapshot{.fields = flat.at("fields").get<Fields>(),
                    .shows_all_devices = flat.at("shows_all_devices"),
                    .shows_all_gpus = flat.at("shows_all_gpus"),
                    .verdict = valid_or_fail(parse_verdict(verdict.get<std::string>()), verdict)};
  if (!report.at("host").is_null()) {
    snapshot.host = report.at("host").get<std::string>();
  }
  for (const nlohmann::json& device : flat.at("devices")) {
    snapshot.devices.push_back(saved_device(device));
  }
  for (const nlohmann::json& finding : report.at("findings")) {
    snapshot.findings.push_back(saved_finding(finding));
  }
  for (const nlohmann::json& check : report.at("checks")) {
    if (check.at("skipped") == 0 && check.at("ignored") == 0) {
      snapshot.settled_codes.insert(check.at("code").get<std::string>());
    }
  }
  for (const nlohmann::json& error : report.at("errors")) {
    // A type that a later release has added still counts as trouble.
    const ErrorType type =
        parse_error_type(error.at("type").get<std::string>()).value_or(ErrorType::input_unrecognized);
    snapshot.errors.push_back({type, error.at("source"), error.at("message")});
  }
  return snapshot;
}

}  // namespace

Snapshot snapshot_of_report(std::string_view report) {
  try {
    return saved_snapshot(parse_json<nlohmann::json>(report));
  } catch (const nlohmann::json::exception& error) {
    throw Failure(ErrorType::dump_malformed, fmt::format("not a whole JSON report ({})", error.what()));
  }
}

}  // namespace topotriage
