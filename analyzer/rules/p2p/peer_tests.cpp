// The results of simpleP2P, p2pBandwidthLatencyTest and nvbandwidth.
#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "analyzer/model/machine.h"
#include "analyzer/rules/core/verdicts.h"
#include "parsers/facts/text.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

constexpr double least_share_of_peers = 0.6;

// What is wrong with one table. The GPUs are as CUDA numbers them, which need not be nvidia-smi's way.
struct SlowPeers {
  std::string message;
  std::set<int> gpus;
  std::vector<Evidence> evidence;
  bool is_one_gpu = false;
};

std::vector<Address> addresses_in_test(const PeerTest& test, const std::set<int>& gpus) {
  std::vector<Address> addresses;
  for (const int gpu : gpus) {
    if (const auto known = test.gpus.find(gpu); known != test.gpus.end()) {
      addresses.push_back(known->second);
    }
  }
  return addresses;
}

using PeerCell = std::pair<GpuPair, double>;

// A pair with no peer access copies through the host in every table.
template <typename Test>
std::vector<PeerCell> direct_cells_where(const PeerTest& test, const PeerMatrix& matrix, Test is_bad) {
  std::vector<PeerCell> cells;
  for (const auto& [pair, value] : matrix.cells) {
    if (!test.pairs_without_access.contains(pair) && is_bad(pair, value)) {
      cells.emplace_back(pair, value);
    }
  }
  return cells;
}

// "3 of 12 pairs, such as GPU 0 to GPU 2"
SlowPeers describe_slow_pairs(const PeerMatrix& matrix, const std::vector<PeerCell>& cells, GpuPair worst) {
  SlowPeers slow{.message = fmt::format("{} of {}, such as GPU {} to GPU {}", cells.size(),
                                        count_of(matrix.cells.size(), "pair"), worst.first, worst.second),
                 .evidence = {matrix.rows.at(worst.first)}};
  for (const auto& [pair, value] : cells) {
    slow.gpus.insert({pair.first, pair.second});
  }
  return slow;
}

std::optional<SlowPeers> find_slower_than_host(const PeerTest& test, const PeerMatrix& direct) {
  const auto through_host = std::ranges::find_if(test.matrices, [&](const PeerMatrix& other) {
    return other.kind == PeerMatrix::Kind::through_host && other.is_bidirectional == direct.is_bidirectional;
  });
  if (direct.kind != PeerMatrix::Kind::peer_writes || through_host == test.matrices.end()) {
    return std::nullopt;
  }
  const std::vector<PeerCell> cells = direct_cells_where(test, direct, [&](GpuPair pair, double value) {
    const auto other = through_host->cells.find(pair);
    return other != through_host->cells.end() && value < least_share_of_peers * other->second;
  });
  if (cells.empty()) {
    return std::nullopt;
  }
  const auto [pair, value] = std::ranges::min(cells, {}, &PeerCell::second);
  SlowPeers slow = describe_slow_pairs(direct, cells, pair);
  slow.message = fmt::format("P2P is slower than copying through the host for {}: {} GB/s against {}.",
                             slow.message, value, through_host->cells.at(pair));
  slow.evidence.push_back(through_host->rows.at(pair.first));
  return slow;
}

std::optional<SlowPeers> find_crawling_pairs(const PeerTest& test, const PeerMatrix& matrix) {
  constexpr double least_gigabytes = 2;
  constexpr double most_microseconds = 100;
  const bool is_latency = matrix.kind == PeerMatrix::Kind::peer_latency;
  if (matrix.kind == PeerMatrix::Kind::through_host || matrix.kind == PeerMatrix::Kind::per_gpu) {
    return std::nullopt;
  }
  const std::vector<PeerCell> cells = direct_cells_where(test, matrix, [&](GpuPair /*pair*/, double value) {
    return is_latency ? value > most_microseconds : value < least_gigabytes;
  });
  if (cells.empty()) {
    return std::nullopt;
  }
  const auto [pair, value] = is_latency ? std::ranges::max(cells, {}, &PeerCell::second)
                                        : std::ranges::min(cells, {}, &PeerCell::second);
  SlowPeers slow = describe_slow_pairs(matrix, cells, pair);
  slow.message =
      is_latency ? fmt::format("P2P is very slow for {}: it takes {} microseconds, where 1 to 3 are usual.",
                               slow.message, value)
                 : fmt::format("P2P is very slow for {}: {} GB/s, where any x16 link gives 10 or more.",
                               slow.message, value);
  return slow;
}

// The best figure in one GPU's row or column, and the median of the cells that do not involve it.
struct PeerStanding {
  double own = 0;
  double others = 0;
};

std::optional<PeerStanding> standing_of_gpu(const PeerMatrix& matrix, int gpu) {
  const bool has_gpu_rows = matrix.kind != PeerMatrix::Kind::per_gpu;
  std::optional<double> row;
  std::optional<double> column;
  std::vector<double> others;
  for (const auto& [pair, value] : matrix.cells) {
    if (pair.second == gpu) {
      column = std::max(column.value_or(0), value);
    } else if (pair.first == gpu && has_gpu_rows) {
      row = std::max(row.value_or(0), value);
    } else {
      others.push_back(value);
    }
  }
  if (others.empty() || !column) {
    return std::nullopt;
  }
  const auto median = others.begin() + static_cast<ptrdiff_t>((others.size() - 1) / 2);
  std::ranges::nth_element(others, median);
  // Of three GPUs, the other two may share an NVLink bridge.
  constexpr double faster_than_pcie = 45;
  if (has_gpu_rows && others.size() <= 2 && *median > faster_than_pcie) {
    return std::nullopt;
  }
  return PeerStanding{std::min(*column, row.value_or(*column)), *median};
}

