#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "parsers/facts/address.h"
#include "tools/generator/parts.h"

// The machine that a description stands for. Every output form is printed from it.
namespace topotriage::generator {

// The values are those of the PCI Express capability.
enum class PortType { endpoint = 0, root = 4, upstream = 5, downstream = 6 };
enum class Ats { none, off, on };
enum class Fabric { none, direct, baseboard, rack };
enum class FabricManager { absent, running, mismatch, killed, no_ib_umad };

// Source validation, both redirects and upstream forwarding: what the kernel turns on, and needs to isolate.
constexpr uint16_t kernel_acs = 0x1d;

struct Link {
  int generation = 0;
  int width = 0;
};

using Fields = std::vector<std::pair<std::string, std::string>>;

// One PCI function.
struct Device {
  const Part* part = nullptr;
  Address address;
  uint32_t class_code = 0;
  PortType type = PortType::endpoint;
  int numa_node = -1;
  std::string path;  // "sys/devices/pci0000:00/0000:00:01.0"
  std::string name;  // "gpu4", "mlx5_2", "nvswitch0", "nvme1" or empty

  Device* parent = nullptr;
  std::vector<Device*> children;
  const Device* physical_function = nullptr;  // of a VF that the host made
  int subordinate_bus = 0;
  int secondary_bus = 0;
  bool multi_function = false;
  int vfs = 0;
  int first_vf_offset = 0;
  std::optional<int> slot;  // of a port

  Link capable;
  Link limit = {6, 16};  // a planted ceiling, for both ends of the link
  Link link;

  std::optional<uint16_t> acs;  // the control register
  Ats ats = Ats::none;
  std::optional<int> iommu_group;
  std::map<std::string, int> aer_counts;
  uint32_t latched_correctable = 0;
  uint32_t latched_uncorrectable = 0;
  bool dead = false;
  bool removed = false;

  std::string board;  // functions of one board share a serial
  std::string chip;   // functions of one chip share V3
  std::string serial;
  std::string uuid;
  bool has_vpd = false;
  bool manages_nvswitches = false;
  std::map<std::string, std::string> vpd_changes;
  Fields vpd;

  bool port_up = true;
  int rate = 0;
  std::string firmware;
  int symbol_errors = 0;
  int link_downed = 0;

  bool lost = false;
  std::set<int> inactive_nvlinks;
  Fields smi_changes;

  bool is(Kind kind) const { return part->kind == kind; }
  bool faces_down() const { return type == PortType::root || type == PortType::downstream; }
  bool is_rdma() const { return is(Kind::nic) || (is(Kind::nic_vf) && physical_function == nullptr); }
  bool is_ethernet() const { return class_code == 0x020000; }
};

struct Server {
  std::string host = "node";
  std::string product = "GPU Server";
  std::string bios = "1.4.2";
  std::string arch = "x86_64";
  std::string kernel = "6.14.0-24-generic";
  std::string driver = "580.95.05";
  std::string virtualization = "none";
  bool iommu = true;
  Fabric fabric = Fabric::none;
  FabricManager fabric_manager = FabricManager::absent;
  int rack = 1;
  uint64_t seed = 0;

  std::list<Device> devices;  // parents before their children
  Fields log;                 // time of day and message

  // In address order.
  std::vector<const Device*> sorted() const;
  std::vector<const Device*> sorted(Kind kind) const;
  bool has_nvswitch_manager() const;
};

Server build_server(std::string_view description, const std::string& folder);

// Applies one `key=value` or flag of a tree line or a `set` line.
void set_attribute(Device& device, std::string_view attribute);

// Works out what follows from the description: serials, VFs, links and IOMMU groups.
void derive(Server& server);

// The same name always gives the same UUID.
std::string uuid_of(std::string_view name);

}  // namespace topotriage::generator
