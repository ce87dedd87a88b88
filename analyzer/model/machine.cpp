#include "analyzer/model/machine.h"

#include <algorithm>

#include "analyzer/model/mixed_input.h"
#include "analyzer/model/nic/probes.h"
#include "analyzer/model/platform/logged_devices.h"

namespace topotriage {
namespace {

void fill_cross_numa_peers(const Matrix& matrix, Gpus& gpus) {
  for (Gpu& gpu : gpus.all) {
    for (const auto& [first, second] : matrix.sys_pairs) {
      if (gpu.index == first || gpu.index == second) {
        gpu.cross_numa_peers.push_back(gpu.index == first ? second : first);
      }
    }
    std::ranges::sort(gpu.cross_numa_peers);
  }
}

void complete_host(Machine& machine) {
  Host& host = machine.host;
  machine.gpus.is_container_view = machine.gpus.is_container_view || host.has_container_name();
  for (const auto& version : {machine.gpus.driver_version, machine.timeline.driver_version}) {
    host.driver_version = host.driver_version ? host.driver_version : version;
  }
  if (!host.is_guest && (machine.pci.looks_virtual == true || machine.gpus.looks_virtual == true)) {
    host.is_guest = true;
  }
  for (const auto& is_virtual : {machine.pci.looks_virtual, machine.gpus.looks_virtual}) {
    host.is_guest = host.is_guest ? host.is_guest : is_virtual;
  }
}

}  // namespace

bool Machine::has_error(ErrorType type) const {
  return std::ranges::count(errors, type, &InputError::type) > 0;
}

bool Machine::is_damaged(std::string_view source) const {
  const auto is_loss_in_source = [&](const InputError& error) {
    return error.source == source && error.type != ErrorType::input_mixed;
  };
  const auto is_suspect = [&](const Source& known) { return known.is_suspect && known.name == source; };
  return std::ranges::any_of(errors, is_loss_in_source) || std::ranges::any_of(sources, is_suspect);
}

std::string Machine::name_of(Address address) const {
  if (const Gpu* gpu = gpus.at_address(address)) {
    return gpu->index ? gpu->label() : "GPU";
  }
  const PciDevice* device = pci.find(address);
  if (device == nullptr) {
    return std::string(to_string(role_of_device(*this, address)));
  }
  if (!device->rdma_names.empty()) {
    return device->rdma_names.front();
  }
  switch (device->kind) {
    case DeviceKind::gpu:
      return "GPU";
    case DeviceKind::nvswitch:
      return "NVSwitch";
    case DeviceKind::nic:
    case DeviceKind::nic_vf:
      return "NIC";
    case DeviceKind::nic_dma:
      return "DMA function";
    case DeviceKind::nic_switch_manager:
      return "NVSwitch manager";
    case DeviceKind::bridge:
      return "port";
    case DeviceKind::nvme:
      return "NVMe drive";
    default:
      return "device";
  }
}

Machine build_machine(const Facts& facts, std::optional<bool> virtualization_given) {
  Machine machine{
      .virtualization_given = virtualization_given, .sources = facts.sources, .errors = facts.errors};
  std::ranges::stable_sort(machine.sources, {}, &Source::name);
  check_for_mixed_input(facts, machine.errors);

  machine.host = build_host(facts);
  machine.pci = build_pci_tree(facts, machine.errors);
  machine.nic_boards = group_nic_boards(machine.pci);
  machine.timeline = build_timeline(facts, machine.pci);
  machine.server = build_server(facts, machine.timeline);
  machine.gpus = merge_gpus(facts, machine.pci, machine.timeline, machine.errors);
  machine.dcgm = merge_dcgm_outputs(facts, machine.gpus);
  add_dcgm_xids(machine.dcgm, facts, machine.timeline);
  complete_host(machine);

  machine.topology =
      classify_topology(machine.pci, machine.nic_boards, machine.host.is_guest.value_or(false));
  machine.matrix = choose_matrix(facts, machine.errors);
  if (machine.matrix && !machine.matrix->hides_nvlink) {
    fill_cross_numa_peers(*machine.matrix, machine.gpus);
  }
  machine.rdma_ports = merge_rdma_ports(facts, machine.pci);
  machine.probes = sorted_probes(facts.probes);
  machine.platform = identify_platform({machine.pci, machine.gpus, machine.matrix, machine.timeline,
                                        virtualization_given ? virtualization_given : machine.host.is_guest});
  machine.services = assess_services(facts, machine.host, machine.timeline, machine.platform);
  machine.software = build_software(facts.software, machine.host, machine.timeline);
  machine.cluster = facts.cluster;

  std::ranges::sort(machine.errors);
  const auto repeats = std::ranges::unique(machine.errors);
  machine.errors.erase(repeats.begin(), repeats.end());
  return machine;
}

}  // namespace topotriage
