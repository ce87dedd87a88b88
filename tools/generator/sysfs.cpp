// The part of /sys that the collector saves.
#include <algorithm>
#include <span>

#include "parsers/facts/text.h"
#include "tools/generator/output.h"
#include "tools/generator/registers.h"

namespace topotriage::generator {
namespace {

// A relative link from an entry of `folder` to `target`; both are below sys/.
std::string sysfs_link(std::string_view folder, std::string_view target) {
  std::string link = "-> ";
  for (auto levels = std::ranges::count(folder, '/'); levels > 0; --levels) {
    link += "../";
  }
  return link + std::string(after(target, "sys/"));
}

std::string sysfs_speed(int generation) {
  if (generation == 0) {
    return "Unknown";
  }
  return fmt::format("{}{} GT/s PCIe", link_speeds.at(generation), generation == 1 ? "" : ".0");
}

// The uncorrectable files both list every error, and each counts those of its own severity.
std::string aer_counters(const Device& device, std::span<const NamedBit> bits, bool fatal,
                         std::string_view total_name) {
  std::string text;
  int total = 0;
  for (const NamedBit& bit : bits) {
    const auto planted = device.aer_counts.find(std::string(bit.name));
    const int count = planted != device.aer_counts.end() && bit.fatal == fatal ? planted->second : 0;
    text += fmt::format("{} {}\n", bit.name == "AdvNonFatalErr" ? "NonFatalErr" : bit.name, count);
    total += count;
  }
  return text + fmt::format("{} {}", total_name, total);
}

Fields pci_attributes(const Device& device) {
  // The ids are cached; the link registers of a dead device read all ones.
  const Link capable = device.dead ? Link{6, 63} : device.capable;
  const Link link = device.dead ? Link{0, 63} : device.link;
  Fields attributes = {
      {"modalias", modalias(device)},
      {"vendor", fmt::format("0x{:04x}", device.part->vendor)},
      {"device", fmt::format("0x{:04x}", device.part->device)},
      {"class", fmt::format("0x{:06x}", device.class_code)},
      {"irq", "0"},  // lspci reads a tree only if it has this and `resource`
      {"resource", "0x0000000000000000 0x0000000000000000 0x0000000000000000"},
      {"numa_node", std::to_string(device.numa_node)},
      {"max_link_speed", sysfs_speed(capable.generation)},
      {"max_link_width", std::to_string(capable.width)},
      {"current_link_speed", sysfs_speed(link.generation)},
      {"current_link_width", std::to_string(link.width)},
  };
  if (device.physical_function == nullptr) {
    attributes.emplace_back("aer_dev_correctable",
                            aer_counters(device, correctable_bits, false, "TOTAL_ERR_COR"));
    attributes.emplace_back("aer_dev_nonfatal",
                            aer_counters(device, uncorrectable_bits, false, "TOTAL_ERR_NONFATAL"));
    attributes.emplace_back("aer_dev_fatal",
                            aer_counters(device, uncorrectable_bits, true, "TOTAL_ERR_FATAL"));
  }
  return attributes;
}

Fields infiniband_attributes(const Device& device) {
  static const std::map<int, std::string_view> rate_names = {
      {40, "QDR"}, {100, "EDR"}, {200, "HDR"}, {400, "NDR"}, {800, "XDR"}};
  const bool up = device.port_up && !device.dead;
  const int rate = up ? device.rate : 40;  // mlx5 gives this rate for a port with no link
  Fields attributes = {
      {"fw_ver", device.firmware},
      {"board_id", fmt::format("MT_{:010}", device.part->device)},
      {"ports/1/state", up ? "4: ACTIVE" : "1: DOWN"},
      {"ports/1/phys_state", up ? "5: LinkUp" : "2: Polling"},
      {"ports/1/rate", fmt::format("{} Gb/sec (4X {})", rate, rate_names.at(rate))},
      {"ports/1/link_layer", device.is_ethernet() ? "Ethernet" : "InfiniBand"},
  };
  if (!device.manages_nvswitches) {
    attributes.emplace_back("ports/1/counters/symbol_error", std::to_string(device.symbol_errors));
    attributes.emplace_back("ports/1/counters/link_downed", std::to_string(device.link_downed));
  }
  return attributes;
}

void add_attributes(const std::string& folder, const Fields& attributes, Files& files) {
  for (const auto& [name, value] : attributes) {
    files[fmt::format("{}/{}", folder, name)] = value + "\n";
  }
}

void add_function(const Device& device, Files& files) {
  const std::string& path = device.path;
  files[fmt::format("sys/bus/pci/devices/{}", device.address)] = sysfs_link("sys/bus/pci/devices", path);
  files[path + "/config"] = config_space(device);
  add_attributes(path, pci_attributes(device), files);
  if (device.has_vpd && !device.dead) {
    files[path + "/vpd"] = vpd_bytes(device);
  }
  if (!driver_name(device).empty()) {
    const std::string driver = fmt::format("sys/bus/pci/drivers/{}", driver_name(device));
    files[driver + "/"] = "";
    files[path + "/driver"] = sysfs_link(path, driver);
  }
  if (device.iommu_group) {
    const std::string group = fmt::format("sys/kernel/iommu_groups/{}", *device.iommu_group);
    files[group + "/type"] = "DMA-FQ\n";
    files[path + "/iommu_group"] = sysfs_link(path, group);
  }
  if (device.physical_function != nullptr) {
    files[path + "/physfn"] = fmt::format("-> ../{}", device.physical_function->address);
  }
  for (const auto& [subsystem, name] : child_names(device)) {
    files[fmt::format("{}/{}/{}/", path, subsystem, name)] = "";
  }
  if (device.is_rdma()) {
    add_attributes(path + "/infiniband/" + device.name, infiniband_attributes(device), files);
  }
  if (device.slot) {
    files[fmt::format("sys/bus/pci/slots/{}/address", *device.slot)] =
        fmt::format("{:04x}:{:02x}:00\n", device.address.domain, device.secondary_bus);
  }
}

}  // namespace

std::string modalias(const Device& device) {
  const uint32_t code = device.class_code;
  return fmt::format("pci:v{0:08X}d{1:08X}sv{0:08X}sd00000001bc{2:02X}sc{3:02X}i{4:02X}", device.part->vendor,
                     device.part->device, code >> 16, code >> 8 & 0xff, code & 0xff);
}

std::string_view driver_name(const Device& device) {
  static const std::map<Kind, std::string_view> drivers = {{Kind::bridge, "pcieport"},
                                                           {Kind::gpu, "nvidia"},
                                                           {Kind::nvswitch, "nvidia-nvswitch"},
                                                           {Kind::nic, "mlx5_core"},
                                                           {Kind::nic_vf, "mlx5_core"},
                                                           {Kind::nic_dma, "mlx5_ib"},
                                                           {Kind::nvme, "nvme"},
                                                           {Kind::other, ""}};
  return device.physical_function != nullptr ? "vfio-pci" : drivers.at(device.part->kind);
}

Fields child_names(const Device& device) {
  const Address& at = device.address;
  if (device.is_rdma()) {
    const std::string domain = at.domain == 0 ? "" : fmt::format("P{}", at.domain);
    return {{"infiniband", device.name},
            {"net", fmt::format("{}{}p{}s{}f{}", device.is_ethernet() ? "en" : "ib", domain, at.bus,
                                at.device, at.function)}};
  }
  if (device.is(Kind::gpu)) {
    return {{"drm", fmt::format("card{}", after(device.name, "gpu"))}};
  }
  if (device.is(Kind::nvme)) {
    return {{"nvme", device.name}};
  }
  return {};
}

void add_sysfs(const Server& server, Files& files) {
  for (const Device& device : server.devices) {
    add_function(device, files);
  }
  add_attributes("sys/class/dmi/id", {{"product_name", server.product}, {"bios_version", server.bios}},
                 files);
}

}  // namespace topotriage::generator
