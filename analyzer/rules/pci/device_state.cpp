// Whether each device answers, has its BARs, and is bound to the right driver.
#include <algorithm>
#include <set>

#include <fmt/ranges.h>

#include "analyzer/model/machine.h"
#include "analyzer/rules/core/verdicts.h"
#include "analyzer/rules/pci/pci_wording.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

// A dead switch is one cause, not one for each device below it.
const PciDevice& highest_dead_part(const PciDevice& device, const PciTree& pci) {
  const PciDevice* first = pci.find(device.address.function_zero());
  const PciDevice* highest = first != nullptr && first->is_dead() ? first : &device;
  for (const PciDevice* bridge : pci.ancestors(device.address)) {
    highest = bridge->is_dead() ? bridge : highest;
  }
  return *highest;
}

void report_dead_part(const PciDevice& part, size_t dead_devices, const Machine& machine, Verdicts& out) {
  const FindingBuilder finding =
      out.fail(part.address, dead_devices).brief("no answer on PCI").cite(part.reads_all_ones->evidence);
  if (part.kind != DeviceKind::bridge) {
    finding.say("The device's config space reads all ones: it has lost power or its link.");
    return;
  }
  std::vector<Address> cut_off;
  for (const PciDevice* below : machine.pci.descendants(part.address)) {
    if (below->kind != DeviceKind::bridge && below->kind != DeviceKind::other && !below->is_vf) {
      cut_off.push_back(below->address);
    }
  }
  finding
      .say("This PCIe switch reads all ones: it has lost power or its link, and cuts off {}.",
           part_labels(machine, cut_off))
      .affect(cut_off);
}

}  // namespace

// A GPU that is dead by itself has a code of its own.
void check_devices_respond(const Machine& machine, Verdicts& out) {
  const PciTree& pci = machine.pci;
  if (pci.devices.empty()) {
    out.skip(missing::pci_listing);
  }
  std::map<Address, size_t> dead_below;
  for (const Address address : pci.devices_that_matter()) {
    const PciDevice& device = pci.devices.at(address);
    if (device.kind == DeviceKind::gpu) {
      continue;
    }
    if (device.is_dead()) {
      ++dead_below[highest_dead_part(device, pci).address];
    } else if (device.reads_all_ones) {
      out.pass();
    } else {
      out.skip(missing::config_space);
    }
  }
  for (const auto& [address, count] : dead_below) {
    report_dead_part(pci.devices.at(address), count, machine, out);
  }
}

void check_gpus_answer_on_bus(const Machine& machine, Verdicts& out) {
  for (const PciDevice* gpu : machine.pci.of_kind(DeviceKind::gpu)) {
    if (gpu->is_dead()) {
      out.fail(gpu->address)
          .say("The GPU's config space reads all ones, so it does not answer on the bus.")
          .cite(gpu->reads_all_ones->evidence);
    } else if (gpu->reads_all_ones) {
      out.pass();
    } else {
      out.skip(missing::config_space);
    }
  }
}

// One shortage of address space hits many devices, so they make one finding.
void check_bars_have_addresses(const Machine& machine, Verdicts& out) {
  std::vector<Address> devices;
  std::vector<Evidence> evidence;
  std::set<int> bars;
  for (const Address address : machine.pci.devices_that_matter()) {
    const PciDevice& device = machine.pci.devices.at(address);
    if (device.kind == DeviceKind::bridge || device.is_vf || device.is_dead()) {
      continue;
    }
    if (!device.unassigned_bars) {
      out.skip(missing::bar_assignment);
    } else if (device.unassigned_bars->value.empty()) {
      out.pass();
    } else {
      bars.insert(device.unassigned_bars->value.begin(), device.unassigned_bars->value.end());
      devices.push_back(address);
      evidence.push_back(device.unassigned_bars->evidence);
    }
  }
  if (!devices.empty()) {
    out.fail(devices, devices.size())
        .say("BAR {} of {} has no address, so the driver cannot reach the memory behind it.",
             fmt::join(bars, ", "), part_labels(machine, devices))
        .cite(evidence);
  }
}

}  // namespace topotriage
