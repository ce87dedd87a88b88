#pragma once

#include <cstddef>
#include <iterator>
#include <map>
#include <vector>

#include "parsers/facts/address.h"

namespace topotriage {

// Items by PCI address. Buses are numbered along the tree, so a device's ports and what hangs below it are
// among its neighbours. Comparing only those keeps an input with thousands of faulty devices quick.
template <typename Item>
class Neighbours {
 public:
  void add(Address address, Item item) { items_.emplace(address, item); }

  // Up to `each_way` items before this card, and as many from it on.
  std::vector<Item> around(Address address, size_t each_way) const {
    const auto middle = items_.lower_bound(address.function_zero());
    std::vector<Item> found;
    const auto take = [&](auto next, const auto& end) {
      for (size_t taken = 0; taken < each_way && next != end && next->first.domain == address.domain;
           ++taken) {
        found.push_back((next++)->second);
      }
    };
    take(std::make_reverse_iterator(middle), items_.rend());
    take(middle, items_.end());
    return found;
  }

 private:
  std::multimap<Address, Item> items_;
};

}  // namespace topotriage
