#include "analyzer/report/fleet_json.h"

#include <map>
#include <vector>

#include <fmt/ranges.h>

#include "analyzer/compare/json_value.h"

namespace topotriage {
namespace {

// Prints an object as json_text() would, but holds only one item of a list at a time.
class JsonObjectStream {
 public:
  explicit JsonObjectStream(const std::function<void(std::string_view)>& write) : write_(write) {}

  void member(std::string_view key, const Json& value) {
    open_member(key);
    append(value, "  ");
  }

  template <typename Range, typename Convert>
  void list(std::string_view key, const Range& items, Convert convert) {
    open_member(key);
    std::string_view opening = "[\n    ";
    for (const auto& item : items) {
      pending_ += opening;
      append(convert(item), "    ");
      opening = ",\n    ";
    }
    pending_ += items.empty() ? "[]" : "\n  ]";
  }

  void close() { write_(pending_ + "\n}\n"); }

 private:
  void open_member(std::string_view key) {
    pending_ += fmt::format("{}\n  \"{}\": ", has_member_ ? ',' : '{', key);
    has_member_ = true;
  }

  void append(const Json& value, std::string_view indent) {
    constexpr size_t part_size = 1 << 16;
    const std::string text = json_text(value);
    pending_ += fmt::format("{}", fmt::join(split(trim_right(text), '\n'), fmt::format("\n{}", indent)));
    if (pending_.size() >= part_size) {
      write_(pending_);
      pending_.clear();
    }
  }

  const std::function<void(std::string_view)>& write_;
  std::string pending_;
  bool has_member_ = false;
};

Json fleet_finding_json(const FleetFinding& finding) {
  return {{"code", finding.code},
          {"severity", to_string(finding.severity)},
          {"action", to_string(finding.action)},
          {"root_cause", finding.is_root_cause},
          {"devices", finding.devices}};
}

Json fleet_machine_json(const FleetMachine& machine, size_t coverage) {
  Json serials = Json::object();
  for (const FleetPart& part : machine.parts) {
    serials[part.subject] = part.serial;
  }
  return {{"input", machine.input},
          {"host", or_null(machine.host)},
          {"verdict", to_string(machine.verdict)},
          {"action", to_string(machine.action())},
          {"kind", machine.kind},
          {"causes", machine.causes()},
          {"errors", machine.errors},
          {"findings", json_list(machine.findings, fleet_finding_json)},
          {"serials", std::move(serials)},
          {"coverage", coverage}};
}

Json coverage_json(const Coverage* coverage) {
  return {{"formats", coverage->formats},
          {"settled", coverage->settled_codes},
          {"not_checked", coverage->unchecked_codes}};
}

Json outlier_json(const Outlier& outlier, const FleetMachine& machine) {
  return {{"input", machine.input},
          {"subject", outlier.device ? to_string(*outlier.device) : "host"},
          {"name", outlier.name},
          {"field", outlier.field},
          {"value", field_value_json(outlier.field, outlier.value)},
          {"usual", field_value_json(outlier.field, outlier.usual)},
          {"usual_count", outlier.usual_count},
          {"known_count", outlier.known_count}};
}

Json departure_json(const Departure& departure, Json inputs) {
  return {{"subject", departure.device ? to_string(*departure.device) : "host"},
          {"name", departure.name},
          {"field", departure.field},
          {"value", field_value_json(departure.field, departure.value)},
          {"expected", field_value_json(departure.field, departure.expected)},
          {"inputs", std::move(inputs)}};
}

Json history_json(const FleetHistory& history) {
  const auto causes = [](const std::vector<HostCause>& list) {
    return json_list(list,
                     [](const HostCause& cause) { return Json{{"host", cause.host}, {"code", cause.code}}; });
  };
  const auto moved_json = [](const MovedPart& part) {
    return Json{{"serial", part.serial},
                {"from", part.from},
                {"to", part.to},
                {"subject", part.subject},
                {"codes_before", part.codes_before},
                {"codes_now", part.codes_now}};
  };
  return {{"new", causes(history.fresh)},
          {"fixed", causes(history.fixed)},
          {"lasting", causes(history.lasting)},
          {"returned", causes(history.returned)},
          {"unconfirmed", causes(history.unconfirmed)},
          {"moved", json_list(history.moved, moved_json)}};
}

}  // namespace

void write_fleet_json(const Fleet& fleet, const std::function<void(std::string_view)>& write) {
  const auto inputs = [&](const std::vector<size_t>& machines) {
    Json list = Json::array();
    for (const size_t machine : machines) {
      if (list.empty() || list.back() != fleet.machines[machine].input) {  // one input may show several hosts
        list.push_back(fleet.machines[machine].input);
      }
    }
    return list;
  };
  std::vector<const Coverage*> coverages;
  std::map<const Coverage*, size_t> coverage_positions;

  JsonObjectStream report(write);
  report.member("schema", report_schema);
  report.list("machines", fleet.machines, [&](const FleetMachine& machine) {
    const auto [entry, is_new] = coverage_positions.try_emplace(machine.coverage.get(), coverages.size());
    if (is_new) {
      coverages.push_back(entry->first);
    }
    return fleet_machine_json(machine, entry->second);
  });
  report.list("causes", fleet.causes, [&](const FleetCause& cause) {
    return Json{{"code", cause.code}, {"inputs", inputs(cause.machines)}};
  });
  report.list("outliers", fleet.outliers,
              [&](const Outlier& outlier) { return outlier_json(outlier, fleet.machines[outlier.machine]); });
  report.list("cliques", fleet.cliques, [&](const FleetClique& clique) {
    return Json{{"cluster_uuid", clique.cluster_uuid},
                {"clique_id", field_value_json("clique", clique.clique)},
                {"inputs", inputs(clique.machines)}};
  });
  report.list("departures", fleet.departures,
              [&](const auto& entry) { return departure_json(entry.first, inputs(entry.second)); });
  if (fleet.history) {
    report.member("history", history_json(*fleet.history));
  }
  report.list("coverage", coverages, coverage_json);
  report.close();
}

std::string fleet_json(const Fleet& fleet) {
  std::string text;
  write_fleet_json(fleet, [&](std::string_view part) { text += part; });
  return text;
}

}  // namespace topotriage
