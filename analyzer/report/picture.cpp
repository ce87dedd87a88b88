#include "analyzer/report/picture.h"

#include <algorithm>
#include <tuple>

#include "analyzer/report/phrases.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

// Far more than any machine has, and few enough for a browser.
constexpr size_t most_drawn_functions = 1024;

std::string bridge_name(const PciDevice& bridge) {
  return bridge.port_type == PortType::root_port         ? "root port"
         : bridge.port_type == PortType::upstream_port   ? "switch"
         : bridge.port_type == PortType::downstream_port ? "port"
                                                         : "bridge";
}

bool are_functions_of_one_nic(const PictureNode& node, const PciDevice& device) {
  const bool is_nic = device.kind == DeviceKind::nic || device.kind == DeviceKind::nic_switch_manager;
  return is_nic && node.kind == device.kind && node.children.empty() && device.children.empty() &&
         node.functions.front().function_zero() == device.address.function_zero();
}

void keep_gravest_marks(std::vector<Mark>& marks) {
  constexpr size_t most_marks = 3;
  std::ranges::stable_sort(marks, {}, [](const Mark& mark) {
    return std::tuple(mark.is_consequence, mark.severity != Severity::error, mark.number);
  });
  marks.erase(std::ranges::unique(marks).begin(), marks.end());
  const auto causes = static_cast<size_t>(std::ranges::count(marks, false, &Mark::is_consequence));
  marks.resize(std::min(marks.size(), std::clamp<size_t>(causes, 1, most_marks)));
}

class PictureBuilder {
 public:
  explicit PictureBuilder(const Diagnosis& diagnosis)
      : machine_(diagnosis.machine), pci_(machine_.pci), findings_(findings_by_device(diagnosis)) {}

  Picture build() {
    for (const auto& [address, findings] : findings_) {
      choose(address);
    }
    for (const Address address : pci_.devices_that_matter()) {
      choose(address);
    }
    std::map<std::optional<int>, std::vector<PictureNode>> by_numa_node;
    for (const Address address : chosen_) {
      if (const PciDevice& device = pci_.devices.at(address); !device.parent) {
        add_device(device, by_numa_node[numa_node_of(device)]);
      }
    }
    Picture picture{.left_out = left_out_phrase()};
    for (auto& [numa_node, nodes] : by_numa_node) {
      const std::string title = numa_node            ? fmt::format("NUMA node {}", *numa_node)
                                : pci_.has_hierarchy ? "NUMA node not shown"
                                                     : "The input shows no PCI tree";
      picture.groups.push_back({title, std::move(nodes)});
    }
    if (std::vector<PictureNode> nodes = unlisted_nodes(); !nodes.empty()) {
      picture.groups.push_back(
          {pci_.devices.empty() ? "The input shows no PCI tree" : "Not in the PCI listing",
           std::move(nodes)});
    }
    return picture;
  }

 private:
  void choose(Address address) {
    const PciDevice* device = chosen_.size() < most_drawn_functions ? pci_.find(address) : nullptr;
    while (device != nullptr && chosen_.insert(device->address).second) {
      device = pci_.parent_of(*device);
    }
  }

  std::optional<int> numa_node_of(const PciDevice& root) const {
    std::optional<int> numa_node = root.numa_node;
    for (const PciDevice* below : pci_.descendants(root.address)) {
      numa_node = numa_node ? numa_node : below->numa_node;
    }
    return numa_node;
  }

  void add_device(const PciDevice& device, std::vector<PictureNode>& siblings) const {
    if (!siblings.empty() && are_functions_of_one_nic(siblings.back(), device)) {
      add_function(device, siblings.back());
      return;
    }
    PictureNode node = node_at(device.address);
    describe(device, node);
    for (const Address child : device.children) {
      if (chosen_.contains(child)) {
        add_device(pci_.devices.at(child), node.children);
      }
    }
    if (device.port_type == PortType::downstream_port && device.parent && node.marks.empty() &&
        !node.children.empty()) {
      // The line to the device stands for the port.
      for (PictureNode& child : node.children) {
        child.findings.insert(node.findings.begin(), node.findings.end());
        siblings.push_back(std::move(child));
      }
    } else {
      siblings.push_back(std::move(node));
    }
  }

  PictureNode node_at(Address address) const {
    const Part part = part_at(machine_, address);
    PictureNode node{.functions = {address}, .name = part.name, .address = part.address, .model = part.model};
    if (!part.slot.empty()) {
      node.notes.push_back("slot " + part.slot);
    }
    if (machine_.gpus.at_address(address) != nullptr) {
      node.kind = DeviceKind::gpu;
    }
    add_findings(address, node);
    return node;
  }