std::optional<SlowPeers> find_slow_gpus(const PeerTest& test, const PeerMatrix& matrix) {
  if (matrix.kind == PeerMatrix::Kind::peer_latency || matrix.kind == PeerMatrix::Kind::peer_reads) {
    return std::nullopt;
  }
  std::set<int> gpus;
  for (const auto& [pair, value] : matrix.cells) {
    gpus.insert(pair.second);
  }
  SlowPeers slow{.is_one_gpu = true};
  std::vector<std::string> names;
  PeerStanding worst;
  for (const int gpu : gpus) {
    const std::optional<PeerStanding> standing = standing_of_gpu(matrix, gpu);
    const auto lacking = std::ranges::count(test.pairs_without_access, gpu, &GpuPair::first);
    const bool has_no_peer =
        matrix.kind == PeerMatrix::Kind::peer_writes && std::cmp_equal(lacking + 1, gpus.size());
    if (standing && !has_no_peer && standing->own < least_share_of_peers * standing->others) {
      slow.gpus.insert(gpu);
      names.push_back(fmt::format("GPU {}", gpu));
      worst = names.size() == 1 || standing->own > worst.own ? *standing : worst;
      const auto row = matrix.rows.find(gpu);
      slow.evidence.push_back((row == matrix.rows.end() ? matrix.rows.begin() : row)->second);
    }
  }
  slow.message = fmt::format("{} {} at most {} GB/s{}, where the other GPUs reach {}.", list_in_words(names),
                             names.size() == 1 ? "reaches" : "reach", worst.own,
                             matrix.test.empty() ? "" : " in " + matrix.test, worst.others);
  return names.empty() ? std::nullopt : std::optional(slow);
}

// One GPU that is slow to all others comes first, as it names a part.
std::optional<SlowPeers> find_slow_peers(const PeerTest& test) {
  for (const auto find : {find_slow_gpus, find_slower_than_host, find_crawling_pairs}) {
    for (const PeerMatrix& matrix : test.matrices) {
      if (std::optional<SlowPeers> slow = find(test, matrix)) {
        return slow;
      }
    }
  }
  return std::nullopt;
}

void add_test_details(const PeerTest& test, FindingBuilder finding) {
  if (test.copied_pair) {
    finding.say("The copies went between GPU {} and GPU {}.", test.copied_pair->first,
                test.copied_pair->second);
  } else if (!test.unfinished_test.empty()) {
    finding.say("The test was {}.", test.unfinished_test);
  }
}

}  // namespace

void check_peer_bandwidth(const Machine& machine, Verdicts& out) {
  for (const PeerTest& test : machine.probes.peer_tests) {
    const std::optional<SlowPeers> slow = find_slow_peers(test);
    if (!slow) {
      out.pass(test.matrices.empty() ? 0 : 1);
      continue;
    }
    const FindingBuilder finding =
        out.fail(addresses_in_test(test, slow->gpus)).say("{}", slow->message).cite(slow->evidence);
    if (slow->is_one_gpu) {
      finding.mark(event::peer_gpu_slow)
          .advise(Action::collect_more,
                  "Check that GPU's PCIe link under load, and its NVLinks if it has any. The test numbers "
                  "GPUs as "
                  "CUDA does, which is nvidia-smi's way only with CUDA_DEVICE_ORDER=PCI_BUS_ID.")
          .run(
              "nvidia-smi --query-gpu=index,pci.bus_id,pcie.link.gen.current,pcie.link.width.current "
              "--format=csv");
    } else {
      finding.mark(event::peer_path_slow)
          .advise(Action::collect_more,
                  "Look for ACS redirect on the ports above the GPUs, and for an IOMMU that is not in "
                  "passthrough "
                  "mode (iommu=pt). If neither is on, the CPU forwards peer traffic poorly: set "
                  "NCCL_P2P_DISABLE=1.")
          .run(missing::full_lspci);
    }
  }
}

// The lines on wrong values have made the finding, unless the paste has lost them.
void check_peer_copies(const Machine& machine, Verdicts& out) {
  std::set<Event> described;
  for (const PeerTest& test : machine.probes.peer_tests) {
    const Event kind =
        test.tool == PeerTool::nvbandwidth ? event::peer_pattern_wrong : event::peer_copy_wrong;
    const auto known = std::ranges::find(out.findings, kind, &Finding::event);
    const bool may_have_failed = test.is_data_right || test.copied_pair || !test.unfinished_test.empty();
    if (test.is_data_right && test.is_data_right->value) {
      out.pass();
    } else if (known != out.findings.end() && may_have_failed && described.insert(kind).second) {
      add_test_details(test, FindingBuilder(*known));
    } else if (known == out.findings.end() && test.is_data_right) {
      described.insert(kind);
      add_test_details(test, out.fail_as(*out.rulebook->find_event(kind), Subject::host())
                                 .say("simpleP2P failed: peer-to-peer copies between GPUs gave wrong values.")
                                 .cite(test.is_data_right->evidence));
    }
  }
}

void check_peer_access(const Machine& machine, Verdicts& out) {
  for (const PeerTest& test : machine.probes.peer_tests) {
    if (test.tool == PeerTool::simple_p2p && !test.copied_pair &&
        (test.waiver || !test.pairs_without_access.empty())) {
      out.fail(Subject::host())
          .say("simpleP2P found no GPUs that can reach each other directly, so it tested nothing.")
          .cite(test.waiver.value_or(test.evidence))
          .rate(Severity::info)
          .advise(Action::none, "None on GeForce cards, which offer no P2P. Copies go through the host.");
      return;
    }
  }
}

}  // namespace topotriage
