#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "parsers/facts/pci_facts.h"

namespace topotriage {

// A path at or below a PCI root bus, taken apart. The views point into the path.
//
//   node/sys/devices/pci0000:00/0000:00:03.0/0000:08:00.0/net/eth0
//   '-root--'                   '----------chain--------' '-rest-'
struct SysfsPath {
  std::string_view root;       // what tells one machine's tree from another's
  std::string_view real_path;  // from "devices/" to the end of the chain
  std::vector<Address> chain;  // the bridges, then the function; empty at the root bus itself
  std::string_view rest;
};

std::optional<SysfsPath> split_sysfs_path(std::string_view path);

// A folder name with all the parts of an address, such as "0000:08:00.0".
std::optional<Address> parse_sysfs_address(std::string_view name);

// The function at the end of the chain, with its address, parent and path.
PciFunction function_at(const SysfsPath& path);

// Adds an entry with no ids for each bridge that only the paths below it show.
void add_unlisted_bridges(std::map<Address, PciFunction>& functions);

// Takes ids and class from "pci:v000010DEd00002330sv000010DEsd000016C1bc03sc02i00"; false if it is not one.
bool read_modalias(std::string_view modalias, PciFunction& function);

}  // namespace topotriage
