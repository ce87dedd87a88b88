#include "analyzer/report/phrases.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <set>

#include "parsers/facts/text.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

std::string joined(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

std::string class_phrase(const Topology& topology) {
  const std::string_view name = to_string(topology.topology_class);
  if (topology.complexes.empty()) {
    return topology.errors.empty() ? std::string(name)
                                   : fmt::format("{}: {}", name, topology.errors.front().message);
  }
  std::set<int> nodes;
  bool are_pairs = true;
  for (const Complex& complex : topology.complexes) {
    are_pairs &= complex.gpus.size() == 1 && !complex.pfs.empty();
    if (complex.numa_node) {
      nodes.insert(*complex.numa_node);
    }
  }
  const size_t count = topology.complexes.size();
  return fmt::format("{}: {}{}", name,
                     are_pairs ? count_of(count, "GPU-NIC pair") : count_of(count, "complex", "complexes"),
                     nodes.empty() ? "" : " on " + count_of(nodes.size(), "NUMA node"));
}

std::string nvlink_phrase(const Matrix& matrix) {
  if (matrix.min_nvlinks == 0) {
    return matrix.is_partial ? "no NVLink in the part of the matrix that is shown" : "no NVLink between GPUs";
  }
  bool links_all = !matrix.is_partial;
  for (size_t row = 0; row < matrix.gpus.size(); ++row) {
    for (size_t column = 0; column < row; ++column) {
      links_all &= matrix.cells[row][column].starts_with("NV");
    }
  }
  const std::string bond = matrix.min_nvlinks == matrix.max_nvlinks
                               ? fmt::format("NV{}", matrix.min_nvlinks)
                               : fmt::format("NV{} to NV{}", matrix.min_nvlinks, matrix.max_nvlinks);
  return bond + (links_all           ? " between all GPUs"
                 : matrix.is_partial ? " as far as the matrix shows"
                                     : " between some GPUs");
}

std::string board_serial(const Machine& machine, Address address) {
  for (const NicBoard& board : machine.nic_boards) {
    for (const Nic& nic : board.nics) {
      if (std::ranges::count(nic.pfs, address) > 0) {
        return board.serial.value_or("");
      }
    }
  }
  return "";
}

}  // namespace

std::string machine_phrase(const Machine& machine) {
  std::vector<std::string> parts;
  if (machine.platform.name || machine.host.product) {
    parts.push_back(machine.platform.name.value_or(machine.host.product.value_or("")));
  }
  if (machine.host.is_guest) {
    parts.emplace_back(*machine.host.is_guest ? "guest" : "bare metal");
  }
  if (machine.host.driver_version) {
    parts.push_back("driver " + machine.host.driver_version->value);
  }
  return parts.empty() ? "hardware not shown" : joined(parts, ", ");
}

std::string verdict_phrase(const Diagnosis& diagnosis) {
  std::map<Severity, size_t> roots;
  for (const Finding& finding : diagnosis.findings) {
    roots[finding.severity] += finding.caused_by ? 0 : 1;
  }
  size_t passed = 0;
  size_t not_possible = 0;
  for (const CheckTally& tally : diagnosis.checks) {
    passed += tally.passed > 0 && tally.failed + tally.skipped + tally.ignored == 0 ? 1 : 0;
    not_possible += tally.skipped > 0 && tally.failed == 0 ? 1 : 0;
  }
  std::vector<std::string> parts;
  const auto add = [&](size_t count, std::string_view singular, std::string_view plural) {
    if (count > 0) {
      parts.push_back(count_of(count, singular, plural));
    }
  };
  add(roots[Severity::error], "root cause", "");
  add(roots[Severity::warning], "warning", "");
  if (parts.empty() && diagnosis.hosts.empty() && diagnosis.machine.pci.is_complete &&
      diagnosis.machine.gpus.all.empty()) {
    parts.emplace_back("this machine shows no NVIDIA GPU");
  } else if (parts.empty()) {
    parts.emplace_back(diagnosis.verdict == Verdict::clean ? "no fault in what was checked"
                                                           : "no fault seen, but no all-clear");
  }
  add(diagnosis.ignored.size(), "finding ignored", "findings ignored");
  add(diagnosis.machine.errors.size(), "problem with the input", "problems with the input");
  add(passed, "check passed", "checks passed");
  add(not_possible, "check not possible", "checks not possible");
  return joined(parts, ", ");
}

