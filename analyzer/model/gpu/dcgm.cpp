#include "analyzer/model/gpu/dcgm.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "parsers/rulebook/rulebook.h"
#include "rulegen/ids.h"

namespace topotriage {

Dcgm merge_dcgm_outputs(const Facts& facts, const Gpus& gpus) {
  Dcgm dcgm;
  for (const DcgmOutput& output : facts.gpu.dcgm_outputs) {
    dcgm.messages.insert(dcgm.messages.end(), output.messages.begin(), output.messages.end());
    dcgm.tests_passed += output.tests_passed;
  }
  for (DcgmMessage& message : dcgm.messages) {
    // DCGM numbers GPUs as nvidia-smi does.
    if (const Gpu* gpu = message.gpu && !message.address ? gpus.at_index(*message.gpu) : nullptr) {
      message.address = gpu->address;
    }
  }
  std::ranges::stable_sort(
      dcgm.messages, {}, [](const DcgmMessage& message) { return std::tie(message.evidence, message.gpu); });
  return dcgm;
}

void add_dcgm_xids(const Dcgm& dcgm, const Facts& facts, Timeline& timeline) {
  const Rulebook& rulebook = facts.rulebook != nullptr ? *facts.rulebook : builtin_rulebook();
  std::set<std::pair<std::optional<int>, std::optional<Address>>> known;
  for (const LogEvent* xid : timeline.of_kind(event::xid)) {
    if (xid->boot == 0) {
      known.insert({{xid->code, xid->device}, {xid->code, std::nullopt}});
    }
  }
  for (const DcgmMessage& message : dcgm.messages) {
    if (!message.xid || known.contains({message.xid, message.address}) ||
        is_before_driver_load(message, timeline)) {
      continue;
    }
    if (message.address) {
      known.emplace(message.xid, message.address);
    }
    timeline.events.push_back({.kind = event::xid,
                               .rule = rulebook.find_event(event::xid),
                               .device = message.address,
                               .code = message.xid,
                               .count = 1,
                               .first = {.when = message.first, .evidence = message.evidence},
                               .last = {.when = message.last, .evidence = message.evidence}});
  }
}

bool is_before_driver_load(const DcgmMessage& message, const Timeline& timeline) {
  return timeline.driver_load && sure_seconds_between(message.last, timeline.driver_load->when) > 0.0;
}

}  // namespace topotriage
