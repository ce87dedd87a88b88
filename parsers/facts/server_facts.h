#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "parsers/facts/evidence.h"
#include "parsers/facts/time.h"

namespace topotriage {

// One entry of a BMC's log, or the present state of one of its sensors.
struct BmcRecord {
  std::string sensor;  // its type, then its name or number: "Power Supply PS2 Status"
  std::string text;    // "Failure detected"
  Moment when;         // by the BMC's clock; empty if that was not set
  bool is_asserted = true;
  bool is_reading = false;   // of a sensor listing
  bool is_critical = false;  // as the BMC rates it
  bool is_resolved = false;  // someone has marked it so
  std::string advice;        // Redfish's Resolution
  Evidence evidence;
};

// The text of a reading that crosses no threshold, and of the record that stands for a log with no entries.
inline constexpr const char* bmc_reading_is_good = "Within its limits";
inline constexpr const char* bmc_log_is_empty = "SEL has no entries";

// One of EDAC's counters, which start at 0 with each boot.
struct MemoryCounter {
  std::string label;  // the DIMM's; empty for errors that the controller could not place
  bool is_corrected = true;
  uint64_t count = 0;
  Evidence evidence;
};

// What sources other than logs say of the server around the GPUs.
struct ServerFacts {
  std::vector<BmcRecord> bmc_records;    // those of one log stand oldest first
  std::vector<Seen<Moment>> bmc_clocks;  // the BMC's own time when it was asked
  std::vector<MemoryCounter> memory_counters;
};

}  // namespace topotriage
