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

// Base64 of zlib. Nothing if either layer is bad or the result is larger than `most` bytes.
std::optional<std::string> unpack_dump_bytes(std::string_view text, size_t most);
std::string pack_dump_bytes(std::string_view bytes);

// One object of the list that `rdma_topo dump` prints. What is sound in a bad one is kept.
DumpItem read_dump_item(std::string_view json, Evidence origin);

}  // namespace topotriage
