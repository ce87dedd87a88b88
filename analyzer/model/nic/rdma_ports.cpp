#include "analyzer/model/nic/rdma_ports.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "parsers/facts/text.h"

namespace topotriage {
namespace {

template <typename Value>
void fill_gap(std::optional<Value>& known, const std::optional<Value>& other) {
  if (!known) {
    known = other;
  }
}

void keep_higher_rate(Fact<double>& known, const Fact<double>& other) {
  if (!known || (other && other->value > known->value)) {
    known = other;
  }
}

void absorb_cable(CableModule& cable, const CableModule& other) {
  fill_gap(cable.vendor, other.vendor);
  fill_gap(cable.part_number, other.part_number);
  fill_gap(cable.serial, other.serial);
  fill_gap(cable.firmware, other.firmware);
  fill_gap(cable.type, other.type);
  cable.readings.insert(cable.readings.end(), other.readings.begin(), other.readings.end());
}

// A good reading does not erase a bad one.
void absorb_readings(PortRecord& known, const PortRecord& other, bool may_contradict) {
  if (may_contradict && known.state && known.state->value == "active" && other.state &&
      other.state->value != "active") {
    known.state = other.state;
    known.physical_state = other.physical_state;
  }
  if (known.status && known.status->value.opcode == 0 && other.status) {
    known.status = other.status;
  }
  fill_gap(known.state, other.state);
  fill_gap(known.physical_state, other.physical_state);
  fill_gap(known.rate, other.rate);
  fill_gap(known.lanes, other.lanes);
  fill_gap(known.link_layer, other.link_layer);
  fill_gap(known.interface, other.interface);
  fill_gap(known.minutes_counted, other.minutes_counted);
  fill_gap(known.status, other.status);
  keep_higher_rate(known.raw_error_rate, other.raw_error_rate);
  keep_higher_rate(known.effective_error_rate, other.effective_error_rate);
  keep_higher_rate(known.symbol_error_rate, other.symbol_error_rate);
  for (const auto& [name, count] : other.counters) {
    if (Seen<uint64_t>& kept = known.counters.try_emplace(name, count).first->second;
        count.value > kept.value) {
      kept = count;
    }
  }
  absorb_cable(known.cable, other.cable);
}

void absorb_port(RdmaPort& port, const AdapterRecord& adapter, const PortRecord& record) {
  fill_gap(port.address, adapter.address);
  fill_gap(port.firmware, adapter.firmware);
  fill_gap(port.chip, adapter.chip);
  fill_gap(port.board_id, adapter.board_id);
  fill_gap(port.part_number, adapter.part_number);
  fill_gap(port.card_guid, adapter.card_guid);
  absorb_readings(port.readings, record, adapter.tool == port.tool || adapter.tool == PortTool::mlxlink);
}

bool is_plane_of_adapter(std::string_view name) {
  return consume(name, "smi") && parse_integer(name);
}

// Joins records by the adapter's name, which mlxlink may give as an address and ethtool as an interface.
class PortMerger {
 public:
  explicit PortMerger(const PciTree& pci) {
    for (const auto& [address, device] : pci.devices) {
      for (const std::string& name : device.rdma_names) {
        address_of_name_.emplace(name, address);
        name_of_address_.emplace(address, name);
      }
    }
  }

  void add(const AdapterRecord& adapter) {
    for (const auto& [number, record] : adapter.ports) {
      const Key key = key_of(adapter, number);
      const std::string& name = std::get<std::string>(key);
      const RdmaPort fresh{.adapter = name, .number = std::get<int>(key), .tool = adapter.tool};
      RdmaPort& port = ports_.try_emplace(key, fresh).first->second;
      absorb_port(port, adapter, record);
      if (const auto named = address_of_name_.find(name); named != address_of_name_.end()) {
        fill_gap(port.address, std::optional(named->second));
      }
      if (port.address) {
        name_of_address_.emplace(*port.address, name);
      }
      if (record.interface) {
        key_of_interface_.emplace(*record.interface, key);
      }
    }
  }

