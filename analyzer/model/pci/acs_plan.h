#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/model/pci/pci_tree.h"
#include "analyzer/model/pci/topology.h"

// The ACS values that NVIDIA requires on platforms with ConnectX switches or its own CPUs.
namespace topotriage {

// Seven of 0, 1 and x, with bit 6 first, as the kernel's config_acs takes them. x is either.
struct AcsPattern {
  std::string_view text;

  uint16_t mask() const;   // the bits that are not x
  uint16_t value() const;  // the bits that are 1

  // For IOMMU groups the kernel counts an isolation bit that a port does not offer as set, and so does this.
  uint16_t wrong_bits(const Acs& acs) const;
};

enum class PortRole { towards_dma, towards_nic, towards_gpu, root_port, other };

struct AcsRequirement {
  Address port;
  PortRole role = PortRole::other;
  AcsPattern pattern;
  std::optional<size_t> complex;  // a position in Topology::complexes, if the port is above a part of one
};

enum class AcsTable {
  none,  // NVIDIA has none for this machine
  dma,
  numa,
  inline_bare_metal,
  inline_virtualized,
  inline_unknown_mode,  // neither the user nor the NICs say which of the two applies
};

struct AcsPlan {
  AcsTable table = AcsTable::none;
  bool is_mode_given = false;                // else an inline table was picked by the NICs' ATS capability
  std::vector<size_t> complexes;             // those that the table covers
  std::vector<AcsRequirement> requirements;  // by port
};

AcsPlan plan_acs(const PciTree& pci, const Topology& topology, std::optional<bool> virtualization_given);

// What a table asks of the ports if it is applied to every complex, whether or not it is meant for them.
std::vector<AcsRequirement> requirements_of_table(AcsTable table, const PciTree& pci,
                                                  const Topology& topology);

// "xx110x1@0008:02:00.0;xx101x1@0008:02:03.0", which follows "pci=config_acs=".
std::string config_acs_value(const std::vector<AcsRequirement>& requirements);

// "ECAP_ACS+0x6.w=0019:001d", which follows "setpci -s PORT".
std::string setpci_operation(const AcsPattern& pattern);

}  // namespace topotriage
