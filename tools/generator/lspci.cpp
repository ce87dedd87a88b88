// The lines of `lspci -nnDvvv` that matter, as pciutils 3.9 prints them.
#include <span>

#include <fmt/ranges.h>

#include "tools/generator/output.h"
#include "tools/generator/registers.h"

namespace topotriage::generator {
namespace {

char flag(bool set) {
  return set ? '+' : '-';
}

std::string bit_flags(std::span<const NamedBit> bits, uint32_t value) {
  std::string text;
  for (const NamedBit& bit : bits) {
    text += fmt::format("{}{}{}", text.empty() ? "" : " ", bit.name, flag((value >> bit.bit & 1) != 0));
  }
  return text;
}

std::string heading(const Device& device) {
  static const std::map<uint32_t, std::string_view> interfaces = {{0x010802, "NVM Express"},
                                                                  {0x030000, "VGA controller"},
                                                                  {0x060400, "Normal decode"},
                                                                  {0x080100, "8237"}};
  const Part& part = *device.part;
  std::string text =
      fmt::format("{} {} [{:04x}]: {} {} [{:04x}:{:04x}]", device.address, class_name(device.class_code),
                  device.class_code >> 8, vendor_name(part), part.lspci_name, part.vendor, part.device);
  if (device.dead) {
    return text + " (rev ff)\n";
  }
  if (revision(device) != 0) {
    text += fmt::format(" (rev {:02x})", revision(device));
  }
  if (interfaces.contains(device.class_code)) {
    text += fmt::format(" (prog-if {:02x} [{}])", device.class_code & 0xff, interfaces.at(device.class_code));
  }
  return text + "\n";
}

std::string speed_text(int generation) {
  return generation == 0 ? "unknown" : fmt::format("{}GT/s", link_speeds.at(generation));
}

std::string express_lines(const Device& device) {
  static const std::map<PortType, std::string_view> type_names = {{PortType::endpoint, "Endpoint"},
                                                                  {PortType::root, "Root Port"},
                                                                  {PortType::upstream, "Upstream Port"},
                                                                  {PortType::downstream, "Downstream Port"}};
  const auto remark = [&](int actual, int capable) {
    return actual < capable && !device.faces_down() ? " (downgraded)" : "";
  };
  const Link& link = device.link;
  std::string text = fmt::format(
      "\tCapabilities: [{:x}] Express (v2) {}{}, MSI 00\n"
      "\t\tLnkCap:\tPort #0, Speed {}, Width x{}, ASPM not supported\n"
      "\t\tLnkSta:\tSpeed {}{}, Width x{}{}\n",
      express_offset, type_names.at(device.type),
      device.faces_down() ? fmt::format(" (Slot{})", flag(device.slot.has_value())) : "",
      speed_text(device.capable.generation), device.capable.width, speed_text(link.generation),
      remark(link.generation, device.capable.generation), link.width,
      remark(link.width, device.capable.width));
  if (device.slot) {
    text += fmt::format(
        "\t\tSltCap:\tAttnBtn- PwrCtrl- MRL- AttnInd- PwrInd- HotPlug- Surprise-\n"
        "\t\t\tSlot #{}, PowerLimit 0W; Interlock- NoCompl-\n",
        *device.slot);
  }
  return text;
}

std::string vpd_lines(const Device& device) {
  static const std::map<std::string, std::string_view> labels = {
      {"PN", "Part number"}, {"SN", "Serial number"}, {"EC", "Engineering changes"}};
  std::string text =
      fmt::format("\tCapabilities: [{:x}] Vital Product Data\n\t\tProduct Name: {}\n\t\tRead-only fields:\n",
                  vpd_offset, vpd_product_name(device));
  for (const auto& [keyword, value] : device.vpd) {
    text += fmt::format("\t\t\t[{}] {}: {}\n", keyword,
                        labels.contains(keyword) ? labels.at(keyword) : "Vendor specific", value);
  }
  return text + "\t\t\t[RV] Reserved: checksum good, 0 byte(s) reserved\n\t\tEnd\n";
}

std::string extended_lines(const Device& device, Extended id) {
  switch (id) {
    case Extended::aer:
      return fmt::format("Advanced Error Reporting\n\t\tUESta:\t{}\n\t\tCESta:\t{}\n",
                         bit_flags(uncorrectable_bits, device.latched_uncorrectable),
                         bit_flags(correctable_bits, device.latched_correctable));
    case Extended::acs:
      return fmt::format("Access Control Services\n\t\tACSCap:\t{}\n\t\tACSCtl:\t{}\n",
                         bit_flags(acs_bits, *acs_capability(device)), bit_flags(acs_bits, *device.acs));
    case Extended::ats:
      return fmt::format(
          "Address Translation Service (ATS)\n\t\tATSCtl:\tEnable{}, Smallest Translation Unit: 00\n",
          flag(device.ats == Ats::on));
    case Extended::sriov:
      return fmt::format(
          "Single Root I/O Virtualization (SR-IOV)\n"
          "\t\tInitial VFs: {0}, Total VFs: {0}, Number of VFs: {0}, Function Dependency Link: 00\n"
          "\t\tVF offset: {1}, stride: 1, Device ID: {2:04x}\n",
          device.vfs, device.first_vf_offset, find_part("cx-vf")->device);
    case Extended::serial_number:
      return "Device Serial Number 00-00-00-00-00-00-00-00\n";
  }
  return {};
}

std::string detail_lines(const Device& device) {
  std::string text = device.dead ? "\t!!! Unknown header type 7f\n" : "";
  if (device.parent != nullptr && device.parent->slot && device.address.device == 0) {
    text += fmt::format("\tPhysical Slot: {}\n", *device.parent->slot);
  }
  if (device.numa_node >= 0) {
    text += fmt::format("\tNUMA node: {}\n", device.numa_node);
  }
  if (device.iommu_group) {
    text += fmt::format("\tIOMMU group: {}\n", *device.iommu_group);
  }
  if (device.dead) {
    return text;
  }
  if (device.is(Kind::bridge)) {
    text += fmt::format("\tBus: primary={:02x}, secondary={:02x}, subordinate={:02x}, sec-latency=0\n",
                        device.address.bus, device.secondary_bus, device.subordinate_bus);
  }
  text += express_lines(device);
  if (device.has_vpd) {
    text += vpd_lines(device);
  }
  for (const ExtendedCapability& capability : extended_capabilities(device)) {
    text +=
        fmt::format("\tCapabilities: [{:x} v1] {}", capability.offset, extended_lines(device, capability.id));
  }
  return text;
}

std::string hex_lines(const std::string& config) {
  const std::span bytes(reinterpret_cast<const unsigned char*>(config.data()), config.size());
  std::string text;
  for (size_t offset = 0; offset < bytes.size(); offset += 16) {
    text += fmt::format("{:02x}: {:02x}\n", offset, fmt::join(bytes.subspan(offset, 16), " "));
  }
  return text;
}

}  // namespace

std::string lspci_text(const Server& server, Hex hex) {
  std::string text;
  for (const Device* device : server.sorted()) {
    text += heading(*device) + detail_lines(*device);
    if (!driver_name(*device).empty()) {
      text += fmt::format("\tKernel driver in use: {}\n", driver_name(*device));
    }
    if (hex == Hex::yes) {
      text += hex_lines(config_space(*device));
    }
    text += "\n";
  }
  return text;
}

}  // namespace topotriage::generator