  std::vector<RdmaPort> finish() && {
    std::vector<RdmaPort> ports;
    ports.reserve(ports_.size());
    for (auto& [key, port] : ports_) {
      ports.push_back(std::move(port));
    }
    return ports;
  }

 private:
  // The length comes first so that mlx5_10 follows mlx5_9. The last part keeps nameless ports apart.
  using Key = std::tuple<size_t, std::string, int, uint64_t>;

  Key key_of(const AdapterRecord& adapter, int number) {
    if (const auto known = key_of_interface_.find(adapter.name); known != key_of_interface_.end()) {
      return known->second;
    }
    const auto named = adapter.address && adapter.tool == PortTool::mlxlink
                           ? name_of_address_.find(*adapter.address)
                           : name_of_address_.end();
    const std::string& name = named == name_of_address_.end() ? adapter.name : named->second;
    return {name.size(), name, number, name.empty() ? ++nameless_ : 0};
  }

  std::map<Key, RdmaPort> ports_;
  std::map<std::string, Address> address_of_name_;
  std::map<Address, std::string> name_of_address_;
  std::map<std::string, Key> key_of_interface_;
  uint64_t nameless_ = 0;
};

void complete_port(RdmaPort& port, const PciTree& pci) {
  if (const PciDevice* device = port.address ? pci.find(*port.address) : nullptr) {
    port.manages_nvswitches = device->kind == DeviceKind::nic_switch_manager;
    port.serial = device->vpd_field("SN");
    fill_gap(port.part_number, device->vpd_field("PN"));
  }
  if (const auto& state = port.readings.state) {
    port.is_active = Seen<bool>{state->value.starts_with("active"), state->evidence};
  }
  port.rate = port.readings.rate;
}

// With no PCI listing, the ConnectX that manages NVSwitches is known by its four slow ports on one card. A
// GUID that more ports share, or that is zero, has been blanked out.
void interpret_card_guids(std::vector<RdmaPort>& ports) {
  constexpr size_t most_ports_of_card = 4;
  constexpr double rate_of_manager = 100;
  std::map<std::string, std::vector<RdmaPort*>> cards;
  for (RdmaPort& port : ports) {
    if (port.card_guid) {
      cards[*port.card_guid].push_back(&port);
    }
  }
  const auto may_manage = [](const RdmaPort* port) {
    return !port->address && port->is_infiniband() && port->chip.value_or("MT4129") == "MT4129" &&
           (!port->rate || port->rate->value <= rate_of_manager);
  };
  for (const auto& [guid, of_card] : cards) {
    const bool is_blank =
        of_card.size() > most_ports_of_card || guid.find_first_not_of('0') == std::string::npos;
    const bool is_manager = !is_blank && of_card.size() == most_ports_of_card && cards.size() > 1 &&
                            std::ranges::all_of(of_card, may_manage);
    for (RdmaPort* port : of_card) {
      port->manages_nvswitches |= is_manager;
      if (is_blank) {
        port->card_guid.reset();
      }
    }
  }
}

}  // namespace

std::string RdmaPort::label() const {
  if (adapter.empty()) {
    return "the port";
  }
  return tool == PortTool::ethtool ? adapter : fmt::format("{} port {}", adapter, number);
}

std::vector<RdmaPort> merge_rdma_ports(const Facts& facts, const PciTree& pci) {
  std::vector<AdapterRecord> adapters = facts.ports.adapters;
  std::ranges::sort(adapters, [](const AdapterRecord& a, const AdapterRecord& b) {
    return std::tie(a.tool, a.evidence) < std::tie(b.tool, b.evidence);
  });
  PortMerger merger(pci);
  for (const AdapterRecord& adapter : adapters) {
    if (!is_plane_of_adapter(adapter.name)) {
      merger.add(adapter);
    }
  }
  std::vector<RdmaPort> ports = std::move(merger).finish();
  for (RdmaPort& port : ports) {
    complete_port(port, pci);
  }
  interpret_card_guids(ports);
  return ports;
}

}  // namespace topotriage
