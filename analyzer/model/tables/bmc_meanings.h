#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "parsers/facts/server_facts.h"
#include "parsers/facts/terms.h"

namespace topotriage {

// How a fault in the BMC's log ends. All but the first two are states, which also end when they are
// deasserted.
enum class BmcTopic {
  moment,        // it happened, and is never deasserted
  driver_error,  // the same, for an Xid or SXid that a baseboard passes on
  state,
  threshold,
  supply_input,
  supply,
  power_unit,
  power_redundancy,
  fan_redundancy,
};

struct BmcMeaning {
  std::string_view
      pattern;  // over "sensor | text", in any case; its first group tells states of one sensor apart
  Code code;    // empty for a driver error, whose number decides
  Severity severity = Severity::warning;
  BmcTopic topic = BmcTopic::state;
  std::string_view words;  // a sentence without its full stop
};

struct BmcMatch {
  const BmcMeaning* meaning = nullptr;
  std::string level;  // the pattern's first group, in lower case
};

// Nothing for a record that is no fault.
std::optional<BmcMatch> find_bmc_meaning(const BmcRecord& record);

// Which earlier faults a record ends.
enum class BmcEnding {
  nothing,
  its_part,  // the sensor is within its limits, or the supply is there and works
  power_redundancy,
  fan_redundancy,
  outage,        // the machine is on again
  all_supplies,  // the BMC itself had lost power, so it has forgotten what it asserted
};

BmcEnding find_bmc_ending(const BmcRecord& record);

// The DIMM, supply, fan or GPU as the record spells it; else its sensor.
std::string part_in_bmc_record(const BmcRecord& record);

}  // namespace topotriage
