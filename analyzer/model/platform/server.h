#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/model/logs/timeline.h"
#include "analyzer/model/tables/bmc_meanings.h"
#include "parsers/facts/facts.h"

namespace topotriage {

// All that the BMC says of one fault of one part.
struct BmcFault {
  const BmcMeaning* meaning = nullptr;
  std::string part;
  std::string level;  // which threshold, or "xid 62"
  std::vector<BmcRecord>
      records;  // the times that it began, oldest first and on the host's clock; never empty
  std::optional<BmcRecord> ending;  // of the last one
  bool is_old = false;
  bool keeps_returning = false;

  bool is_state() const { return meaning->topic > BmcTopic::driver_error; }
  bool is_history() const { return is_old || (ending && !keeps_returning); }
};

// The server around the GPUs, as its BMC and its memory controllers see it.
struct Server {
  std::vector<BmcFault> bmc_faults;
  bool is_bmc_read = false;   // its sensors or its whole log, and not a few pasted rows
  double bmc_clock_lead = 0;  // in seconds; 0 if it is right or not known
  std::vector<MemoryCounter> memory_counters;

  Moment now;  // when the input was taken, or else the latest date in the host's logs

  // Whether it was a month or more before that.
  bool is_long_ago(const Moment& when) const;
};

Server build_server(const Facts& facts, const Timeline& timeline);

}  // namespace topotriage
