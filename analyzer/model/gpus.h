#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/model/pci_tree.h"
#include "analyzer/model/timeline.h"
#include "parsers/facts/fabric_state.h"
#include "parsers/facts/facts.h"

namespace topotriage {

// One physical GPU, merged from every source that shows it. A grep fragment gives one with no identity.
struct Gpu {
  std::optional<int> index;  // nvidia-smi's; never taken from bus order
  std::optional<Address> address;
  std::optional<std::string> name;
  std::optional<std::string> uuid;
  std::optional<std::string> serial;
  std::optional<int> module_id;
  std::optional<std::string> vbios_version;
  Fact<std::string> performance_state;   // "P0"
  std::optional<std::string> peer_type;  // "Switch Connected"
  std::optional<bool> is_mig_enabled;
  GpuFabric fabric;
  std::vector<int> cross_numa_peers;  // the indexes that it reaches only over SYS
  bool is_on_bus = false;             // a PCI listing shows it
  bool is_queried = false;            // nvidia-smi -q, -q -x, --query-gpu or check-fabric shows it
  Evidence evidence;

  // "GPU 4", else "GPU 0000:9b:00.0", else "a GPU".
  std::string label() const;
};

// Why nvidia-smi could not start.
enum class NvmlFailure { driver_not_loaded, version_mismatch, no_devices, other };

struct Gpus {
  std::vector<Gpu> all;      // by index, then by address
  std::optional<int> total;  // how many the machine has, if a source says; a fragment does not
  Fact<std::string> driver_version;
  Fact<NvmlFailure> nvml_failure;
  std::optional<bool> looks_virtual;

  const Gpu* at_address(Address address) const;
  const Gpu* at_index(int index) const;
};

// Adds `input-mixed` when sources disagree on which GPU is where.
Gpus merge_gpus(const Facts& facts, const PciTree& pci, const Timeline& timeline,
                std::vector<InputError>& errors);

}  // namespace topotriage
