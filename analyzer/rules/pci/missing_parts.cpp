// GPUs that should be on the bus and are not, and parts that do not fit their topology.
#include <algorithm>
#include <bit>
#include <set>
#include <tuple>

#include "analyzer/model/machine.h"
#include "analyzer/model/tables/device_ids.h"
#include "analyzer/rules/core/verdicts.h"
#include "analyzer/rules/pci/pci_wording.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

bool is_empty_port(const PciDevice& device) {
  return device.faces_down() && device.children.empty() && !device.is_dead();
}

// Ports of one model and width are twins if they have the same number at the same depth, or else if they are
// on the same switch.
auto place_in_tree(const PciDevice& port, const PciTree& pci, bool by_switch) {
  const int width = port.link_limit ? port.link_limit->value.width : 0;
  const Address number{0, 0, port.address.device, port.address.function};
  return std::tuple(port.vendor_id, port.device_id, width, pci.ancestors(port.address).size(),
                    by_switch ? port.parent.value_or(port.address) : number);
}

std::vector<const PciDevice*> empty_twins_of_gpu_ports(const PciTree& pci, bool by_switch) {
  std::set<decltype(place_in_tree(PciDevice(), pci, by_switch))> places;
  for (const PciDevice* gpu : pci.of_kind(DeviceKind::gpu)) {
    for (const PciDevice* port : pci.ancestors(gpu->address)) {
      places.insert(place_in_tree(*port, pci, by_switch));
    }
  }
  std::vector<const PciDevice*> ports = pci.of_kind(DeviceKind::bridge);
  std::erase_if(ports, [&](const PciDevice* port) {
    return !is_empty_port(*port) || !places.contains(place_in_tree(*port, pci, by_switch));
  });
  return ports;
}

// Where the missing GPUs belong; empty if too many ports qualify.
std::vector<const PciDevice*> ports_of_missing_gpus(const PciTree& pci, size_t missing_count) {
  std::vector<const PciDevice*> ports = empty_twins_of_gpu_ports(pci, false);
  if (ports.empty()) {
    ports = empty_twins_of_gpu_ports(pci, true);
  }
  if (ports.size() > missing_count) {
    std::erase_if(ports, [](const PciDevice* port) { return port->is_slot_occupied != true; });
  }
  return ports.size() <= missing_count ? ports : std::vector<const PciDevice*>();
}

FindingBuilder blame_empty_ports(const std::vector<const PciDevice*>& ports, Verdicts& out) {
  std::vector<Address> addresses;
  std::vector<Evidence> evidence;
  for (const PciDevice* port : ports) {
    addresses.push_back(port->address);
    evidence.push_back(port->evidence);
  }
  return out.fail(addresses).cite(evidence);
}

// Each of the report functions says whether it found a gap.

// A baseboard is sold full: one with NVSwitches has 8 or 16 GPUs, any other 1, 2, 4 or 8.
bool report_gap_on_baseboard(const Machine& machine, const std::vector<const PciDevice*>& gpus,
                             Verdicts& out) {
  constexpr size_t gpus_on_switched_board = 8;
  std::vector<const PciDevice*> switches = machine.pci.of_kind(DeviceKind::nvswitch);
  std::ranges::copy(machine.pci.of_kind(DeviceKind::nic_switch_manager), std::back_inserter(switches));
  const size_t count = gpus.size();
  size_t expected = count == 0 ? 0 : std::bit_ceil(count);
  // With fewer switches than any board has, this is a guest's share of one.
  constexpr size_t fewest_switches = 4;
  if (switches.size() >= fewest_switches && machine.host.is_guest == false) {
    expected = std::max(expected, gpus_on_switched_board);
  }
  // A guest may be given any share of a board, but hardly all but one of eight.
  if (count == expected || (machine.host.is_guest == true && count != gpus_on_switched_board - 1)) {
    return false;
  }
  const std::vector<const PciDevice*> ports = ports_of_missing_gpus(machine.pci, expected - count);
  const FindingBuilder finding =
      blame_empty_ports(ports, out)
          .say("The bus shows {} of the {} GPUs that this board has.", count, expected);
  if (ports.empty()) {
    finding.cite((gpus.empty() ? switches : gpus).back()->evidence);
  } else {
    finding.say("Nothing is below {}, whose siblings lead to GPUs.",
                part_labels(machine, finding.finding().devices));
  }
  return true;
}

// Cards come in any number, so an empty slot means something only where it spoils a full set.
bool report_gap_among_cards(const Machine& machine, const std::vector<const PciDevice*>& gpus,
                            Verdicts& out) {
  const size_t count = gpus.size();
  const std::vector<const PciDevice*> ports = ports_of_missing_gpus(machine.pci, 1);
  const bool is_one_model =
      std::ranges::all_of(gpus, [&](const PciDevice* gpu) { return gpu->model == gpus.front()->model; });
  if (ports.empty() || !is_one_model || count < 3 || !std::has_single_bit(count + 1) ||
      machine.host.is_guest == true) {
    return false;
  }
  const bool senses_card = ports.front()->is_slot_occupied == true;
  const bool is_server =
      count > 3 || (gpus.front()->has_class(pci_class::controller_3d) && ports.front()->parent);
  if (!senses_card && !is_server) {
    return false;
  }
  blame_empty_ports(ports, out)
      .rate(Severity::warning)
      .say("Nothing is below this port, while {} like it lead to GPUs. {}", count,
           senses_card ? "Its slot senses a card."
                       : "If the slot is meant to be empty, pass --ignore gpu-missing.");
  return true;
}

