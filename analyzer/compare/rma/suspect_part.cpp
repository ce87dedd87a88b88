#include "analyzer/compare/rma/suspect_part.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <tuple>

#include "analyzer/compare/rma/part_details.h"
#include "parsers/facts/text.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

bool is_any_of_codes(const Finding& finding, std::initializer_list<Code> codes) {
  return std::ranges::count(codes, finding.code) > 0;
}

// A fault that a restart clears may still end in a return.
bool calls_for_hands(const Finding& finding) {
  const bool is_failed_hardware = finding.blames == Blames::hardware && finding.severity == Severity::error &&
                                  finding.action != Action::none;
  return finding.severity != Severity::info &&
         (finding.action >= Action::inspect_hardware || is_failed_hardware);
}

// It failed at the finding's other addresses too, where other cards sit now.
bool is_of_moved_card(const Finding& finding) {
  return finding.code == code::gpu_fault_recurring && finding.action == Action::replace;
}

// With no address, a finding knows its GPU only through the lines that it cites.
bool cites_gpu(const Machine& machine, const Finding& finding, const Gpu& gpu) {
  const auto is_cited = [&](const Evidence& line) { return std::ranges::count(finding.evidence, line) > 0; };
  return std::ranges::any_of(gpu.readings.values,
                             [&](const auto& entry) {
                               return entry.first != GpuField::index && is_cited(entry.second.evidence);
                             }) ||
         std::ranges::any_of(machine.dcgm.messages, [&](const DcgmMessage& message) {
           return gpu.index && message.gpu == gpu.index && is_cited(message.evidence);
         });
}

std::vector<const RdmaPort*> ports_of_finding(const Machine& machine, const Finding& finding) {
  std::vector<const RdmaPort*> named;
  std::vector<const RdmaPort*> at_address;
  for (const RdmaPort& port : machine.rdma_ports) {
    if (!port.adapter.empty() && contains(finding.part + " ", port.label() + " ")) {
      named.push_back(&port);
    } else if (port.address && std::ranges::count(finding.devices, *port.address) > 0) {
      at_address.push_back(&port);
    }
  }
  if (named.empty() && finding.devices.empty()) {
    const std::vector<std::string_view> words = split_words(finding.part);
    for (const RdmaPort& port : machine.rdma_ports) {
      const auto is_its_name = [&](std::string_view word) { return before(word, ",") == port.adapter; };
      if (machine.rdma_ports.size() == 1 || std::ranges::any_of(words, is_its_name)) {
        named.push_back(&port);
      }
    }
  }
  return named.empty() ? at_address : named;
}

struct BlamedPart {
  SuspectPart part;
  const Gpu* gpu = nullptr;
};

std::vector<BlamedPart> cables_of_finding(const Machine& machine, const Finding& finding) {
  std::vector<BlamedPart> parts;
  for (const RdmaPort* port : ports_of_finding(machine, finding)) {
    parts.push_back({describe_cable_part(*port)});
  }
  if (parts.empty()) {
    const auto address = finding.devices.empty() ? std::nullopt : std::optional(finding.devices.front());
    parts.push_back({describe_cable_part({.address = address})});
    parts.back().part.name = finding.part;
  }
  return parts;
}

BlamedPart part_at_address(const Machine& machine, Address address, DeviceRole role) {
  if (role == DeviceRole::gpu) {
    const Gpu* gpu = machine.gpus.at_address(address.function_zero());
    return {describe_gpu_part(machine, gpu != nullptr ? *gpu : Gpu{.address = address.function_zero()}), gpu};
  }
  if (role == DeviceRole::nic) {
    const auto port = std::ranges::find(machine.rdma_ports, address.function_zero(), &RdmaPort::address);
    return {describe_nic_part(machine, address, port == machine.rdma_ports.end() ? nullptr : &*port)};
  }
  return {describe_pci_part(machine, role == DeviceRole::nvswitch ? PartKind::nvswitch : PartKind::other,
                            address)};
}

// The devices after the first are blamed too if they are of its kind; else they only suffer.
std::vector<BlamedPart> devices_of_finding(const Machine& machine, const Finding& finding) {
  std::vector<BlamedPart> parts;
  const DeviceRole role = role_of_device(machine, finding.devices.front());
  const bool is_of_gpu = role == DeviceRole::unknown && finding.code.name.starts_with("gpu-");
  for (const Address device : finding.devices) {
    if (role_of_device(machine, device) == role && (parts.empty() || !is_of_moved_card(finding))) {
      parts.push_back(part_at_address(machine, device, is_of_gpu ? DeviceRole::gpu : role));
    }
  }
  return parts;
}

