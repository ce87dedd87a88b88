#include "analyzer/model/nic/rdma_ports.h"

#include <algorithm>
#include <map>

namespace topotriage {
namespace {

template <typename Value>
void fill_gap(std::optional<Value>& known, const std::optional<Value>& other) {
  if (!known) {
    known = other;
  }
}

void absorb_port(RdmaPort& port, const AdapterRecord& adapter, const PortRecord& record) {
  fill_gap(port.address, adapter.address);
  fill_gap(port.firmware, adapter.firmware);
  fill_gap(port.chip, adapter.chip);
  fill_gap(port.board_id, adapter.board_id);
  fill_gap(port.readings.state, record.state);
  fill_gap(port.readings.physical_state, record.physical_state);
  fill_gap(port.readings.rate, record.rate);
  fill_gap(port.readings.link_layer, record.link_layer);
  port.readings.counters.insert(record.counters.begin(), record.counters.end());
}

void complete_port(RdmaPort& port, const PciTree& pci, const std::map<std::string, Address>& addresses) {
  if (const auto named = addresses.find(port.adapter); named != addresses.end() && !port.address) {
    port.address = named->second;
  }
  const PciDevice* device = port.address ? pci.find(*port.address) : nullptr;
  port.manages_nvswitches = device != nullptr && device->kind == DeviceKind::nic_switch_manager;
  if (const auto& state = port.readings.state) {
    port.is_active = Seen<bool>{state->value.starts_with("active"), state->evidence};
  }
  port.rate = port.readings.rate;
}

}  // namespace

std::vector<RdmaPort> merge_rdma_ports(const Facts& facts, const PciTree& pci) {
  std::vector<AdapterRecord> adapters = facts.ports.adapters;
  std::ranges::sort(adapters, [](const AdapterRecord& a, const AdapterRecord& b) {
    return a.is_from_sysfs != b.is_from_sysfs ? a.is_from_sysfs : a.evidence < b.evidence;
  });

  // The length comes first so that mlx5_10 follows mlx5_9.
  std::map<std::tuple<size_t, std::string, int>, RdmaPort> merged;
  for (const AdapterRecord& adapter : adapters) {
    for (const auto& [number, record] : adapter.ports) {
      RdmaPort& port = merged[{adapter.name.size(), adapter.name, number}];
      port.adapter = adapter.name;
      port.number = number;
      absorb_port(port, adapter, record);
    }
  }

  std::map<std::string, Address> addresses;
  for (const auto& [address, device] : pci.devices) {
    for (const std::string& name : device.rdma_names) {
      addresses.emplace(name, address);
    }
  }
  std::vector<RdmaPort> ports;
  for (auto& [key, port] : merged) {
    complete_port(port, pci, addresses);
    ports.push_back(std::move(port));
  }
  return ports;
}

}  // namespace topotriage
