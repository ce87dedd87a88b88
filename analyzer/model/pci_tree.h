#pragma once

#include <cstdint>
#include <map>
#include <optional>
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

// One PCI function, merged from every listing that shows it.
struct PciDevice {
  Address address;
  DeviceKind kind = DeviceKind::other;
  std::optional<Address> parent;  // the bridge above; none on a root bus, or when no tree is known
  std::vector<Address> children;
  std::optional<uint16_t> vendor_id;
  std::optional<uint16_t> device_id;
  std::optional<uint32_t> class_code;  // base class, subclass and interface
  std::string model;                   // "ConnectX-7", "H100 SXM"; empty if unknown
  std::optional<int> numa_node;
  std::optional<std::string> slot;
  Fact<std::string> driver;             // an empty value means that none is bound
  std::vector<std::string> rdma_names;  // "mlx5_0"
  Fact<bool> reads_all_ones;            // never true of a VF just for its ids
  Evidence evidence;                    // where it is listed
};

struct PciTree {
  std::map<Address, PciDevice> devices;
  bool has_hierarchy = false;  // plain lspci shows devices but no tree
  bool is_complete = false;    // no device was filtered out, so an absence means something
  std::optional<bool> looks_virtual;

  const PciDevice* find(Address address) const;
  std::vector<const PciDevice*> of_kind(DeviceKind kind) const;

  // The bridges above a device, nearest first.
  std::vector<const PciDevice*> ancestors(Address address) const;

  // Everything below a bridge, in order of address.
  std::vector<const PciDevice*> descendants(Address address) const;
};

// Adds a typed error for what cannot be decoded on a device that matters.
PciTree build_pci_tree(const Facts& facts, std::vector<InputError>& errors);

}  // namespace topotriage
