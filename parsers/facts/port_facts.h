#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "parsers/facts/address.h"
#include "parsers/facts/evidence.h"

namespace topotriage {

struct PortRecord {
  Fact<std::string> state;           // lower case: "active", "down", "init", "armed"
  Fact<std::string> physical_state;  // "LinkUp", "Polling", "Disabled"
  Fact<double> rate;                 // Gb/s
  std::optional<std::string> link_layer;
  std::map<std::string, Seen<uint64_t>> counters;  // by their names in sysfs
};

// What one source says of one RDMA device.
struct AdapterRecord {
  std::string name;  // "mlx5_0"
  std::optional<Address> address;
  std::optional<std::string> chip;      // "MT4129"
  std::optional<std::string> board_id;  // the PSID, which says what firmware fits
  Fact<std::string> firmware;
  std::map<int, PortRecord> ports;
  bool is_from_sysfs = false;
  Evidence evidence;
};

// What is known of InfiniBand and RoCE ports.
struct PortFacts {
  std::vector<AdapterRecord> adapters;
};

}  // namespace topotriage
