#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "parsers/facts/address.h"
#include "parsers/facts/time.h"

namespace topotriage {

// What the lines so far have said of one network port's link.
struct LinkHistory {
  int stretch = 0;
  bool is_up = false;
  bool has_interface = false;  // then the lines of its RDMA device only repeat the news
  std::deque<Moment> drops;    // the last few
};

// By address, or by name where the paste has none.
using LinkHistories = std::map<std::pair<std::optional<Address>, std::string>, LinkHistory>;

}  // namespace topotriage
