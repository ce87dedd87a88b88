#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "parsers/facts/address.h"
#include "parsers/facts/evidence.h"
#include "parsers/facts/time.h"

namespace topotriage {

enum class DcgmTool { diag, health, host_engine, exporter };

// One thing that DCGM says, with its rows joined again. Rule files give its meaning.
struct DcgmMessage {
  DcgmTool tool = DcgmTool::diag;
  std::string test;          // or the health system; empty if the paste does not show it
  bool is_complaint = true;  // else it is a remark, such as an "Info" row
  bool has_failed = false;   // the test; one that only warns has not
  std::optional<int> gpu;    // DCGM's number
  std::optional<Address> address;
  std::string text;             // empty for a failure with no reason given
  std::optional<int> error_id;  // only JSON has it
  std::optional<int> xid;
  Moment first;  // only the host engine's log has times
  Moment last;
  Evidence evidence;
};

// One run of dcgmi, or all of a log or a scrape.
struct DcgmOutput {
  std::vector<DcgmMessage> messages;
  size_t tests_passed = 0;  // 0 if the output is cut, since a failure may follow
  Evidence evidence;
};

}  // namespace topotriage