std::string topology_phrase(const Machine& machine) {
  std::vector<std::string> parts = {class_phrase(machine.topology)};
  if (machine.topology.complexes.empty() && !machine.gpus.all.empty()) {
    parts.push_back(count_of(machine.gpus.all.size(), "GPU") + " seen");
  }
  size_t pfs = 0;
  for (const NicBoard& board : machine.nic_boards) {
    for (const Nic& nic : board.nics) {
      pfs += nic.pfs.size();
    }
  }
  if (pfs > 0) {
    parts.push_back(
        fmt::format("{} on {}", count_of(pfs, "PF"), count_of(machine.nic_boards.size(), "board")));
  }
  if (machine.matrix && machine.matrix->gpus.size() > 1) {
    parts.push_back(nvlink_phrase(*machine.matrix));
  }
  return joined(parts, "; ");
}

std::string fabric_manager_phrase(const Machine& machine) {
  const FabricManager& service = machine.services.fabric_manager;
  std::vector<std::string> state;
  if (service.is_installed && !service.is_installed->value) {
    state.emplace_back("not installed");
  } else if (service.is_active) {
    state.emplace_back(service.is_active->value ? "running" : "not running");
  }
  if (service.version) {
    state.push_back("version " + service.version->value);
  }
  const std::optional<bool>& is_needed = machine.platform.needs_fabric_manager;
  if (state.empty() && (!is_needed || machine.gpus.all.empty())) {
    return "";
  }
  const std::string_view need = !is_needed   ? "may or may not be needed"
                                : *is_needed ? "is needed"
                                             : "is not needed";
  const std::string reason =
      machine.platform.reason.empty() ? "" : fmt::format(" ({})", machine.platform.reason);
  return fmt::format("Fabric Manager {}{}{}{}", need, reason, state.empty() ? "" : "; ", joined(state, ", "));
}

std::string devices_phrase(const Machine& machine, const std::set<Address>& devices) {
  if (devices.size() == 1) {
    const std::string name = machine.name_of(*devices.begin());
    return std::ranges::any_of(name, is_digit) ? name : fmt::format("{} {}", name, *devices.begin());
  }
  std::set<std::string> kinds;
  for (const Address device : devices) {
    const std::string name = machine.name_of(device);
    kinds.emplace(name.starts_with("GPU") ? "GPU" : name.starts_with("mlx") ? "NIC" : name);
  }
  const std::string kind = kinds.size() == 1 ? *kinds.begin() : "device";
  return count_of(devices.size(), kind, kind == "NVSwitch" ? "NVSwitches" : "");
}

std::string consequences_phrase(const Diagnosis& diagnosis, size_t position) {
  std::vector<std::string> order;
  std::map<std::string, std::set<Address>> devices_by_brief;
  for (const Finding* consequence : diagnosis.consequences_of(position)) {
    const std::string brief =
        consequence->brief.empty() ? std::string(consequence->code) : consequence->brief;
    if (!devices_by_brief.contains(brief)) {
      order.push_back(brief);
    }
    devices_by_brief[brief].insert(consequence->devices.begin(), consequence->devices.end());
  }
  // What happened on the same devices is said together, and the cause's own device needs no naming.
  const std::vector<Address>& blamed = diagnosis.findings[position].devices;
  std::vector<std::string> places;
  std::map<std::string, std::vector<std::string>> briefs_by_place;
  for (const std::string& brief : order) {
    const std::set<Address>& devices = devices_by_brief[brief];
    const bool is_own = devices.size() == 1 && !blamed.empty() && devices.contains(blamed.front());
    const std::string place =
        devices.empty() || is_own
            ? ""
            : " on " + devices_phrase(diagnosis.host_of(diagnosis.findings[position]).machine, devices);
    if (!briefs_by_place.contains(place)) {
      places.push_back(place);
    }
    briefs_by_place[place].push_back(brief);
  }
  for (std::string& place : places) {
    place.insert(0, list_in_words(briefs_by_place[place], order.size()));
  }
  return joined(places, "; ");
}

