#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analyzer/report/picture_marks.h"

// The collapsed view of a machine that the SVG drawing and the terminal tree both show: GPUs, RDMA NICs,
// NVSwitches, whatever a finding names, and the way to each. Its text is not yet escaped.

namespace topotriage {

// A root port, a switch, or a device with its functions. A switch's own ports are left out unless marked.
struct PictureNode {
  DeviceKind kind = DeviceKind::other;
  std::vector<Address> functions;  // none for a GPU that is known only by its index
  std::string name;                // "GPU 4", "mlx5_0, mlx5_1", "switch"
  std::string address;             // "0000:6a:00.0, .1"
  std::string model;
  std::vector<std::string> notes;  // "slot 5", "serves GPU 1"
  std::string board;               // "board MT2330X00001, NIC 1 of 2"
  LinkMode link;                   // to the node above; zero where it is unknown

  std::optional<Address> paired_nic;  // of a DMA function

  std::set<size_t> findings;  // the positions of all that name it
  std::vector<Mark> marks;    // the gravest first; a consequence only where there is no cause
  std::vector<PictureNode> children;
};

// A NUMA node, or the devices that have no known place.
struct PictureGroup {
  std::string title;
  std::vector<PictureNode> nodes;
};

struct Picture {
  std::vector<PictureGroup> groups;
  std::string left_out;  // "Not drawn: 8 NVMe drives and 412 other PCI functions."; empty if nothing is
};

Picture picture_of(const Diagnosis& diagnosis);

}  // namespace topotriage
