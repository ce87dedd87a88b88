#include "analyzer/model/nic/probes.h"

#include <algorithm>

namespace topotriage {

ProbeFacts sorted_probes(ProbeFacts probes) {
  std::ranges::sort(probes.gid_counts, {}, &Seen<size_t>::evidence);
  std::ranges::sort(probes.perftests, {}, &PerftestRun::evidence);
  std::ranges::sort(probes.peer_tests, {}, &PeerTest::evidence);
  std::ranges::sort(probes.acs_controls, {}, &LoneAcs::evidence);
  std::ranges::sort(probes.links, {}, &LoneLink::evidence);
  return probes;
}

}  // namespace topotriage
