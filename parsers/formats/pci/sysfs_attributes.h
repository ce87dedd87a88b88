#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "parsers/facts/pci_facts.h"

namespace topotriage {

// The files of one PCI function's folder that are worth reading.
struct SysfsAttributes {
  std::string source;                             // the folder's, with its final slash
  std::map<std::string_view, std::string> files;  // by the names that wanted_attribute returns
};

// The same name as a view that never dangles, or nothing if the file must not be opened.
std::optional<std::string_view> wanted_attribute(std::string_view name);

// Adds what the files say to a function whose address is set.
void decode_sysfs_attributes(const SysfsAttributes& attributes, PciFunction& function);

}  // namespace topotriage
