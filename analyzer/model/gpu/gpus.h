#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/model/logs/timeline.h"
#include "analyzer/model/pci/pci_tree.h"
#include "analyzer/model/tables/gpu_models.h"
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
  bool is_listed_by_driver = false;   // any output of nvidia-smi does, but for an error message
  Fact<int> link_width;
  Fact<int> max_link_width;
  Fact<int> link_generation;
  Fact<int> max_link_generation;
  GpuRecord readings;  // all that nvidia-smi says of it: ECC, remapped rows, slowdowns, NVLinks, errors
  Evidence evidence;

  // The links that nvidia-smi nvlink -s shows as up; nothing if it does not show this GPU's links.
  std::optional<int> active_nvlinks() const;

  // "GPU 4", else "GPU 0000:9b:00.0", else "a GPU".
  std::string label() const;
};

// What the product name says of a GPU's NVLinks; nothing for a model that has none or is not known.
std::optional<NvlinkModel> nvlink_model_of(const Gpu& gpu);

struct Gpus {
  std::vector<Gpu> all;      // by index, then by address
  std::optional<int> total;  // how many the machine has, if a source says; a fragment does not
  Fact<std::string> driver_version;
  Fact<NvmlFailure> nvml_failure;
  std::vector<NvmlError> nvml_errors;  // one of each kind; `nvml_failure` is the first
  std::optional<bool> looks_virtual;
  bool is_container_view = false;  // nvidia-smi ran where it may see only some of them

  // Records that show one of `all` without saying which, such as a grep fragment beside a PCI listing.
  std::vector<Gpu> unplaced;

  Fact<int> driver_count;                 // how many GPUs nvidia-smi sees
  bool has_complete_driver_list = false;  // one output gives the address of each of them

  // Each address's first position in records().
  std::map<Address, size_t> positions;

  // `all`, then `unplaced`: what a rule about a GPU's state has to look at.
  std::vector<const Gpu*> records() const;

  const Gpu* at_address(Address address) const;
  const Gpu* at_index(int index) const;
};

// Adds `input-mixed` when sources disagree on which GPU is where, and the errors of gpu_gaps.h.
Gpus merge_gpus(const Facts& facts, const PciTree& pci, const Timeline& timeline,
                std::vector<InputError>& errors);

}  // namespace topotriage
