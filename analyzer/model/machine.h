#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/model/fabric/services.h"
#include "analyzer/model/gpu/dcgm.h"
#include "analyzer/model/gpu/gpus.h"
#include "analyzer/model/gpu/matrix.h"
#include "analyzer/model/logs/timeline.h"
#include "analyzer/model/nic/rdma_ports.h"
#include "analyzer/model/pci/nic_boards.h"
#include "analyzer/model/pci/pci_tree.h"
#include "analyzer/model/pci/topology.h"
#include "analyzer/model/platform/host.h"
#include "analyzer/model/platform/logged_devices.h"
#include "analyzer/model/platform/platform.h"
#include "analyzer/model/platform/server.h"
#include "analyzer/model/platform/software.h"
#include "parsers/facts/facts.h"

namespace topotriage {

// All sources merged into one machine. It holds no pointer into itself, so it can be copied.
struct Machine {
  Host host;
  PciTree pci;
  std::vector<NicBoard> nic_boards;
  Topology topology;
  Timeline timeline;
  Server server;
  Gpus gpus;
  Dcgm dcgm;
  std::optional<Matrix> matrix;
  std::vector<RdmaPort> rdma_ports;
  ProbeFacts probes;  // each list in the order of its places in the input
  Platform platform;
  Services services;
  Software software;
  ClusterFacts cluster;

  std::optional<bool> virtualization_given;  // --virt or --no-virt

  std::vector<Source> sources;
  std::vector<InputError> errors;

  operator DeviceSources() const { return {pci, timeline, gpus}; }

  bool has_error(ErrorType type) const;

  // Whether part of this source was lost, so that finding nothing in it proves nothing.
  bool is_damaged(std::string_view source) const;

  // What people call the device: "GPU 4", "mlx5_2", "NVSwitch", "port"; else "device".
  std::string name_of(Address address) const;
};

Machine build_machine(const Facts& facts, std::optional<bool> virtualization_given = std::nullopt);

}  // namespace topotriage
