#include "analyzer/compare/diff_hosts.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>

#include <fmt/format.h>

#include "analyzer/compare/host_keys.h"

namespace topotriage {
namespace {

struct HostSides {
  const Snapshot* before = nullptr;
  const Snapshot* after = nullptr;
};

std::map<std::string, HostSides> pair_hosts(const std::vector<Snapshot>& before,
                                            const std::vector<Snapshot>& after) {
  HostKeys keys;
  for (const auto* side : {&before, &after}) {
    for (const Snapshot& host : *side) {
      keys.add(host.host.value_or(""));
    }
  }
  // Two bundles are compared with each other, whatever other hosts their logs name.
  const Snapshot* machine_before = only_shown_host(before);
  const Snapshot* machine_after = only_shown_host(after);
  std::map<std::string, HostSides> pairs;
  for (const Snapshot& host : after) {
    pairs[keys.key_of(host.host.value_or(""))].after = &host;
  }
  for (const Snapshot& host : before) {
    pairs[keys.key_of(host.host.value_or(""))].before = &host;
  }
  if (machine_before != nullptr && machine_after != nullptr) {
    HostSides& earlier = pairs[keys.key_of(machine_before->host.value_or(""))];
    HostSides& later = pairs[keys.key_of(machine_after->host.value_or(""))];
    if (earlier.after == nullptr && later.before == nullptr) {
      later.before = std::exchange(earlier.before, nullptr);
    }
  }
  return pairs;
}

// A host that a log only names neither comes nor goes.
Difference compare_sides(const HostSides& sides) {
  const Snapshot nothing;
  const Snapshot& before = sides.before == nullptr ? nothing : *sides.before;
  const Snapshot& after = sides.after == nullptr ? nothing : *sides.after;
  if ((sides.before == nullptr) == (sides.after == nullptr)) {
    return compare_snapshots(before, after);
  }
  Difference difference{.new_findings = after.findings,
                        .unsettled_findings = before.findings,
                        .errors = sides.after == nullptr ? before.errors : after.errors};
  if (!before.devices.empty() || !after.devices.empty()) {
    difference.changes.push_back({.kind = "host",
                                  .name = "host",
                                  .field = std::string(presence_field),
                                  .before = fmt::to_string(sides.before != nullptr),
                                  .after = fmt::to_string(sides.after != nullptr)});
  }
  return difference;
}

template <typename Item>
void append_for_host(const std::string& host, std::vector<Item> items, std::vector<Item>& all) {
  for (Item& item : items) {
    item.host = host;
    all.push_back(std::move(item));
  }
}

}  // namespace

Difference compare_hosts(const std::vector<Snapshot>& before, const std::vector<Snapshot>& after) {
  if (before.size() == 1 && after.size() == 1) {
    return compare_snapshots(before.front(), after.front());
  }
  Difference all{.has_several_hosts = true};
  std::set<InputError> errors;
  for (const auto& [key, sides] : pair_hosts(before, after)) {
    const Snapshot* named = sides.after == nullptr ? sides.before : sides.after;
    const std::string host = named == nullptr ? "" : named->host.value_or("");
    Difference one = compare_sides(sides);
    append_for_host(host, std::move(one.changes), all.changes);
    append_for_host(host, std::move(one.new_findings), all.new_findings);
    append_for_host(host, std::move(one.resolved_findings), all.resolved_findings);
    append_for_host(host, std::move(one.unsettled_findings), all.unsettled_findings);
    all.unseen_devices.insert(all.unseen_devices.end(), one.unseen_devices.begin(), one.unseen_devices.end());
    all.unseen_fields.merge(one.unseen_fields);
    errors.insert(one.errors.begin(), one.errors.end());
    all.fields_compared += one.fields_compared;
    all.devices_matched += one.devices_matched;
  }
  all.errors.assign(errors.begin(), errors.end());
  return all;
}

}  // namespace topotriage
