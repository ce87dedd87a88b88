#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "parsers/facts/address.h"
#include "parsers/facts/evidence.h"

namespace topotriage {

// Why the firmware or the driver thinks that a link is not what it should be.
struct LinkStatus {
  std::optional<int> opcode;  // mlxlink's
  std::string text;
};

// One line of a transceiver's own measurements, with its own limits.
struct ModuleReading {
  enum class Kind { temperature, receive_power, transmit_power };

  Kind kind = Kind::temperature;
  std::vector<double> values;  // degrees Celsius, or dBm for each lane
  double low = 0;
  double high = 0;
  Evidence evidence;
};

// The cable or transceiver in a port.
struct CableModule {
  Fact<std::string> vendor;
  Fact<std::string> part_number;
  Fact<std::string> serial;
  Fact<std::string> firmware;
  Fact<std::string> type;  // "Passive copper cable"
  std::vector<ModuleReading> readings;
};

struct PortRecord {
  Fact<std::string> state;           // lower case: "active", "down", "init", "armed"
  Fact<std::string> physical_state;  // "LinkUp", "Polling", "Disabled"
  Fact<double> rate;                 // Gb/s
  std::optional<int> lanes;
  std::optional<std::string> link_layer;
  std::optional<std::string> interface;            // "ibp26s0"
  std::map<std::string, Seen<uint64_t>> counters;  // by their names in sysfs, or in `ethtool -S`
  std::optional<double> minutes_counted;

  Fact<LinkStatus> status;
  Fact<double> raw_error_rate;        // of bits, before error correction
  Fact<double> effective_error_rate;  // after it
  Fact<double> symbol_error_rate;     // after retransmission too
  CableModule cable;
};

// Where two disagree, the earlier is believed.
enum class PortTool {
  sysfs,
  listing,  // ibstat and its like
  mlxlink,
  ethtool,  // it names an interface, which may be any NIC's
  fabric,   // perfquery and ibqueryerrors: the port may be a switch's
};

// The number under which InfiniBand gives the sum over a switch's ports.
inline constexpr int all_ports_of_switch = 255;

// What one source says of one RDMA device.
struct AdapterRecord {
  std::string name;  // "mlx5_0"; empty if the paste does not say
  std::optional<Address> address;
  std::optional<std::string> chip;      // "MT4129"
  std::optional<std::string> board_id;  // the PSID, which says what firmware fits
  std::optional<std::string> part_number;
  std::optional<std::string> card_guid;  // the system image GUID, which the ports of a card share
  Fact<std::string> firmware;
  std::map<int, PortRecord> ports;
  PortTool tool = PortTool::listing;
  Evidence evidence;
};

// What is known of InfiniBand and RoCE ports.
struct PortFacts {
  std::vector<AdapterRecord> adapters;
};

}  // namespace topotriage