  void add_findings(Address address, PictureNode& node) const {
    if (const auto found = findings_.find(address); found != findings_.end()) {
      node.findings.insert(found->second.positions.begin(), found->second.positions.end());
      node.marks.insert(node.marks.end(), found->second.marks.begin(), found->second.marks.end());
      keep_gravest_marks(node.marks);
    }
  }

  void add_function(const PciDevice& function, PictureNode& node) const {
    node.functions.push_back(function.address);
    node.address += fmt::format(", .{}", function.address.function);
    if (!function.rdma_names.empty()) {
      node.name += ", " + function.rdma_names.front();
    }
    add_findings(function.address, node);
  }

  void describe(const PciDevice& device, PictureNode& node) const {
    node.kind = node.kind == DeviceKind::gpu ? node.kind : device.kind;
    if (device.kind == DeviceKind::bridge) {
      node.name = bridge_name(device);
    }
    if (device.kind == DeviceKind::nvswitch) {
      node.model.clear();  // beside "GPU 4", the model "NVSwitch 3" would read as an index
    } else if (node.model.empty()) {
      node.model = device.listed_name.value_or("");
    }
    if (device.is_dead()) {
      node.notes.emplace_back("not responding");
    } else if (device.link && !device.faces_down()) {
      node.link = device.link->value;
    }
    node.board = board_phrase(device.address);
    add_dma_pairing(device.address, node);
  }

  std::string board_phrase(Address address) const {
    for (const NicBoard& board : machine_.nic_boards) {
      for (size_t nic = 0; nic < board.nics.size() && board.serial; ++nic) {
        if (std::ranges::count(board.nics[nic].pfs, address) > 0) {
          return board.nics.size() == 1
                     ? "board " + *board.serial
                     : fmt::format("board {}, NIC {} of {}", *board.serial, nic + 1, board.nics.size());
        }
      }
    }
    return "";
  }

  std::string short_name(Address address) const {
    const std::string name = machine_.name_of(address);
    return std::ranges::any_of(name, is_digit) ? name : to_string(address);
  }

  void add_dma_pairing(Address address, PictureNode& node) const {
    for (const Complex& complex : machine_.topology.complexes) {
      if (!complex.dma || complex.pfs.empty()) {
        continue;
      }
      if (complex.dma == address) {
        node.paired_nic = complex.pfs.front();
        node.notes.push_back("pairs with " + short_name(complex.pfs.front()));
      } else if (complex.pfs.front() == address && !complex.gpus.empty()) {
        node.notes.push_back("serves " + short_name(complex.gpus.front()));
      }
    }
  }

  // What only nvidia-smi, ibstat or a log knows of.
  std::vector<PictureNode> unlisted_nodes() const {
    std::vector<PictureNode> nodes;
    std::set<Address> added;
    const auto add = [&](Address address) {
      if (pci_.find(address) == nullptr && nodes.size() < most_drawn_functions &&
          added.insert(address).second) {
        nodes.push_back(node_at(address));
      }
    };
    for (const Gpu& gpu : machine_.gpus.all) {
      if (gpu.address) {
        add(*gpu.address);
      } else if (gpu.index && pci_.devices.empty() && nodes.size() < most_drawn_functions) {
        nodes.push_back({.kind = DeviceKind::gpu, .name = gpu.label(), .model = gpu.name.value_or("")});
      }
    }
    for (const auto& [address, findings] : findings_) {
      add(address);
    }
    return nodes;
  }

  std::string left_out_phrase() const {
    std::map<DeviceKind, size_t> counts;
    for (const auto& [address, device] : pci_.devices) {
      counts[device.kind] += chosen_.contains(address) ? 0 : 1;
    }
    size_t rest = pci_.devices.size() - chosen_.size();
    std::vector<std::string> parts;
    for (const auto& [kind, noun] :
         {std::pair(DeviceKind::gpu, "GPU"), std::pair(DeviceKind::nic, "NIC function"),
          std::pair(DeviceKind::nic_vf, "NIC VF"), std::pair(DeviceKind::nvme, "NVMe drive")}) {
      if (counts[kind] > 0) {
        parts.push_back(count_of(counts[kind], noun));
        rest -= counts[kind];
      }
    }
    if (rest > 0) {
      parts.push_back(count_of(rest, "other PCI function"));
    }
    return parts.empty() ? "" : fmt::format("Not drawn: {}.", list_in_words(parts));
  }

  const Machine& machine_;
  const PciTree& pci_;
  const std::map<Address, DeviceFindings> findings_;
  std::set<Address> chosen_;
};

}  // namespace

Picture picture_of(const Diagnosis& diagnosis) {
  return PictureBuilder(diagnosis).build();
}

}  // namespace topotriage
