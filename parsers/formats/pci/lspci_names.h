#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "parsers/facts/pci_facts.h"

// Without -n, lspci prints names from pci.ids in place of numbers. These turn back the ones that matter.
namespace topotriage {

// Base class and subclass of "3D controller", "Bridge [0680]", "0302" or "Class 0302".
std::optional<uint16_t> parse_class_name(std::string_view text);

struct NamedDevice {
  std::optional<uint16_t> vendor_id;
  std::optional<uint16_t> device_id;
  std::string_view name;  // empty if lspci knew none
};

// "NVIDIA Corporation GA100 [A100 SXM4 80GB] [10de:20b2]", "NVIDIA Corporation Device 2330", "10de:2330" or
// "Vendor 0x10de Device 0x2330".
NamedDevice parse_device_name(std::string_view text);

// The same, with "(rev a1)" and "(prog-if 02 [NVM Express])" after it.
void read_device_description(std::string_view text, PciFunction& function);

}  // namespace topotriage
