#include "analyzer/compare/rma/part_details.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "analyzer/rules/core/gpu_findings.h"
#include "parsers/facts/text.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

std::string text_of_fact(const Fact<std::string>& fact) {
  return fact ? fact->value : "";
}

void want(SuspectPart& part, const std::string& value, MissingDetail detail) {
  if (value.empty()) {
    part.missing.push_back(std::move(detail));
  }
}

// An NVL72 tray has a place in its rack, and a card has the server's slot.
std::string slot_of_gpu(const Gpu& gpu, const PciDevice* device) {
  std::vector<std::string> words;
  if (device != nullptr && device->slot) {
    words.push_back(*device->slot);
  }
  for (const auto& [field, name] :
       {std::pair(GpuField::chassis_serial, "chassis"), std::pair(GpuField::chassis_slot, "chassis slot"),
        std::pair(GpuField::tray_index, "tray")}) {
    if (const auto value = gpu.readings.get(field); value && gpu.readings.get(GpuField::chassis_serial)) {
      words.push_back(fmt::format("{} {}", name, value->value));
    }
  }
  return fmt::format("{}", fmt::join(words, ", "));
}

std::optional<bool> is_flag_raised(const Gpu* gpu, GpuField field) {
  return gpu != nullptr && gpu->readings.get(field) ? std::optional(raised_flag(*gpu, field).has_value())
                                                    : std::nullopt;
}

bool has_finding_marked(const SuspectPart& part, Event event) {
  return std::ranges::count(part.findings, event, &Finding::event) > 0;
}

// A GPU retires pages or remaps rows, never both.
std::vector<ReturnCriterion> criteria_of_gpu(const SuspectPart& part, const Gpu* gpu) {
  if (gpu != nullptr && gpu->readings.get(GpuField::pages_retired_double_bit) &&
      !gpu->readings.get(GpuField::remap_failed)) {
    return {{"60 or more memory pages are retired", retired_pages(*gpu) >= retired_pages_for_return}};
  }
  std::vector<ReturnCriterion> criteria = {
      {"row remapping has failed", has_finding_marked(part, event::dcgm_remap_failed)
                                       ? true
                                       : is_flag_raised(gpu, GpuField::remap_failed)},
      {"the SRAM error threshold is exceeded", has_finding_marked(part, event::dcgm_sram_threshold)
                                                   ? true
                                                   : is_flag_raised(gpu, GpuField::sram_threshold_exceeded)}};
  if (is_flag_raised(gpu, GpuField::unrepairable_memory) == true) {
    criteria.push_back({"the GPU reports unrepairable memory", true});
  }
  return criteria;
}

std::string query_of_gpu(const std::optional<Address>& address, std::optional<int> index) {
  if (address) {
    return fmt::format("nvidia-smi -q -i {}", *address);
  }
  return index ? fmt::format("nvidia-smi -q -i {}", *index) : "nvidia-smi -q";
}

bool has_source_format(const Machine& machine, const std::string& format) {
  return std::ranges::any_of(machine.sources,
                             [&](const Source& source) { return source.formats.contains(format); });
}

void add_grounds_for_gpu(SuspectPart& part, const Gpu* gpu) {
  part.criteria = criteria_of_gpu(part, gpu);
  if (!part.meets_criteria().has_value()) {
    part.missing.push_back({"criteria", "the flags for a return",
                            query_of_gpu(part.address, gpu == nullptr ? std::nullopt : gpu->index)});
  }
  if (!has_source_format(*part.machine, "nvidia-bug-report")) {
    part.missing.push_back(
        {"bug_report", "a bug report, taken straight after the failure", "sudo nvidia-bug-report.sh"});
  }
  part.missing.push_back(
      {"field_diagnostic",
       "the log of NVIDIA's field diagnostic, which the server's vendor supplies; DCGM does not replace it"});
}

}  // namespace

SuspectPart describe_gpu_part(const Machine& machine, const Gpu& gpu) {
  const PciDevice* device = gpu.address ? machine.pci.find(*gpu.address) : nullptr;
  SuspectPart part{.kind = PartKind::gpu,
                   .name = gpu.index ? gpu.label() : "GPU",
                   .address = gpu.address,
                   .model = gpu.name.value_or(device == nullptr ? "" : device->model),
                   .serial = gpu.serial.value_or(""),
                   .uuid = gpu.uuid.value_or(""),
                   .part_number = text_of_fact(gpu.readings.get(GpuField::gpu_part_number)),
                   .board_part_number = text_of_fact(gpu.readings.get(GpuField::board_part_number)),
                   .firmware = gpu.vbios_version.value_or(""),
                   .inforom = text_of_fact(gpu.readings.get(GpuField::inforom_version)),
                   .slot = slot_of_gpu(gpu, device),
                   .module_id = gpu.module_id};
  // Every PCIe card gives the same module id.
  if (contains(to_lower(part.model), "pcie") || contains(part.model, " NVL") || contains(part.model, "RTX")) {
    part.module_id.reset();
  }
  const std::string query = query_of_gpu(gpu.address, gpu.index);
  want(part, part.model, {"model", "model", query});
  if (!contains(part.model, "GeForce")) {
    want(part, part.serial, {"serial", "serial", query});
  }
  want(part, part.uuid, {"uuid", "UUID", query});
  want(part, part.part_number, {"part_number", "part number", query});
  want(part, part.firmware, {"firmware", "VBIOS version", query});
  if (!part.module_id) {
    want(part, part.slot, {"slot", "slot", "sudo dmidecode -t slot"});
  }
  return part;
}

