#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "parsers/facts/pci_facts.h"

// How lspci names a function, in each of its styles.
namespace topotriage {

// The first word of a function's line. With -P and -PP the bridges above come first, and only the first has
// a domain: "0008:00:01.0/01:00.0". -P leaves out the buses too: "00:01.0/00.0".
struct LspciPlace {
  std::optional<Address> address;  // none if its bus is not known
  std::optional<Address> parent;
};

using SecondaryBuses = std::map<Address, uint8_t>;  // by bridge

std::optional<LspciPlace> parse_lspci_place(std::string_view word, const SecondaryBuses& buses);

// The rest of that line: `3D controller: NVIDIA Corporation ...`, or with -m `"3D controller" "NVIDIA ...`.
// Prose can start with an address too, so a class that we cannot name is taken only in a running listing.
std::optional<PciFunction> parse_lspci_description(std::string_view text, bool is_in_listing);

// The "Key: value" lines that -vmm prints for one function.
class LspciRecord {
 public:
  // Whether the line has one of the keys.
  bool read(std::string_view text);

  // Nothing unless the record has a class and a vendor.
  std::optional<PciFunction> function(const Evidence& evidence) const;

 private:
  std::string_view value_of(const std::string& key) const;

  std::map<std::string, std::string> values_;
};

}  // namespace topotriage
