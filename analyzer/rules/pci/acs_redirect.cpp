// The rule for machines that NVIDIA's tables do not cover: no redirect between a GPU and its peer.
#include "analyzer/rules/pci/acs_redirect.h"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/ranges.h>

#include "analyzer/model/machine.h"
#include "analyzer/model/tables/device_ids.h"
#include "analyzer/rules/core/verdicts.h"
#include "analyzer/rules/pci/acs_commands.h"
#include "analyzer/rules/pci/pci_wording.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

void add_peer_path(Address member, Address shared_switch, const PciTree& pci, PeerPaths& paths) {
  for (const PciDevice* bridge : pci.ancestors(member)) {
    if (bridge->address == shared_switch) {
      return;
    }
    if (bridge->faces_down()) {
      paths[bridge->address].insert(member);
    }
  }
}

// With ATS a NIC sends translated addresses, which a port can pass on directly.
void add_gpu_to_nic_paths(const Complex& complex, const PciTree& pci, PeerPaths& paths) {
  std::vector<Address> members = complex.pfs;
  std::erase_if(members, [&](Address pf) {
    return pci.devices.at(pf).ats && pci.devices.at(pf).ats->value.is_present;
  });
  if (!members.empty()) {
    members.insert(members.end(), complex.gpus.begin(), complex.gpus.end());
  }
  for (const Address member : members) {
    add_peer_path(member, *complex.shared_switch, pci, paths);
  }
}

// GPUs with NVLink do not use PCIe between themselves, and GeForce cards cannot.
void add_gpu_to_gpu_paths(const Machine& machine, PeerPaths& paths) {
  const PciTree& pci = machine.pci;
  if (machine.platform.is_switched || (machine.matrix && machine.matrix->min_nvlinks > 0)) {
    return;
  }
  std::vector<const PciDevice*> gpus = pci.of_kind(DeviceKind::gpu);
  std::erase_if(gpus, [](const PciDevice* gpu) {
    return role_of(*gpu) == PartRole::gpu_module || contains(gpu->model, "SXM") ||
           contains(gpu->model, "GeForce");
  });
  std::map<Address, size_t> gpus_below;
  for (const PciDevice* gpu : gpus) {
    for (const PciDevice* bridge : pci.ancestors(gpu->address)) {
      ++gpus_below[bridge->address];
    }
  }
  for (const PciDevice* gpu : gpus) {
    std::optional<Address> highest_fork;
    size_t count = 1;
    for (const PciDevice* bridge : pci.ancestors(gpu->address)) {
      if (gpus_below[bridge->address] > count && bridge->port_type == PortType::upstream_port) {
        highest_fork = bridge->address;
      }
      count = gpus_below[bridge->address];
    }
    if (highest_fork) {
      add_peer_path(gpu->address, *highest_fork, pci, paths);
    }
  }
}

// VMs need redirect to keep their devices apart, on the host and in the guest alike.
bool serves_virtual_machines(const Machine& machine) {
  const auto is_passed_through = [](const PciDevice* gpu) {
    return gpu->driver && contains(gpu->driver->value, "vfio");
  };
  return machine.virtualization_given.value_or(
      machine.host.is_guest.value_or(false) ||
      std::ranges::any_of(machine.pci.of_kind(DeviceKind::gpu), is_passed_through));
}

void report_redirect(const std::vector<AcsRequirement>& ports, const PeerPaths& paths, const Machine& machine,
                     Verdicts& out) {
  const FindingBuilder finding = out.fail(ports_of(ports), ports.size())
                                     .brief("ACS redirect")
                                     .run(setpci_commands(ports))
                                     .run("# To keep it after a reboot:");
  add_lasting_no_redirect(machine, ports, finding);
  std::set<Address> affected;
  unsigned bits = 0;
  for (const AcsRequirement& requirement : ports) {
    const Seen<Acs>& acs = *machine.pci.devices.at(requirement.port).acs;
    bits |= acs.value.control & acs_bit::redirect;
    affected.insert(paths.at(requirement.port).begin(), paths.at(requirement.port).end());
    finding.cite(acs_evidence(machine.pci.devices.at(requirement.port)));
  }
  const std::vector<Address> parts(affected.begin(), affected.end());
  finding.affect(parts).say(
      "ACS ({}) is on at {} on the peer path of {}. Their GPUDirect traffic detours through the CPU, which "
      "slows it or hangs it.",
      fmt::join(names_of_set_bits(bits, acs_bit_names()), ", "), count_of(ports.size(), "port"),
      part_labels(machine, parts));
}

void note_redirect_off_path(const PeerPaths& paths, const PciTree& pci, Verdicts& out) {
  const auto count = std::ranges::count_if(pci.devices, [&](const auto& entry) {
    return entry.second.faces_down() && redirects(entry.second) && !paths.contains(entry.first);
  });
  if (count > 0 && !paths.empty()) {
    out.harmless(fmt::format("ACS redirect is on at {} off the peer path",
                             count_of(static_cast<size_t>(count), "port")));
  }
}

}  // namespace

bool redirects(const PciDevice& port) {
  return port.acs && (port.acs->value.control & acs_bit::redirect) != 0;
}

PeerPaths find_peer_paths(const Machine& machine, const AcsPlan& plan) {
  PeerPaths paths;
  if (serves_virtual_machines(machine)) {
    return paths;
  }
  for (size_t position = 0; position < machine.topology.complexes.size(); ++position) {
    const Complex& complex = machine.topology.complexes[position];
    if (complex.topology_class == TopologyClass::inline_switch &&
        !std::ranges::binary_search(plan.complexes, position)) {
      add_gpu_to_nic_paths(complex, machine.pci, paths);
    }
  }
  if (plan.table == AcsTable::none) {
    add_gpu_to_gpu_paths(machine, paths);
  }
  return paths;
}

void check_redirect_on_peer_paths(const Machine& machine, Verdicts& out) {
  const PciTree& pci = machine.pci;
  if (machine.topology.topology_class == TopologyClass::unknown) {
    out.skip(missing::pci_tree);
    return;
  }
  const AcsPlan plan = plan_acs(pci, machine.topology, machine.virtualization_given);
  const PeerPaths paths = find_peer_paths(machine, plan);
  if (plan.table == AcsTable::none) {
    note_redirect_off_path(paths, pci, out);
  }
  std::vector<AcsRequirement> redirecting;
  for (const auto& [address, parts] : paths) {
    const PciDevice& port = pci.devices.at(address);
    if (!port.acs) {
      out.skip(missing::config_space);
    } else if (redirects(port)) {
      redirecting.push_back({address, PortRole::other, no_redirect, std::nullopt});
    } else {
      out.pass();
    }
  }
  if (!redirecting.empty()) {
    report_redirect(redirecting, paths, machine, out);
  }
}

}  // namespace topotriage
