#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "parsers/facts/pci_facts.h"

namespace topotriage {

struct DumpItem {
  std::optional<PciFunction> function;  // none if not even its address can be read
  std::vector<std::string> problems;    // each completes "item 12 ..."
};

// One object of the list that `rdma_topo dump` prints. What is sound in a bad one is kept.
DumpItem read_dump_item(std::string_view json, Evidence origin);

}  // namespace topotriage
