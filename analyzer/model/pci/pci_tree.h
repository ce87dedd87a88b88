#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "parsers/facts/facts.h"

namespace topotriage {

enum class DeviceKind {
  gpu,
  gpu_vf,
  nvswitch,
  nic,
  nic_vf,
  nic_dma,
  nic_switch_manager,
  bridge,
  nvme,
  other
};

// The stable name, such as "nic-vf".
std::string_view to_string(DeviceKind kind);

struct RootBus {
  uint32_t domain = 0;
  uint8_t bus = 0;

  auto operator<=>(const RootBus&) const = default;
};

// One PCI function, merged from every listing that shows it. Where no listing gives a bridge's port type, it
// is told from the bridge's place in the tree.
struct PciDevice : PciFunction {
  DeviceKind kind = DeviceKind::other;
  std::vector<Address> children;
  std::optional<RootBus> root_bus;
  std::string model;                    // "ConnectX-7", "H100 SXM"; empty if unknown
  std::vector<std::string> rdma_names;  // "mlx5_0"

  bool is_dead() const { return reads_all_ones && reads_all_ones->value; }

  // A root port or a switch's downstream port: the upper end of a link.
  bool faces_down() const {
    return port_type == PortType::root_port || port_type == PortType::downstream_port;
  }

  // A PF, or a VF whose PF is out of sight, as in a guest.
  bool is_rdma_nic() const {
    return kind == DeviceKind::nic || (kind == DeviceKind::nic_vf && !physical_function);
  }
};

struct PciTree {
  std::map<Address, PciDevice> devices;
  bool has_hierarchy = false;  // plain lspci shows devices but no tree
  bool is_complete = false;    // no device was filtered out, so an absence means something
  std::optional<bool> looks_virtual;
  std::optional<bool> has_iommu;

  const PciDevice* find(Address address) const;
  const PciDevice* parent_of(const PciDevice& device) const;
  std::vector<const PciDevice*> of_kind(DeviceKind kind) const;

  // The bridges above a device, nearest first.
  std::vector<const PciDevice*> ancestors(Address address) const;

  // Everything below a bridge, in order of address.
  std::vector<const PciDevice*> descendants(Address address) const;

  // GPUs, RDMA NICs, DMA functions, NVSwitches and the bridges above them.
  std::set<Address> devices_that_matter() const;
};

// Adds a typed error for what cannot be decoded on a device that matters.
PciTree build_pci_tree(const Facts& facts, std::vector<InputError>& errors);

}  // namespace topotriage