std::vector<BlamedPart> unaddressed_parts(const Machine& machine, const Finding& finding) {
  std::vector<BlamedPart> parts;
  const bool shows_only_nic = machine.rdma_ports.size() == 1 && machine.gpus.all.empty();
  if (finding.code.name.starts_with("nic-") || (finding.code.name.starts_with("pcie-") && shows_only_nic)) {
    const std::vector<const RdmaPort*> ports = ports_of_finding(machine, finding);
    return {{describe_nic_part(machine, std::nullopt, ports.empty() ? nullptr : ports.front())}};
  }
  for (const Gpu* gpu : machine.gpus.records()) {
    if (cites_gpu(machine, finding, *gpu)) {
      parts.push_back({describe_gpu_part(machine, *gpu), gpu});
    }
  }
  if (parts.empty() && finding.code.name.starts_with("gpu-")) {
    parts.push_back({describe_gpu_part(machine, {})});
    parts.back().part.name = finding.part.empty() ? "GPU" : finding.part;
  } else if (parts.empty() && (!finding.part.empty() || finding.blames == Blames::hardware)) {
    parts.push_back({describe_labelled_part(PartKind::other, finding.part)});
  }
  return parts;
}

std::vector<BlamedPart> parts_of_finding(const Machine& machine, const Finding& finding) {
  if (is_any_of_codes(finding, {code::host_memory_errors, code::host_memory_uncorrectable})) {
    return {{describe_labelled_part(PartKind::dimm, finding.part)}};
  }
  if (finding.code == code::host_power_fault) {
    return {{describe_labelled_part(PartKind::power_supply, finding.part)}};
  }
  // The brake comes from the server, and slows sound GPUs.
  if (finding.event == event::power_brake) {
    return {{describe_labelled_part(PartKind::power_supply, "")}};
  }
  if (finding.event == event::nic_module_hot ||
      is_any_of_codes(finding, {code::nic_signal_poor, code::nic_link_flapping, code::nic_link_errors,
                                code::nic_port_down, code::nic_port_rate_low})) {
    return cables_of_finding(machine, finding);
  }
  return finding.devices.empty() ? unaddressed_parts(machine, finding) : devices_of_finding(machine, finding);
}

// One finding may blame several cards.
bool is_event_of_part(const LogEvent& event, const SuspectPart& part, const Finding& finding) {
  return is_of_moved_card(finding) || !event.device || !part.address ||
         event.device->function_zero() == part.address->function_zero() ||
         std::ranges::count(finding.devices, *event.device) == 0;
}

}  // namespace

std::string_view to_string(PartKind kind) {
  constexpr auto names =
      std::to_array<std::string_view>({"gpu", "nic", "cable", "dimm", "power-supply", "nvswitch", "other"});
  return names.at(static_cast<size_t>(kind));
}

std::optional<bool> SuspectPart::meets_criteria() const {
  if (std::ranges::count(criteria, std::optional(true), &ReturnCriterion::is_met) > 0) {
    return true;
  }
  const auto is_known = [](const ReturnCriterion& criterion) { return criterion.is_met.has_value(); };
  return !criteria.empty() && std::ranges::all_of(criteria, is_known) ? std::optional(false) : std::nullopt;
}

Action SuspectPart::action() const {
  Action most_drastic = Action::none;
  for (const Finding* finding : findings) {
    most_drastic = std::max(most_drastic, finding->action);
  }
  return most_drastic;
}

std::vector<SuspectPart> suspect_parts(const Diagnosis& diagnosis) {
  using Identity = std::tuple<HostName, PartKind, std::optional<Address>, std::string, const Gpu*>;
  std::map<Identity, size_t> positions;
  std::vector<BlamedPart> blamed;
  for (const Finding& finding : diagnosis.findings) {
    const Machine& machine = diagnosis.host_of(finding).machine;
    const bool adds_part =
        calls_for_hands(finding) && (!finding.caused_by || finding.action == Action::replace);
    if (finding.blames != Blames::hardware && finding.blames != Blames::network && !adds_part) {
      continue;
    }
    for (BlamedPart& found : parts_of_finding(machine, finding)) {
      const Identity identity{finding.host, found.part.kind, found.part.address, found.part.name, found.gpu};
      if (adds_part && positions.try_emplace(identity, blamed.size()).second) {
        found.part.machine = &machine;
        found.part.host = finding.host;
        blamed.push_back(std::move(found));
      }
      if (const auto known = positions.find(identity); known != positions.end()) {
        std::vector<const Finding*>& findings = blamed[known->second].part.findings;
        if (findings.empty() || findings.back() != &finding) {
          findings.push_back(&finding);
        }
      }
    }
  }
  std::vector<SuspectPart> parts;
  for (BlamedPart& found : blamed) {
    add_grounds_for_return(found.part, found.gpu);
    parts.push_back(std::move(found.part));
  }
  return parts;
}

std::vector<PartError> errors_of_part(const SuspectPart& part) {
  std::vector<const LogEvent*> events;
  std::set<Evidence> seen;
  for (const Finding* finding : part.findings) {
    for (const LogEvent& event : finding->events) {
      if (is_event_of_part(event, part, *finding)) {
        events.push_back(&event);
      } else {
        seen.insert({event.first.evidence, event.last.evidence});
      }
    }
  }
  std::vector<PartError> errors;
  for (const LogEvent& event : each_occurrence(events)) {
    if (seen.insert(event.first.evidence).second) {
      errors.push_back({event.first.evidence, event.first.when, event.count});
    }
    seen.insert(event.last.evidence);
  }
  for (const Finding* finding : part.findings) {
    for (const Evidence& line : finding->evidence) {
      if (seen.insert(line).second) {
        errors.push_back({line});
      }
    }
  }
  return errors;
}

}  // namespace topotriage
