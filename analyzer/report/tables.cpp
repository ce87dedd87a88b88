#include "analyzer/report/tables.h"

#include <algorithm>
#include <cstddef>
#include <map>

#include <fmt/ranges.h>

#include "analyzer/report/file_names.h"
#include "analyzer/report/phrases.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

Table with_header(std::vector<std::string> header, Table rows) {
  if (!rows.empty()) {
    rows.insert(rows.begin(), std::move(header));
  }
  return rows;
}

std::string device_list(const Machine& machine, const std::vector<Address>& devices) {
  constexpr size_t most_shown = 2;
  std::vector<std::string> names;
  for (const Address device : devices) {
    const std::string name = machine.name_of(device);
    names.push_back(std::ranges::any_of(name, is_digit) ? fmt::format("{} {}", device, name)
                                                        : to_string(device));
  }
  return list_in_words(names, most_shown);
}

std::string health_cell(const GpuFabric& fabric) {
  std::vector<std::string> parts;
  for (const auto& [field, seen] : fabric.health) {
    if (field == "summary") {
      parts.insert(parts.begin(), seen.value);
    } else if (seen.value != (field == "partition_assigned" ? "True" : "False") && seen.value != "None") {
      parts.push_back(fmt::format("{} {}", field, seen.value));
    }
  }
  return parts.empty() ? "-" : fmt::format("{}", fmt::join(parts, ", "));
}

std::string gpu_cell(const Gpu& gpu) {
  return gpu.index ? std::to_string(*gpu.index) : gpu.address ? to_string(*gpu.address) : "?";
}

}  // namespace

void drop_empty_columns(Table& table) {
  for (size_t column = table.empty() ? 0 : table.front().size(); column-- > 0;) {
    const auto is_empty = [&](const std::vector<std::string>& row) { return row[column].empty(); };
    if (std::all_of(table.begin() + 1, table.end(), is_empty)) {
      for (std::vector<std::string>& row : table) {
        row.erase(row.begin() + static_cast<std::ptrdiff_t>(column));
      }
    }
  }
}

Table complex_table(const Machine& machine) {
  Table rows;
  for (const Complex& complex : machine.topology.complexes) {
    rows.push_back({complex.numa_node ? std::to_string(*complex.numa_node) : "",
                    device_list(machine, complex.gpus), device_list(machine, complex.pfs),
                    complex.dma ? to_string(*complex.dma) : ""});
  }
  Table table = with_header({"NUMA", "GPU", "NIC", "DMA function"}, rows);
  drop_empty_columns(table);
  return table;
}

Table board_table(const Machine& machine) {
  constexpr size_t most_nics = 4;
  Table rows;
  std::map<std::string, std::vector<std::string>> nics_with_no_serial;
  for (const NicBoard& board : machine.nic_boards) {
    std::vector<std::string> own;
    std::vector<std::string>& nics = board.serial ? own : nics_with_no_serial[board.model];
    for (const Nic& nic : board.nics) {
      nics.push_back(nic.pfs.size() == 1 ? to_string(nic.pfs.front())
                                         : fmt::format("{} ({} PFs)", nic.pfs.front(), nic.pfs.size()));
    }
    if (board.serial) {
      rows.push_back({*board.serial, board.model, list_in_words(nics, most_nics)});
    }
  }
  for (const auto& [model, nics] : nics_with_no_serial) {
    rows.push_back({"", model, list_in_words(nics, most_nics)});
  }
  Table table = with_header({"Serial", "Model", "NICs"}, rows);
  drop_empty_columns(table);
  return table;
}

Table fabric_table(const Machine& machine) {
  Table rows;
  for (const Gpu* gpu : machine.gpus.records()) {
    const GpuFabric& fabric = gpu->fabric;
    if (!fabric.state || fabric.state->value == FabricState::not_supported) {
      continue;
    }
    std::vector<std::string> row = {gpu_cell(*gpu), std::string(to_string(fabric.state->value)),
                                    fabric.status ? fabric.status->value : "-",
                                    fabric.clique_id ? std::to_string(fabric.clique_id->value) : "-",
                                    health_cell(fabric)};
    const auto alike = std::ranges::find_if(
        rows, [&](const auto& known) { return std::equal(known.begin() + 1, known.end(), row.begin() + 1); });
    if (alike == rows.end()) {
      rows.push_back(std::move(row));
    } else {
      alike->front() += "," + row.front();
    }
  }
  return with_header({"GPU", "State", "Status", "Clique", "Health"}, rows);
}

Table timeline_table(const Machine& machine) {
  Table rows;
  for (const LogEvent& event : each_occurrence(reported_events(machine))) {
    rows.push_back({std::to_string(event.boot), moment_phrase(event.first.when), event_phrase(event),
                    event.device ? device_list(machine, {*event.device}) : "", std::to_string(event.count),
                    place_phrase(machine, event.first.evidence)});
  }
  return with_header({"Boot", "First seen", "Event", "Device", "Count", "Where"}, rows);
}

Table check_table(const Diagnosis& diagnosis) {
  Table rows;
  for (const CheckTally& tally : diagnosis.checks) {
    rows.push_back({std::string(tally.code), std::to_string(tally.passed), std::to_string(tally.failed),
                    std::to_string(tally.skipped), tally.lacking()});
  }
  return with_header({"Check", "Passed", "Failed", "Skipped", "Lacking"}, rows);
}

}  // namespace topotriage
