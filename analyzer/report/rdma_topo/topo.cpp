// `topo`, as text and as JSON. The labels, keys and their order are what rdma_topo's users parse.
#include <algorithm>
#include <array>
#include <set>

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "analyzer/compat/rdma_topo_layout.h"
#include "analyzer/report/escape.h"
#include "analyzer/report/rdma_topo/answer.h"
#include "analyzer/report/rdma_topo/commands.h"

namespace topotriage::rdma_topo {
namespace {

using TopoJson = nlohmann::ordered_json;

// An inline group shows only the PF that names its NIC.
Devices members_shown(const Group& group, TopologyClass topology_class) {
  Devices members = topology_class == TopologyClass::inline_switch ? Devices{group.pfs.front()} : group.pfs;
  members.insert(members.end(), group.gpus.begin(), group.gpus.end());
  members.insert(members.end(), group.drives.begin(), group.drives.end());
  if (group.dma != nullptr) {
    members.push_back(group.dma);
  }
  return members;
}

std::string product_name_of(const Group& group) {
  const Fact<Vpd>& vpd = group.pfs.front()->vpd;
  return vpd ? vpd->value.product_name : "";
}

std::string board_name(const std::string& serial) {
  return serial.empty() ? "UNKNOWN" : serial;
}

// "\tNet devices: eth0, eth1"; nothing for an empty list.
template <typename Names>
std::string list_line(std::string_view indent, std::string_view label, const Names& names) {
  if (names.empty()) {
    return "";
  }
  return fmt::format("{}{} device{}: {}\n", indent, label, names.size() == 1 ? "" : "s",
                     printable(fmt::format("{}", fmt::join(names, ", "))));
}

std::string child_name_lines(std::string_view indent, const Devices& devices) {
  constexpr std::array<std::pair<const char*, std::string_view>, 4> labels = {
      {{"infiniband", "RDMA"}, {"net", "Net"}, {"drm", "DRM"}, {"nvme", "NVMe"}}};
  std::string text;
  for (const auto& [subsystem, label] : labels) {
    std::set<std::string> names;
    for (const PciDevice* device : devices) {
      if (const auto found = device->child_names.find(subsystem); found != device->child_names.end()) {
        names.insert(found->second.begin(), found->second.end());
      }
    }
    text += list_line(indent, label, names);
  }
  return text;
}

std::string ats_line(std::string_view indent, const PciDevice& pf) {
  if (!pf.ats) {
    return fmt::format("{}NIC ATS: unknown\n", indent);
  }
  return fmt::format("{}NIC ATS: {}\n", indent, pf.ats->value.is_present ? "yes" : "no");
}

std::string product_line(const Group& group) {
  const std::string name = product_name_of(group);
  return name.empty() ? "" : fmt::format("\t{}\n", printable(name));
}

std::string pair_text(const Group& group, TopologyClass topology_class) {
  const PciDevice& pf = *group.pfs.front();
  std::string text = fmt::format("RDMA NIC={}, GPU={}", pf.address, group.gpus.front()->address);
  if (group.dma != nullptr) {
    text += fmt::format(", RDMA DMA Function={}", group.dma->address);
  }
  text += "\n" + product_line(group);
  if (const std::optional<int> node = numa_node_of(pf)) {
    text += fmt::format("\tNUMA Node: {}\n", *node);
  }
  text += group.dma != nullptr ? list_line("\t", "NIC PCI", addresses_of(group.pfs)) : ats_line("\t", pf);
  return text + child_name_lines("\t", members_shown(group, topology_class));
}

std::string boards_text(const Group& group) {
  constexpr std::string_view indent = "\t\t\t";
  std::string text;
  for (const auto& [serial, nics] : boards_of(group)) {
    text += fmt::format("\tRDMA NIC Board={}\n", printable(board_name(serial)));
    for (const auto& [parent, pfs] : nics) {
      text += fmt::format("\t\tRDMA NIC Parent={}\n", parent ? to_string(*parent) : "UNKNOWN");
      text += list_line(indent, "NIC PCI", addresses_of(pfs)) + ats_line(indent, *pfs.front()) +
              child_name_lines(indent, pfs);
    }
  }
  return text;
}

std::string node_text(const Group& group) {
  const PciDevice& pf = *group.pfs.front();
  std::string text = fmt::format("NUMA Node={}\n", pf.numa_node.value_or(-1)) + product_line(group);
  text += group.pfs.size() == 1 ? ats_line("\t", pf) + child_name_lines("\t", group.pfs) : boards_text(group);
  return text + list_line("\t", "GPU PCI", addresses_of(group.gpus)) + child_name_lines("\t", group.gpus);
}

TopoJson ats_json(const PciDevice& pf) {
  return pf.ats ? TopoJson(pf.ats->value.is_present) : TopoJson();
}

TopoJson subsystems_json(Devices devices) {
  std::ranges::sort(devices, {}, &PciDevice::address);
  TopoJson all = TopoJson::object();
  for (const PciDevice* device : devices) {
    for (const char* subsystem : {"net", "infiniband", "drm", "nvme"}) {
      if (const auto names = device->child_names.find(subsystem); names != device->child_names.end()) {
        all[to_string(device->address)][subsystem] = names->second;
      }
    }
  }
  return all;
}

void add_product_name(const Group& group, TopoJson& entry) {
  if (const std::string name = product_name_of(group); !name.empty()) {
    entry["rdma_nic_vpd_name"] = name;
  }
}

TopoJson pair_json(const Group& group, TopologyClass topology_class) {
  const PciDevice& pf = *group.pfs.front();
  TopoJson entry;
  entry["rdma_nic_pf_bdf"] = to_string(pf.address);
  if (group.dma != nullptr) {
    entry["rdma_dma_bdf"] = to_string(group.dma->address);
  }
  entry["gpu_bdf"] = to_string(group.gpus.front()->address);
  entry["subsystems"] = subsystems_json(members_shown(group, topology_class));
  add_product_name(group, entry);
  if (const std::optional<int> node = numa_node_of(pf)) {
    entry["numa_node"] = *node;
  }
  if (group.dma == nullptr) {
    entry["rdma_nic_ats"] = ats_json(pf);
  }
  if (!group.drives.empty()) {
    entry["nvme_bdf"] = to_string(group.drives.front()->address);
  }
  return entry;
}

TopoJson boards_json(const Group& group) {
  TopoJson boards = TopoJson::array();
  for (const auto& [serial, nics] : boards_of(group)) {
    TopoJson board;
    board["board_sn"] = board_name(serial);
    for (const auto& [parent, pfs] : nics) {
      TopoJson nic;
      nic["parent_bdf"] = parent ? TopoJson(to_string(*parent)) : TopoJson();
      nic["ats"] = ats_json(*pfs.front());
      nic["pf_bdfs"] = addresses_of(pfs);
      board["nics"].push_back(std::move(nic));
    }
    boards.push_back(std::move(board));
  }
  return boards;
}

TopoJson node_json(const Group& group) {
  const PciDevice& pf = *group.pfs.front();
  TopoJson entry;
  entry["numa_node"] = pf.numa_node.value_or(-1);
  entry["gpu_bdfs"] = addresses_of(group.gpus);
  entry["subsystems"] = subsystems_json(members_shown(group, TopologyClass::numa));
  if (group.pfs.size() == 1) {
    entry["rdma_nic_pf_bdf"] = to_string(pf.address);
    entry["rdma_nic_ats"] = ats_json(pf);
  } else {
    entry["rdma_nic_boards"] = boards_json(group);
  }
  add_product_name(group, entry);
  return entry;
}

Answer begin_topo_answer(const Layout& layout, const Machine& machine) {
  Answer answer{.errors = layout.errors, .caveats = layout.caveats};
  if (!layout.groups.empty() && !machine.pci.is_complete) {
    answer.caveats.emplace_back("The input shows only some of the PCI devices.");
  }
  for (const PciDevice* stray : layout.strays) {
    answer.caveats.push_back(fmt::format("{} is left out; `topotriage check` says why.", stray->address));
  }
  return answer;
}

}  // namespace

CommandOutput topo_text(const Machine& machine) {
  const Layout layout = lay_out(machine);
  Answer answer = begin_topo_answer(layout, machine);
  for (const Group& group : layout.groups) {
    answer.text += layout.topology_class == TopologyClass::numa ? node_text(group)
                                                                : pair_text(group, layout.topology_class);
  }
  return deliver(answer, machine);
}

CommandOutput topo_json(const Machine& machine) {
  const Layout layout = lay_out(machine);
  Answer answer = begin_topo_answer(layout, machine);
  answer.is_for_programs = true;
  TopoJson entries = TopoJson::array();
  for (const Group& group : layout.groups) {
    entries.push_back(layout.topology_class == TopologyClass::numa ? node_json(group)
                                                                   : pair_json(group, layout.topology_class));
  }
  if (!entries.empty()) {
    answer.text = entries.dump(4, ' ', true, TopoJson::error_handler_t::replace) + "\n";
  }
  return deliver(answer, machine);
}

}  // namespace topotriage::rdma_topo
