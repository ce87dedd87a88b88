// `dump`: one JSON object for each PCI function, in the form that `rdma_topo -F` reads.
#include <algorithm>

#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>
#include <zlib.h>

#include "analyzer/compat/rdma_topo_layout.h"
#include "analyzer/report/rdma_topo/answer.h"
#include "analyzer/report/rdma_topo/commands.h"
#include "parsers/facts/text.h"

namespace topotriage::rdma_topo {
namespace {

using DumpJson = nlohmann::ordered_json;

// Base64 of zlib.
std::string pack_dump_bytes(const std::string& bytes) {
  uLongf size = compressBound(bytes.size());
  std::vector<Bytef> packed(size);
  if (compress(packed.data(), &size, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()) != Z_OK) {
    throw Failure(ErrorType::output_failed, "zlib cannot compress");
  }
  namespace iterators = boost::archive::iterators;
  using Base64 = iterators::base64_from_binary<iterators::transform_width<const Bytef*, 6, 8>>;
  return std::string(Base64(packed.data()), Base64(packed.data() + size)) +
         std::string((3 - size % 3) % 3, '=');
}

std::string vpd_resource(char tag, const std::string& data) {
  return std::string{tag, static_cast<char>(data.size() & 0xffU), static_cast<char>(data.size() >> 8U)} +
         data;
}

// lspci shows VPD only as text.
std::string encode_vpd(const Vpd& vpd) {
  constexpr size_t longest_value = 255;
  std::string fields;
  for (const auto& [keyword, value] : vpd.fields) {
    if (keyword.size() == 2 && value.size() <= longest_value) {
      fields += fmt::format("{}{}{}", keyword, static_cast<char>(value.size()), value);
    }
  }
  constexpr char name_tag = '\x82';
  constexpr char read_only_tag = '\x90';
  constexpr char end_tag = '\x78';
  return vpd_resource(name_tag, vpd.product_name) + vpd_resource(read_only_tag, fields) + end_tag;
}

std::string real_path_of(const PciDevice& device, const PciTree& pci) {
  if (device.sysfs_path) {
    return *device.sysfs_path;
  }
  Devices chain = pci.ancestors(device.address);
  std::ranges::reverse(chain);
  chain.push_back(&device);
  const Address top = chain.front()->address;
  return fmt::format("/sys/devices/pci{:04x}:{:02x}/{}", top.domain, top.bus,
                     fmt::join(addresses_of(chain), "/"));
}

std::string modalias_of(const PciDevice& device) {
  const uint32_t class_code = device.class_code.value_or(0);
  return fmt::format("pci:v{:08X}d{:08X}sv{:08X}sd{:08X}bc{:02X}sc{:02X}i{:02X}",
                     device.vendor_id.value_or(0), device.device_id.value_or(0),
                     device.subsystem_vendor_id.value_or(0), device.subsystem_id.value_or(0),
                     class_code >> 16U, (class_code >> 8U) & 0xffU, class_code & 0xffU);
}

DumpJson dump_item_of(const PciDevice& device, const PciTree& pci) {
  DumpJson item;
  item["realpath"] = real_path_of(device, pci);
  item["config"] = device.config_bytes ? DumpJson(pack_dump_bytes(*device.config_bytes)) : DumpJson();
  item["iommu_group"] = device.iommu_group ? DumpJson(device.iommu_group->value) : DumpJson();
  item["modalias"] = modalias_of(device);
  const std::optional<int> node = numa_node_of(device);
  item["numa_node"] = node ? DumpJson(*node) : DumpJson();
  if (device.vpd) {
    item["vpd"] = pack_dump_bytes(device.vpd_bytes ? *device.vpd_bytes : encode_vpd(device.vpd->value));
  }
  item["subsystems"] = DumpJson::object();
  for (const char* subsystem : {"net", "infiniband", "drm", "nvme"}) {
    if (const auto names = device.child_names.find(subsystem); names != device.child_names.end()) {
      item["subsystems"][subsystem] = names->second;
    }
  }
  return item;
}

// A dump has no way to say "unknown", so whoever reads it would take these gaps for facts.
void report_gaps_in_dump(const PciTree& pci, Answer& answer) {
  const auto without_config = std::ranges::count_if(
      pci.devices, [](const auto& entry) { return entry.second.config_bytes == nullptr; });
  if (without_config > 0) {
    answer.errors.push_back(fmt::format("the dump lacks config space for {}; lspci shows it with -xxxx.",
                                        count_of(static_cast<size_t>(without_config), "PCI function")));
  }
  if (!pci.is_complete) {
    answer.errors.emplace_back("the dump holds only some of the PCI devices.");
  }
  if (!pci.has_iommu) {
    answer.caveats.emplace_back(
        "The input does not show IOMMU groups. The dump reads as if there were none.");
  }
}

}  // namespace

CommandOutput dump(const Machine& machine) {
  const PciTree& pci = machine.pci;
  Answer answer{.is_for_programs = true};
  if (!pci.has_hierarchy) {
    answer.errors.push_back(typed_error(ErrorType::topology_not_supported, "The input shows no PCI tree."));
    return deliver(answer, machine);
  }
  DumpJson items = DumpJson::array();
  for (const auto& [address, device] : pci.devices) {
    items.push_back(dump_item_of(device, pci));
  }
  answer.text = items.dump(4, ' ', true, DumpJson::error_handler_t::replace) + "\n";
  report_gaps_in_dump(pci, answer);
  return deliver(answer, machine);
}

}  // namespace topotriage::rdma_topo
