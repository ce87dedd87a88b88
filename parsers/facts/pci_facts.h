#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "parsers/facts/address.h"
#include "parsers/facts/boxed_fact.h"
#include "parsers/facts/evidence.h"
#include "parsers/facts/pci_registers.h"

namespace topotriage {

namespace pci_vendor {
inline constexpr uint16_t nvidia = 0x10de;
inline constexpr uint16_t mellanox = 0x15b3;
inline constexpr uint16_t amazon = 0x1d0f;
}  // namespace pci_vendor

// Base class and subclass.
namespace pci_class {
inline constexpr uint16_t nvme = 0x0108;
inline constexpr uint16_t infiniband = 0x0207;
inline constexpr uint16_t controller_3d = 0x0302;
inline constexpr uint16_t host_bridge = 0x0600;
inline constexpr uint16_t isa_bridge = 0x0601;
inline constexpr uint16_t pci_bridge = 0x0604;
inline constexpr uint16_t other_bridge = 0x0680;
}  // namespace pci_class

namespace pci_base_class {
inline constexpr uint8_t storage = 0x01;
inline constexpr uint8_t network = 0x02;
inline constexpr uint8_t display = 0x03;
inline constexpr uint8_t bridge = 0x06;
}  // namespace pci_base_class

// Vital product data. Values have lost their padding.
struct Vpd {
  std::string product_name;
  std::map<std::string, std::string> fields;  // by keyword: "SN", "V3", ...
};

// One of sysfs's aer_dev_* files.
struct AerCounters {
  uint64_t total = 0;
  std::map<std::string, uint64_t> by_name;  // those above zero
};

// Shared, because thousands of functions have 4 KiB each. Null if the input has none.
using RawBytes = std::shared_ptr<const std::string>;

// All that can be known of one PCI function. Empty means unknown.
struct PciFunction {
  Address address;
  Evidence evidence;  // where it is listed

  std::optional<uint16_t> vendor_id;
  std::optional<uint16_t> device_id;
  std::optional<uint16_t> subsystem_vendor_id;
  std::optional<uint16_t> subsystem_id;
  std::optional<uint32_t> class_code;  // base class, subclass and interface
  std::optional<uint8_t> revision;
  std::optional<std::string> listed_name;  // lspci's or hwloc's, without the vendor

  std::optional<Address> parent;          // the bridge above; none on a root bus, or when no tree is known
  std::optional<std::string> sysfs_path;  // "/sys/devices/pci0000:00/0000:00:01.0"
  std::optional<BusRange> buses;          // those below a bridge
  std::optional<int> numa_node;
  std::optional<std::string> slot;
  BoxedFact<int> iommu_group;
  BoxedFact<std::string> driver;                             // an empty value means that none is bound
  std::map<std::string, std::set<std::string>> child_names;  // by subsystem: infiniband, net, drm, nvme

  bool is_vf = false;
  std::optional<Address> physical_function;
  std::optional<SriovLayout> sriov;

  BoxedFact<bool> reads_all_ones;  // never true of a VF just for its ids
  BoxedFact<std::vector<int>> unassigned_bars;
  std::optional<PortType> port_type;
  std::optional<bool> is_slot_occupied;  // a port's presence detect
  BoxedFact<LinkMode> link;
  BoxedFact<LinkMode> link_limit;
  BoxedFact<Acs> acs;
  BoxedFact<Ats> ats;
  BoxedFact<AerStatus> aer;
  BoxedFact<AerCounters> corrected_errors;
  BoxedFact<AerCounters> nonfatal_errors;
  BoxedFact<AerCounters> fatal_errors;
  BoxedFact<Vpd> vpd;

  RawBytes config_bytes;
  RawBytes vpd_bytes;
  BoxedFact<std::string> damage;  // why its config space or VPD could not be decoded

  // Takes from `other` each field that is unknown here.
  void fill_gaps_from(const PciFunction& other);

  bool has_class(uint16_t base_and_subclass) const;
  bool has_base_class(uint8_t base) const;

  // Nothing if the field is missing or blank.
  std::optional<std::string> vpd_field(const std::string& keyword) const;
};

// In order of trust.
enum class PciFormat { sysfs, topo_dump, proc_bus_pci, lspci, hwloc, lspci_tree };

// One sysfs tree, one dump, or the output of one command.
struct PciListing {
  PciFormat format = PciFormat::sysfs;
  std::string source;
  bool is_whole = false;            // neither filtered nor cut, as far as its parser can tell
  bool shows_tree = false;          // by parents or by bus ranges
  bool shows_iommu_groups = false;  // so a function with none has none
  std::vector<PciFunction> functions;
};

// What PCI listings show.
struct PciFacts {
  std::vector<PciListing> listings;
  size_t function_count = 0;  // parsers count here, for the limit on records
};

}  // namespace topotriage
