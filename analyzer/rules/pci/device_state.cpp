// Whether each device answers, has its BARs, and is bound to the right driver.
#include <algorithm>
#include <map>
#include <set>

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
    finding.say("Its config space reads all ones: it has lost power or its link.");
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

// The live GPUs by the name of their driver, which is empty for none.
std::map<std::string, std::vector<const PciDevice*>> gpus_by_driver(const PciTree& pci, Verdicts& out) {
  std::map<std::string, std::vector<const PciDevice*>> groups;
  for (const PciDevice* gpu : pci.of_kind(DeviceKind::gpu)) {
    if (!gpu->driver) {
      out.skip(missing::bound_drivers);
    } else if (!gpu->is_dead()) {
      groups[gpu->driver->value].push_back(gpu);
    }
  }
  return groups;
}

std::string_view kind_of_other_driver(std::string_view driver) {
  for (const std::string_view kind : {"nouveau", "nova", "vfio"}) {
    if (contains(to_lower(driver), kind)) {
      return kind;
    }
  }
  return {};
}

FindingBuilder report_binding(const std::vector<const PciDevice*>& gpus, Verdicts& out) {
  std::vector<Address> addresses;
  std::vector<Evidence> evidence;
  for (const PciDevice* gpu : gpus) {
    addresses.push_back(gpu->address);
    evidence.push_back(gpu->driver->evidence);
  }
  return out.fail(addresses, gpus.size()).cite(evidence);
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
          .say("Its config space reads all ones, so it does not answer on the bus.")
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

void check_gpus_have_a_driver(const Machine& machine, Verdicts& out) {
  const auto groups = gpus_by_driver(machine.pci, out);
  for (const auto& [driver, gpus] : groups) {
    if (!driver.empty()) {
      out.pass(gpus.size());
      continue;
    }
    const FindingBuilder finding =
        report_binding(gpus, out).say("No driver is bound to {}.", count_of(gpus.size(), "GPU"));
    if (groups.contains("nvidia")) {
      finding.say("The nvidia driver has taken the others.")
          .blame(Blames::unknown)
          .advise(Action::collect_more, "Read in the kernel log why the driver refused the GPU.")
          .run("sudo dmesg | grep NVRM");
    }
  }
}

void check_gpus_have_nvidias_driver(const Machine& machine, Verdicts& out) {
  for (const auto& [driver, gpus] : gpus_by_driver(machine.pci, out)) {
    if (driver == "nvidia") {
      out.pass(gpus.size());
    }
    // A cut line leaves the start of a name.
    if (std::string_view("nvidia").starts_with(driver)) {
      continue;
    }
    const std::string count = count_of(gpus.size(), "GPU");
    const FindingBuilder finding = report_binding(gpus, out).because(kind_of_other_driver(driver));
    if (contains(driver, "vfio") || driver == "pci-stub" || driver == "pciback") {
      finding.say("{} holds {} for virtual machines, out of nvidia-smi's sight.", driver, count)
          .rate(Severity::info)
          .advise(Action::none,
                  "Nothing, if they are meant to be passed through. Otherwise remove their ids from that "
                  "driver's options.");
    } else {
      finding.say("{} holds {}, so the nvidia driver cannot.", driver, count);
    }
  }
}

}  // namespace topotriage
