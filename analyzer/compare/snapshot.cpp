#include "analyzer/compare/snapshot.h"

#include <algorithm>
#include <utility>

#include <fmt/ranges.h>

#include "analyzer/model/gpu/clique.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

template <typename Value>
void set_known(Fields& fields, const std::string& name, const std::optional<Value>& value) {
  if (value) {
    fields[name] = fmt::to_string(*value);
  }
}

template <typename Value>
void set_known(Fields& fields, const std::string& name, const Fact<Value>& fact) {
  if (fact) {
    fields[name] = fmt::to_string(fact->value);
  }
}

// Without the words that name one host's disks and addresses.
std::string shared_kernel_options(std::string_view command_line) {
  static constexpr std::string_view own[] = {"BOOT_IMAGE", "BOOTIF", "root",    "resume",
                                             "initrd",     "ip",     "hostname"};
  std::vector<std::string_view> words = split_words(command_line);
  std::erase_if(words, [](std::string_view word) {
    return std::ranges::count(own, before(word, "=")) > 0 || word.starts_with("rd.") ||
           contains(word, "UUID=");
  });
  return fmt::format("{}", fmt::join(words, " "));
}

Fields host_fields(const Machine& machine) {
  const Host& host = machine.host;
  Fields fields;
  set_known(fields, "platform", machine.platform.name);
  set_known(fields, "product", host.product);
  set_known(fields, "bios_version", host.bios_version);
  set_known(fields, "kernel_release", host.kernel_release);
  set_known(fields, "driver_version", host.driver_version);
  set_known(fields, "iommu", machine.pci.has_iommu);
  set_known(fields, "gpus", machine.gpus.total);
  set_known(fields, "fabric_manager_version", machine.services.fabric_manager.version);
  set_known(fields, "fabric_manager_running", machine.services.fabric_manager.is_active);
  if (host.kernel_command_line) {
    fields["kernel_options"] = shared_kernel_options(host.kernel_command_line->value);
  }
  if (machine.pci.is_complete && machine.topology.topology_class != TopologyClass::unknown) {
    fields["topology"] = to_string(machine.topology.topology_class);
  }
  if (machine.matrix && !machine.matrix->is_partial && !machine.matrix->hides_nvlink) {
    fields["min_nvlinks"] = std::to_string(machine.matrix->min_nvlinks);
  }
  if (!machine.services.imex.nodes.empty()) {
    fields["imex_nodes"] = fmt::format("{}", fmt::join(machine.services.imex.nodes, " "));
  }
  // GPUs that disagree are a finding of their own.
  for (const Gpu* gpu : machine.gpus.records()) {
    if (const std::optional<Clique> clique = clique_of(gpu->fabric)) {
      fields.try_emplace("cluster_uuid", clique->is_multi_node() ? clique->cluster_uuid : "none");
      fields.try_emplace("clique", std::to_string(clique->id));
    }
  }
  return fields;
}

Fields gpu_fields(const Gpu& gpu) {
  Fields fields;
  set_known(fields, "product", gpu.name);
  set_known(fields, "serial", gpu.serial);
  set_known(fields, "uuid", gpu.uuid);
  set_known(fields, "vbios_version", gpu.vbios_version);
  set_known(fields, "mig", gpu.is_mig_enabled);
  set_known(fields, "nvlinks", gpu.active_nvlinks());
  set_known(fields, "link_width", gpu.link_width);
  set_known(fields, "fabric_status", gpu.fabric.status);
  if (gpu.fabric.state) {
    fields["fabric_state"] = to_string(gpu.fabric.state->value);
  }
  return fields;
}

Fields port_fields(const RdmaPort& port) {
  const std::string suffix = port.number == 1 ? "" : fmt::format("_{}", port.number);
  Fields fields;
  set_known(fields, "firmware", port.firmware);
  set_known(fields, "port_active" + suffix, port.is_active);
  if (port.is_active && port.is_active->value) {
    set_known(fields, "port_rate" + suffix, port.rate);
  }
  return fields;
}

// A link is recorded once, at function 0 of its lower end.
void add_link_fields(const PciDevice& device, const Machine& machine, Fields& fields) {
  if (!device.link || device.link->value.width == 0 || device.faces_down() || device.address.function != 0) {
    return;
  }
  const LinkMode link = device.link->value;
  fields["link_width"] = std::to_string(link.width);
  const Gpu* gpu = machine.gpus.at_address(device.address);
  const bool may_be_idle =
      device.has_base_class(pci_base_class::display) &&
      !(gpu != nullptr && gpu->performance_state && gpu->performance_state->value == "P0");
  if (link.generation > 0 && !may_be_idle) {
    fields["link_generation"] = std::to_string(link.generation);
  }
}