SuspectPart describe_pci_part(const Machine& machine, PartKind kind, Address address) {
  SuspectPart part{.kind = kind, .name = machine.name_of(address), .address = address};
  if (const PciDevice* device = machine.pci.find(address)) {
    part.model = device->model.empty() ? device->listed_name.value_or("") : device->model;
    part.serial = device->vpd_field("SN").value_or("");
    part.part_number = device->vpd_field("PN").value_or("");
    part.slot = device->slot.value_or("");
  }
  if (kind != PartKind::nic) {
    want(part, part.serial, {"serial", "serial and part number", "sudo ipmitool fru"});
  }
  return part;
}

SuspectPart describe_nic_part(const Machine& machine, std::optional<Address> address, const RdmaPort* port) {
  SuspectPart part = address ? describe_pci_part(machine, PartKind::nic, address->function_zero())
                             : SuspectPart{.kind = PartKind::nic, .name = "NIC"};
  if (port != nullptr) {
    part.name = port->adapter.empty() ? part.name : port->adapter;
    part.model = part.model.empty() ? port->chip.value_or("") : part.model;
    part.serial = port->serial.value_or(part.serial);
    part.uuid = port->card_guid.value_or("");
    part.part_number = port->part_number.value_or(part.part_number);
    part.firmware = text_of_fact(port->firmware);
  }
  const std::string listing =
      address ? fmt::format("sudo lspci -vvv -s {}", *address) : "sudo lspci -vvv -d 15b3:";
  want(part, part.model, {"model", "model", listing});
  want(part, part.serial, {"serial", "serial", listing});
  want(part, part.part_number, {"part_number", "part number", listing});
  want(part, part.slot, {"slot", "slot", "sudo dmidecode -t slot"});
  want(part, part.firmware, {"firmware", "firmware version", "ibv_devinfo"});
  return part;
}

SuspectPart describe_cable_part(const RdmaPort& port) {
  const CableModule& cable = port.readings.cable;
  SuspectPart part{.kind = PartKind::cable,
                   .name = port.adapter.empty() ? "" : port.label(),
                   .address = port.address,
                   .model = std::string(trim(text_of_fact(cable.vendor) + " " + text_of_fact(cable.type))),
                   .serial = text_of_fact(cable.serial),
                   .part_number = text_of_fact(cable.part_number),
                   .firmware = text_of_fact(cable.firmware)};
  part.slot = part.name;
  const std::string device = port.address ? to_string(*port.address) : port.adapter;
  const std::string query =
      fmt::format("sudo mlxlink -d {} -m -c", device.empty() ? "DEVICE" : shell_word(device));
  want(part, part.model, {"model", "maker and type", query});
  want(part, part.serial, {"serial", "serial", query});
  want(part, part.part_number, {"part_number", "part number", query});
  part.missing.push_back(
      {"swap_test",
       "whether the fault follows the cable to another port, after cleaning and reseating both ends"});
  return part;
}

SuspectPart describe_labelled_part(PartKind kind, const std::string& label) {
  SuspectPart part{.kind = kind, .name = label, .slot = label};
  const std::string listing = kind == PartKind::dimm ? "sudo dmidecode -t memory" : "sudo ipmitool fru";
  part.missing = {
      {"model", "model", listing}, {"serial", "serial", listing}, {"part_number", "part number", listing}};
  // EDAC counts from 0 and boards from 1, so its label has sent people to the wrong socket.
  const bool is_kernel_label = contains(label, "#") || label.starts_with("node");
  if (label.empty() || is_kernel_label) {
    part.missing.push_back({"slot",
                            "the slot as the board names it, which may be one that is listed here too",
                            "sudo ipmitool sel elist"});
  }
  return part;
}

void add_grounds_for_return(SuspectPart& part, const Gpu* gpu) {
  if (part.kind == PartKind::gpu) {
    add_grounds_for_gpu(part, gpu);
  }
  if (part.kind != PartKind::cable) {
    part.missing.push_back(
        {"server_serial", "the server's serial", "sudo dmidecode -s system-serial-number"});
  }
}

}  // namespace topotriage
