#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/model/pci/pci_tree.h"
#include "parsers/facts/facts.h"

namespace topotriage {

// One InfiniBand or RoCE port, merged from every tool that shows it.
struct RdmaPort {
  std::string adapter;  // "mlx5_0", else what the tool calls it; empty if nothing names it
  int number = 1;
  PortTool tool = PortTool::listing;  // the best that shows it
  std::optional<Address> address;
  Fact<bool> is_active;
  Fact<double> rate;  // Gb/s

  // The card. Its serial is from the PCI listing, and the transceiver's is in `readings.cable`.
  Fact<std::string> firmware;
  std::optional<std::string> chip;      // "MT4129"
  std::optional<std::string> board_id;  // the PSID
  std::optional<std::string> part_number;
  std::optional<std::string> serial;
  std::optional<std::string> card_guid;  // none if it cannot tell cards apart

  bool manages_nvswitches = false;  // on HGX B200 and B300; it carries no data
  PortRecord readings;

  // Whether it is known to be an RDMA port of this host.
  bool is_listed() const { return tool <= PortTool::listing; }
  bool is_up() const { return is_active && is_active->value; }
  bool is_down() const { return is_active && !is_active->value; }
  bool is_infiniband() const { return readings.link_layer == "InfiniBand"; }

  // "mlx5_0 port 1", "ens1np0", or "the port".
  std::string label() const;
};

// By adapter, then port. The planes of an XDR adapter, which show up again as smiN, are left out.
std::vector<RdmaPort> merge_rdma_ports(const Facts& facts, const PciTree& pci);

}  // namespace topotriage
