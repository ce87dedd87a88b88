#pragma once

#include <cstdint>
#include <string_view>

#include "parsers/facts/pci_facts.h"

namespace topotriage {

// What a part is, as far as its vendor and class do not say.
enum class PartRole {
  unknown,
  gpu_card,
  gpu_card_x8,  // wired for eight lanes, though it reports sixteen
  gpu_module,   // soldered or screwed to a board that is sold full
  nvswitch,
  grace_root_port,  // in NVIDIA's ACS tables
  vera_root_port,   // likewise
  nic,
  connectx_nic,  // ConnectX-7 or later: in NVIDIA's ATS and IOMMU tables
  nic_vf,
  nic_dma,
  connectx_switch,
  emulated,  // only a hypervisor shows it
  other,
};

struct KnownPart {
  uint16_t vendor_id = 0;
  uint16_t device_id = 0;
  PartRole role = PartRole::unknown;
  std::string_view model;
};

// A part with no role and no model if the ids are not in the table.
KnownPart known_part(const PciFunction& function);

inline PartRole role_of(const PciFunction& function) {
  return known_part(function).role;
}

}  // namespace topotriage
