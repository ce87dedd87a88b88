#pragma once

#include <cstddef>
#include <vector>

#include "analyzer/model/gpu/gpus.h"
#include "analyzer/model/logs/timeline.h"
#include "parsers/facts/facts.h"

namespace topotriage {

// All that DCGM says of one machine.
struct Dcgm {
  std::vector<DcgmMessage> messages;  // with the address of their GPU, where another source gives it
  size_t tests_passed = 0;
};

Dcgm merge_dcgm_outputs(const Facts& facts, const Gpus& gpus);

// Adds the Xids that no kernel log shows, so that they mean the same wherever they were seen.
void add_dcgm_xids(const Dcgm& dcgm, const Facts& facts, Timeline& timeline);

// Whether it was logged before the driver was last loaded.
bool is_before_driver_load(const DcgmMessage& message, const Timeline& timeline);

}  // namespace topotriage
