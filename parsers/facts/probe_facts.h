#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "parsers/facts/address.h"
#include "parsers/facts/evidence.h"
#include "parsers/facts/pci_registers.h"

// What people run and paste once they suspect a path: benchmarks, and single registers.
namespace topotriage {

// One end of one run of ib_write_bw or its like.
struct PerftestRun {
  std::string adapter;
  Fact<double> best_rate;  // Gb/s, of messages large enough to fill a link
  bool is_bidirectional = false;
  bool is_loopback = false;
  bool uses_gpu_memory = false;
  std::optional<Evidence> empty_gid;
  Evidence evidence;
};

using GpuPair = std::pair<int, int>;  // row and column, as CUDA numbers them

struct PeerMatrix {
  enum class Kind { through_host, peer_writes, peer_reads, peer_latency, per_gpu };

  Kind kind = Kind::peer_writes;
  bool is_bidirectional = false;
  std::string test;                 // nvbandwidth's name for it
  std::map<GpuPair, double> cells;  // GB/s or microseconds; without the diagonal
  std::map<int, Evidence> rows;
};

enum class PeerTool { simple_p2p, bandwidth_latency_test, nvbandwidth };

// One run of a GPU peer-to-peer test.
struct PeerTest {
  PeerTool tool = PeerTool::simple_p2p;
  std::map<int, Address> gpus;
  std::set<GpuPair> pairs_without_access;
  std::vector<PeerMatrix> matrices;
  std::optional<GpuPair> copied_pair;  // simpleP2P tries only one
  std::string unfinished_test;         // nvbandwidth's
  Fact<bool> is_data_right;
  std::optional<Evidence> waiver;
  Evidence evidence;
};

// An ACS control register from grep or setpci, with no device's block around it.
struct LoneAcs {
  std::optional<Address> address;
  uint16_t control = 0;
  Evidence evidence;
};

// A PCIe link from grep or mlxlink, likewise.
struct LoneLink {
  std::optional<Address> address;
  LinkMode now;
  LinkMode best;  // zero where it is not shown
  bool is_marked_slow = false;
  bool is_marked_narrow = false;
  bool is_of_nic = false;
  Evidence evidence;
};

struct ProbeFacts {
  std::vector<Seen<size_t>> gid_counts;  // one for each output of show_gids
  std::vector<PerftestRun> perftests;
  std::vector<PeerTest> peer_tests;
  std::vector<LoneAcs> acs_controls;
  std::vector<LoneLink> links;
};

}  // namespace topotriage
