#include "analyzer/compare/fleet_machine.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "parsers/facts/ip_address.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

std::string field_or_empty(const Fields& fields, const std::string& name) {
  const auto found = fields.find(name);
  return found == fields.end() ? "" : found->second;
}

std::string kind_of_machine(const Snapshot& snapshot) {
  const std::string platform = field_or_empty(snapshot.fields, "platform");
  const std::string product = field_or_empty(snapshot.fields, "product");
  if (platform.empty() || product.empty()) {
    return platform.empty() && product.empty() ? std::string(unknown_kind) : platform + product;
  }
  return fmt::format("{} ({})", platform, product);
}

std::vector<Address> blamed_and_alike(const SnapshotFinding& finding, const Snapshot& snapshot) {
  const auto kind_at = [&](Address address) {
    const SnapshotDevice* device = snapshot.find_device(address);
    return device == nullptr ? std::string() : device->kind;
  };
  std::vector<Address> devices;
  for (const Address device : finding.devices) {
    if (kind_at(device) == kind_at(finding.devices.front())) {
      devices.push_back(device);
    }
  }
  return devices;
}

std::string blamed_part_in_words(const std::vector<Address>& devices, const Snapshot& snapshot) {
  if (devices.empty()) {
    return {};
  }
  std::vector<std::string> words = {to_string(devices.front())};
  if (const SnapshotDevice* device = snapshot.find_device(devices.front())) {
    words.insert(words.begin(), device->name);
    if (device->fields.contains("serial")) {
      words.push_back("serial " + device->fields.at("serial"));
    }
  }
  if (snapshot.slots.contains(devices.front())) {
    words.push_back("slot " + snapshot.slots.at(devices.front()));
  }
  if (devices.size() > 1) {
    words.push_back(fmt::format("and {} more", devices.size() - 1));
  }
  return fmt::format("{}", fmt::join(words, " · "));
}

std::vector<FleetPart> traceable_parts(const Snapshot& snapshot) {
  std::vector<FleetPart> parts;
  for (const SnapshotDevice& device : snapshot.devices) {
    const std::string serial =
        field_or_empty(device.fields, device.fields.contains("serial") ? "serial" : "uuid");
    if (!serial.empty()) {
      parts.push_back({to_string(device.address), serial});
    }
  }
  for (const auto& [field, value] : snapshot.fields) {
    const std::string owner(before(field, "."));
    if (field.ends_with(snapshot.fields.contains(owner + ".serial") ? ".serial" : ".uuid")) {
      parts.push_back({owner, value});
    }
  }
  parts.shrink_to_fit();
  return parts;
}

}  // namespace

std::string FleetMachine::node_name() const {
  return host && before(*host, ".") != "localhost" ? *host : host_named_by_file(input);
}

std::vector<std::string> FleetMachine::causes() const {
  std::vector<std::string> codes;
  for (const FleetFinding& finding : findings) {
    if (finding.is_cause() && std::ranges::count(codes, finding.code) == 0) {
      codes.push_back(finding.code);
    }
  }
  return codes;
}

const FleetFinding* FleetMachine::find_cause(std::string_view code) const {
  const auto found = std::ranges::find_if(
      findings, [&](const FleetFinding& finding) { return finding.is_cause() && finding.code == code; });
  return found == findings.end() ? nullptr : &*found;
}

Action FleetMachine::action() const {
  Action most_drastic = Action::none;
  for (const FleetFinding& finding : findings) {
    most_drastic = finding.is_alarm() ? std::max(most_drastic, finding.action) : most_drastic;
  }
  return most_drastic;
}

std::shared_ptr<const Coverage> FleetMachine::no_coverage() {
  static const auto none = std::make_shared<const Coverage>();
  return none;
}

FleetMachine fleet_machine_of(const std::string& input, const Snapshot& snapshot, bool keeps_details) {
  FleetMachine machine{.input = input,
                       .host = snapshot.host,
                       .kind = kind_of_machine(snapshot),
                       .verdict = snapshot.verdict,
                       .errors = snapshot.errors,
                       .parts = traceable_parts(snapshot),
                       .cluster_uuid = field_or_empty(snapshot.fields, "cluster_uuid"),
                       .clique = field_or_empty(snapshot.fields, "clique"),
                       .imex_nodes = field_or_empty(snapshot.fields, "imex_nodes")};
  for (const SnapshotFinding& finding : snapshot.findings) {
    FleetFinding kept{finding.code, finding.severity, finding.action, finding.is_root_cause,
                      blamed_and_alike(finding, snapshot)};
    // A note can be all that keeps a machine from being clean.
    if (keeps_details && (kept.is_alarm() || snapshot.verdict == Verdict::inconclusive)) {
      kept.details = std::make_shared<FindingDetails>(
          FindingDetails{blamed_part_in_words(kept.devices, snapshot), finding.words});
    }
    machine.findings.push_back(std::move(kept));
  }
  return machine;
}

std::string host_named_by_file(std::string_view path) {
  while (path.ends_with('/')) {
    path.remove_suffix(1);
  }
  const std::string_view name = base_name(path);
  for (std::string_view stem = name; contains(stem, "."); stem = stem.substr(0, stem.rfind('.'))) {
    if (is_ip_address(stem)) {
      return std::string(stem);
    }
  }
  return std::string(name.starts_with('.') ? name : before(name, "."));
}

}  // namespace topotriage