Fields pci_fields(const PciDevice& device, const Machine& machine, const std::map<int, int>& group_sizes) {
  Fields fields;
  set_known(fields, "numa_node", device.numa_node);
  if (device.reads_all_ones) {
    fields["responds"] = fmt::to_string(!device.is_dead());
  }
  if (device.is_dead()) {
    return fields;
  }
  if (device.vendor_id && device.device_id) {
    fields["id"] = fmt::format("{:04x}:{:04x}", *device.vendor_id, *device.device_id);
  }
  add_link_fields(device, machine, fields);
  if (device.acs && device.acs->value.is_present && device.faces_down()) {
    fields["acs"] = fmt::format("{:07b}", device.acs->value.control & acs_bit::all);
  }
  if (device.kind == DeviceKind::bridge) {
    return fields;
  }
  if (device.ats) {
    fields["ats"] = !device.ats->value.is_present ? "absent" : device.ats->value.is_enabled ? "on" : "off";
  }
  // The numbers of groups depend on the order of probing; what a group holds does not.
  if (device.iommu_group) {
    fields["iommu_group_size"] = std::to_string(group_sizes.at(device.iommu_group->value));
  }
  if (device.driver) {
    fields["driver"] = device.driver->value.empty() ? "none" : device.driver->value;
  }
  set_known(fields, "serial", device.vpd_field("SN"));
  set_known(fields, "part_number", device.vpd_field("PN"));
  return fields;
}

// VFs come and go, and a CPU brings hundreds of functions of its own.
bool is_worth_comparing(const PciDevice& device) {
  if (device.physical_function || device.kind == DeviceKind::gpu_vf) {
    return false;
  }
  return device.kind != DeviceKind::other || device.has_base_class(pci_base_class::network) ||
         device.parent.has_value();
}

SnapshotDevice placed_device(const PciDevice& device, const Machine& machine) {
  SnapshotDevice placed{device.address, std::string(to_string(device.kind)), machine.name_of(device.address)};
  if (!machine.pci.has_hierarchy) {
    return placed;
  }
  Address top = device.address;
  placed.path = fmt::format("{:02x}.{}", top.device, top.function);
  for (const PciDevice* bridge : machine.pci.ancestors(device.address)) {
    top = bridge->address;
    placed.path = fmt::format("{:02x}.{}/{}", top.device, top.function, placed.path);
  }
  placed.root = fmt::format("{:04x}:{:02x}", top.domain, top.bus);
  return placed;
}

// What has no address is filed under the host, as in "gpu3.nvlinks".
void add_to_host(const std::string& name, const Fields& fields, Snapshot& snapshot) {
  for (const auto& [field, value] : fields) {
    snapshot.fields[fmt::format("{}.{}", name, field)] = value;
  }
}

}  // namespace

void Coverage::add_check(const CheckTally& tally) {
  if (tally.skipped == 0 && tally.ignored == 0) {
    settled_codes.emplace(tally.code);
  } else if (tally.ignored > 0 || tally.passed + tally.failed == 0) {
    unchecked_codes.emplace(tally.code);
  }
}

const SnapshotDevice* Snapshot::find_device(Address address) const {
  const auto found = std::ranges::find(devices, address, &SnapshotDevice::address);
  return found == devices.end() ? nullptr : &*found;
}

std::vector<std::string> Snapshot::roots() const {
  std::set<std::string> found;
  for (const SnapshotDevice& device : devices) {
    if (!device.root.empty()) {
      found.insert(device.root);
    }
  }
  return {found.begin(), found.end()};
}

bool is_identity_field(std::string_view field) {
  return field == "serial" || field == "uuid" || field.ends_with(".serial") || field.ends_with(".uuid");
}

Snapshot snapshot_of(const Machine& machine) {
  Snapshot snapshot{.host = machine.host.name,
                    .fields = host_fields(machine),
                    .shows_all_devices = machine.pci.is_complete,
                    .shows_all_gpus = machine.gpus.has_complete_driver_list,
                    .errors = machine.errors};
  std::map<int, int> group_sizes;
  for (const auto& [address, device] : machine.pci.devices) {
    if (device.iommu_group) {
      ++group_sizes[device.iommu_group->value];
    }
  }
  std::map<Address, SnapshotDevice> devices;
  for (const auto& [address, device] : machine.pci.devices) {
    if (is_worth_comparing(device)) {
      devices[address] = placed_device(device, machine);
      devices[address].fields = pci_fields(device, machine, group_sizes);
    }
  }
  for (const Gpu& gpu : machine.gpus.all) {
    if (gpu.address) {
      const SnapshotDevice unplaced{*gpu.address, "gpu", machine.name_of(*gpu.address)};
      devices.try_emplace(*gpu.address, unplaced).first->second.fields.merge(gpu_fields(gpu));
    } else if (gpu.index) {
      add_to_host(fmt::format("gpu{}", *gpu.index), gpu_fields(gpu), snapshot);
    }
  }
  for (const RdmaPort& port : machine.rdma_ports) {
    if (port.address && devices.contains(*port.address)) {
      devices[*port.address].fields.merge(port_fields(port));
    } else if (!port.address && port.is_listed() && !port.adapter.empty()) {
      add_to_host(port.adapter, port_fields(port), snapshot);
    }
  }
  snapshot.devices.reserve(devices.size());
  while (!devices.empty()) {
    snapshot.devices.push_back(std::move(devices.extract(devices.begin()).mapped()));
  }
  return snapshot;
}

