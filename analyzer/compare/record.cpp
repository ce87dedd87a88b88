#include "analyzer/compare/record.h"

#include <algorithm>
#include <iterator>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analyzer/compare/json_value.h"
#include "parsers/facts/input_error.h"

namespace topotriage {
namespace {

constexpr int record_version = 1;
constexpr const char* record_version_key = "topotriage_record";

Json pick_keys(const Json& object, std::initializer_list<const char*> keys) {
  Json picked = Json::object();
  for (const char* key : keys) {
    picked[key] = object.at(key);
  }
  return picked;
}

Json recorded_boards(const Json& report) {
  Json boards = Json::array();
  for (const Json& board : report.at("nic_boards")) {
    Json nics = Json::array();
    for (const Json& nic : board.at("nics")) {
      nics.push_back(nic.at("pfs"));
    }
    boards.push_back({{"serial", board.at("serial")}, {"nics", nics}});
  }
  return boards;
}

// Sorted, because the ranking of findings and of their devices may improve. Not as JSON values, which
// json 3.10 misorders in C++20.
Json recorded_findings(const Json& report) {
  std::set<std::pair<std::string, std::set<std::string>>> sorted;
  for (const Json& finding : report.at("findings")) {
    sorted.emplace(finding.at("code").get<std::string>(), finding.at("devices").get<std::set<std::string>>());
  }
  Json findings = Json::array();
  for (const auto& [code, devices] : sorted) {
    findings.push_back({{"code", code}, {"devices", devices}});
  }
  return findings;
}

Json make_record(const Json& report) {
  const Json& topology = report.at("topology");
  Json complexes = Json::array();
  for (const Json& complex : topology.at("complexes")) {
    complexes.push_back(pick_keys(complex, {"class", "gpus", "pfs", "dma", "numa_node"}));
  }
  std::set<std::string> errors;
  for (const Json& error : report.at("errors")) {
    errors.insert(error.at("type").get<std::string>());
  }
  if (!topology.at("error").is_null()) {
    errors.insert(topology.at("error").at("type").get<std::string>());
  }
  return {{record_version_key, record_version},
          {"verdict", report.at("verdict")},
          {"class", topology.at("class")},
          {"complexes", complexes},
          {"boards", recorded_boards(report)},
          {"findings", recorded_findings(report)},
          {"errors", errors}};
}

// One item a line, so that a change reads well in a code review.
std::string record_text(const Json& record) {
  std::vector<std::string> entries;
  for (const auto& [key, value] : record.items()) {
    std::vector<std::string> items;
    for (const Json& item : value) {
      items.push_back(item.dump());
    }
    const bool is_list = value.is_array() && !value.empty();
    entries.push_back(
        fmt::format("  \"{}\": {}", key,
                    is_list ? fmt::format("[\n    {}\n  ]", fmt::join(items, ",\n    ")) : value.dump()));
  }
  return fmt::format("{{\n{}\n}}\n", fmt::join(entries, ",\n"));
}

// With sorted keys, in case a tool has reformatted the record.
std::multiset<std::string> items_of(const nlohmann::json& value) {
  std::multiset<std::string> items;
  for (const nlohmann::json& item : value) {
    items.insert(item.dump());
  }
  return items;
}

}  // namespace

std::string record_of_report(std::string_view report) {
  try {
    return record_text(make_record(parse_json<Json>(report)));
  } catch (const Json::exception& error) {
    throw Failure(ErrorType::dump_malformed, fmt::format("not a whole JSON report ({})", error.what()));
  }
}

std::vector<std::string> compare_records(std::string_view expected, std::string_view actual) {
  const auto recorded = parse_json<nlohmann::json>(expected);
  const auto current = parse_json<nlohmann::json>(actual);
  for (const char* key : {record_version_key, "class", "findings", "errors"}) {
    if (!recorded.contains(key)) {
      throw Failure(ErrorType::dump_malformed, fmt::format("not a recorded result: it has no \"{}\"", key));
    }
  }
  if (recorded.at(record_version_key) != record_version) {
    throw Failure(ErrorType::dump_malformed, "recorded by a newer release of topotriage");
  }
  std::vector<std::string> lines;
  for (const auto& entry : recorded.items()) {
    const auto before = items_of(entry.value());
    const auto after = items_of(current.value(entry.key(), nlohmann::json()));
    const auto add_missing = [&](char sign, const auto& these, const auto& from) {
      std::vector<std::string> only;
      std::ranges::set_difference(these, from, std::back_inserter(only));
      for (const std::string& item : only) {
        lines.push_back(fmt::format("{} {}: {}", sign, entry.key(), item));
      }
    };
    add_missing('-', before, after);
    add_missing('+', after, before);
  }
  return lines;
}

}  // namespace topotriage