bool report_dma_functions_without_gpu(const Machine& machine, Verdicts& out) {
  bool has_found = false;
  for (const Complex& complex : machine.topology.complexes) {
    if (!complex.dma || !complex.gpus.empty() || !complex.shared_switch) {
      continue;
    }
    std::vector<const PciDevice*> ports = machine.pci.descendants(*complex.shared_switch);
    std::erase_if(ports, [](const PciDevice* port) { return !is_empty_port(*port); });
    blame_empty_ports(ports, out)
        .say("The GPU that belongs beside DMA function {} is not on the bus.", *complex.dma)
        .affect({*complex.dma})
        .cite(machine.pci.devices.at(*complex.dma).evidence);
    has_found = true;
  }
  return has_found;
}

// A filtered listing or a container may show any share of a switched board, but hardly all but one of eight.
// Where the input shows the container, even that is its share.
bool report_seven_of_eight(const Machine& machine, Verdicts& out) {
  constexpr int all_but_one = 7;
  const std::vector<const PciDevice*> on_bus = machine.pci.of_kind(DeviceKind::gpu);
  const Fact<int>& driven = machine.gpus.driver_count;
  if (!machine.platform.is_switched || machine.platform.mount == GpuMount::rack ||
      std::ssize(machine.gpus.all) > all_but_one) {
    return false;
  }
  const Evidence* evidence = nullptr;
  if (driven && driven->value == all_but_one && !machine.gpus.is_container_view) {
    evidence = &driven->evidence;
  } else if (!driven && std::ssize(on_bus) == all_but_one &&
             !machine.pci.of_kind(DeviceKind::nvswitch).empty()) {
    evidence = &on_bus.back()->evidence;
  }
  if (evidence == nullptr || machine.is_damaged(evidence->source)) {
    return false;
  }
  out.fail(Subject::host())
      .rate(Severity::warning)
      .say("The input shows 7 GPUs of a board that has 8.")
      .cite(*evidence)
      .advise(Action::collect_more,
              "Count the GPUs in the whole output of lspci on the host. If one is missing there, power-cycle "
              "the node, and have the board serviced if it stays away.")
      .run("lspci -nn -d 10de:");
  return true;
}

}  // namespace

void check_no_gpu_is_missing(const Machine& machine, Verdicts& out) {
  if (!machine.pci.is_complete) {
    if (!report_seven_of_eight(machine, out)) {
      out.skip(machine.pci.devices.empty() ? missing::pci_listing : missing::whole_pci_listing);
    }
    return;
  }
  if (report_dma_functions_without_gpu(machine, out)) {
    return;
  }
  const std::vector<const PciDevice*> gpus = machine.pci.of_kind(DeviceKind::gpu);
  std::vector<const PciDevice*> modules = gpus;
  std::erase_if(modules, [](const PciDevice* gpu) { return role_of(*gpu) != PartRole::gpu_module; });
  const bool has_nvswitch = !machine.pci.of_kind(DeviceKind::nvswitch).empty();
  // Where the driver answers for more GPUs than the listing has, the listing is cut.
  const auto queried = std::ranges::count(machine.gpus.all, true, &Gpu::is_queried);
  if (static_cast<size_t>(queried) > gpus.size()) {
    out.skip(missing::whole_pci_listing);
    return;
  }
  const bool has_gap = modules.empty() && !has_nvswitch
                           ? report_gap_among_cards(machine, gpus, out)
                           : report_gap_on_baseboard(machine, modules.empty() ? gpus : modules, out);
  if (has_gap) {
    return;
  }
  if (machine.pci.has_hierarchy) {
    out.pass(gpus.size());
  } else {
    out.skip(missing::pci_tree, gpus.size());
  }
}

void check_parts_fit_topology(const Machine& machine, Verdicts& out) {
  const Topology& topology = machine.topology;
  std::set<Address> in_doubt;
  for (const TopologyError& error : topology.errors) {
    in_doubt.insert(error.devices.begin(), error.devices.end());
    if (error.type == ErrorType::topology_unexpected) {
      out.fail(error.devices).say("{}", error.message).cite(error.evidence);
    } else if (!error.devices.empty()) {
      out.skip(missing::known_shape);
    }
  }
  if (topology.topology_class == TopologyClass::unknown) {
    out.skip(missing::pci_tree);
  }
  for (const Complex& complex : topology.complexes) {
    out.pass(complex.dma && !in_doubt.contains(*complex.dma) ? 1 : 0);
  }
}

}  // namespace topotriage