Part part_at(const Machine& machine, Address address) {
  Part part{.name = machine.name_of(address),
            .address = to_string(address),
            .serial = board_serial(machine, address)};
  if (const PciDevice* device = machine.pci.find(address)) {
    part.model = device->model;
    part.slot = device->slot.value_or("");
  }
  if (const Gpu* gpu = machine.gpus.at_address(address)) {
    part.model = gpu->name.value_or(part.model);
    part.serial = gpu->serial.value_or("");
  }
  return part;
}

std::vector<std::string> blamed_part_phrases(const Machine& machine, const Finding& finding) {
  if (finding.devices.empty()) {
    return {};
  }
  const Part part = part_at(machine, finding.devices.front());
  std::vector<std::string> phrases;
  if (part.name != "device") {
    phrases.push_back(part.name);
  }
  phrases.push_back(part.address);
  if (!part.serial.empty()) {
    phrases.push_back("serial " + part.serial);
  }
  if (!part.slot.empty()) {
    phrases.push_back("slot " + part.slot);
  }
  const auto is_alike = [&](Address other) {
    return machine.name_of(other).substr(0, 3) == part.name.substr(0, 3);
  };
  if (const auto alike = std::ranges::count_if(finding.devices, is_alike); alike > 1) {
    phrases.push_back(fmt::format("and {} more", alike - 1));
  }
  return phrases;
}

std::string place_phrase(const Machine& machine, const Evidence& evidence) {
  std::string_view shown = base_name(evidence.source);
  const auto namesakes = std::ranges::count_if(
      machine.sources, [&](const Source& source) { return base_name(source.name) == shown; });
  if (namesakes > 1) {
    shown = evidence.source;
  } else if (namesakes == 0 && shown.size() < evidence.source.size()) {
    // An attribute is told by its folder, as in "0000:9b:00.0/config".
    const std::string_view source = evidence.source;
    const std::string_view folder = base_name(source.substr(0, source.size() - shown.size() - 1));
    shown = source.substr(source.size() - shown.size() - 1 - folder.size());
  }
  const std::optional<uint64_t> line = line_in_file(evidence, machine.sources);
  return line ? fmt::format("{}, line {}", shown, *line) : std::string(shown);
}

std::string moment_phrase(const Moment& when) {
  if (!when.local) {
    return when.uptime ? fmt::format("up {:.0f} s", in_seconds(*when.uptime)) : "";
  }
  // As the log has it, so that the reader finds the line.
  std::string phrase = iso_time({.local = when.local, .has_year = true}).value_or("");
  std::ranges::replace(phrase, 'T', ' ');
  return when.has_year ? phrase : std::string(after(phrase, "-"));
}

std::string event_phrase(const LogEvent& event) {
  std::string phrase(event.kind == event::xid ? "Xid" : event.kind == event::sxid ? "SXid" : event.kind.name);
  if (event.code) {
    phrase += fmt::format(" {}", *event.code);
  }
  return event.variant.empty() ? phrase : phrase + " " + event.variant;
}

std::vector<const LogEvent*> reported_events(const Machine& machine) {
  std::vector<const LogEvent*> events;
  for (const LogEvent& event : machine.timeline.events) {
    if (event.kind != event::gpu_identity) {
      events.push_back(&event);
    }
  }
  return events;
}

std::vector<std::string> recognized_phrases(const Machine& machine) {
  std::vector<std::string> phrases;
  for (const Source& source : machine.sources) {
    if (!source.formats.empty()) {
      phrases.push_back(fmt::format("{} ({})", source.name, fmt::join(source.formats, ", ")));
    }
  }
  return phrases;
}

std::vector<std::string> unread_phrases(const Machine& machine, bool with_collected) {
  std::vector<std::string> phrases;
  for (const Source& source : machine.sources) {
    if (source.formats.empty() && (with_collected || machine.host.collected(source.name) == nullptr)) {
      const std::string& reason = source.why_passed_over;
      phrases.push_back(reason.empty() ? source.name : fmt::format("{} ({})", source.name, reason));
    }
  }
  return phrases;
}

}  // namespace topotriage