SnapshotFinding snapshot_of(const Finding& finding, const std::vector<Source>& sources) {
  std::vector<Evidence> evidence = finding.evidence;
  for (Evidence& item : evidence) {
    item.line = line_in_file(item, sources);
  }
  return {
      .code = std::string(finding.code),
      .severity = finding.severity,
      .devices = finding.devices,
      .is_root_cause = !finding.caused_by,
      .action = finding.action,
      .words = {finding.message, finding.fix, finding.commands, finding.boot_argument, std::move(evidence)}};
}

Snapshot snapshot_of(const Diagnosis& diagnosis) {
  Snapshot snapshot = snapshot_of(diagnosis.machine);
  snapshot.verdict = diagnosis.verdict;
  for (const Finding& finding : diagnosis.findings) {
    snapshot.findings.push_back(snapshot_of(finding, diagnosis.machine.sources));
  }
  for (const auto& [address, device] : diagnosis.machine.pci.devices) {
    if (device.slot && diagnosis.verdict >= Verdict::warning) {
      snapshot.slots[address] = *device.slot;
    }
  }
  for (const CheckTally& tally : diagnosis.checks) {
    snapshot.coverage.add_check(tally);
  }
  for (const Source& source : diagnosis.machine.sources) {
    snapshot.coverage.formats.insert(source.formats.begin(), source.formats.end());
  }
  return snapshot;
}

std::vector<Snapshot> snapshots_of(const Diagnosis& diagnosis) {
  std::vector<Snapshot> snapshots;
  if (diagnosis.hosts.empty()) {
    snapshots.push_back(snapshot_of(diagnosis));
    return snapshots;
  }
  // The whole has every host's findings, and also those that only the hosts together show.
  std::map<std::string, Snapshot> by_name;
  for (const Diagnosis& host : diagnosis.hosts) {
    Snapshot& snapshot = by_name[host.machine.host.name.value_or("")] = snapshot_of(host);
    snapshot.findings.clear();
  }
  for (const Finding& finding : diagnosis.findings) {
    Snapshot& snapshot = by_name[finding.host];
    snapshot.findings.push_back(snapshot_of(finding, diagnosis.machine.sources));
    snapshot.verdict = worsened(snapshot.verdict, finding.severity);
  }
  for (auto& [name, snapshot] : by_name) {
    snapshot.host = name.empty() ? std::nullopt : std::optional(name);
    snapshot.errors = diagnosis.machine.errors;
    snapshots.push_back(std::move(snapshot));
  }
  return snapshots;
}

const Snapshot* only_shown_host(const std::vector<Snapshot>& hosts) {
  const auto is_shown = [](const Snapshot& host) {
    return !host.devices.empty() || !host.findings.empty() || host.verdict != Verdict::inconclusive;
  };
  return std::ranges::count_if(hosts, is_shown) == 1 ? &*std::ranges::find_if(hosts, is_shown) : nullptr;
}

Verdict worsened(Verdict verdict, Severity severity) {
  return severity == Severity::info
             ? verdict
             : std::max(verdict, severity == Severity::error ? Verdict::fault : Verdict::warning);
}

bool apply_policy(const Policy& policy, SnapshotFinding& finding) {
  if (const auto severity = policy.severities.find(finding.code); severity != policy.severities.end()) {
    finding.severity = severity->second;
  }
  if (const auto action = policy.actions.find(finding.code); action != policy.actions.end()) {
    finding.action = action->second;
  }
  return std::ranges::none_of(policy.ignores, [&](const Policy::Ignore& ignore) {
    return ignore.code == finding.code &&
           (!ignore.device || (!finding.devices.empty() && finding.devices.front() == *ignore.device));
  });
}

std::map<std::string, std::string> pair_roots(const std::vector<std::string>& roots,
                                              const std::vector<std::string>& others) {
  std::map<std::string, std::string> pairs;
  for (size_t rank = 0; rank < roots.size(); ++rank) {
    pairs[roots[rank]] = roots.size() == others.size() ? others[rank] : roots[rank];
  }
  return pairs;
}

}  // namespace topotriage
