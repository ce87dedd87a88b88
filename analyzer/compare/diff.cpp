#include "analyzer/compare/diff.h"

#include <algorithm>

#include "parsers/facts/text.h"

namespace topotriage {
namespace {

using Counterparts = std::map<Address, const SnapshotDevice*>;

// For each device of `before` that is still there, by its old address.
Counterparts match_devices(const Snapshot& before, const Snapshot& after) {
  std::map<std::pair<std::string, std::string>, const SnapshotDevice*> by_place;
  Counterparts by_address;
  for (const SnapshotDevice& device : after.devices) {
    by_place[{device.root, device.path}] = &device;
    by_address[device.address] = &device;
  }
  const auto root_after = pair_roots(before.roots(), after.roots());
  Counterparts counterparts;
  for (const SnapshotDevice& device : before.devices) {
    const auto placed =
        device.root.empty() ? by_place.end() : by_place.find({root_after.at(device.root), device.path});
    const auto addressed = by_address.find(device.address);
    if (placed != by_place.end()) {
      counterparts[device.address] = placed->second;
    } else if (addressed != by_address.end() && (device.root.empty() || addressed->second->root.empty())) {
      counterparts[device.address] = addressed->second;
    }
  }
  return counterparts;
}

std::set<std::string> identities_of(const Snapshot& snapshot) {
  std::set<std::string> identities;
  const auto collect = [&](const Fields& fields) {
    for (const auto& [field, value] : fields) {
      if (is_identity_field(field)) {
        identities.insert(value);
      }
    }
  };
  collect(snapshot.fields);
  for (const SnapshotDevice& device : snapshot.devices) {
    collect(device.fields);
  }
  return identities;
}

// Without names, two captures that share a part are taken for one host.
bool are_one_host(const Snapshot& one, const Snapshot& other) {
  if (one.host && other.host) {
    return to_lower(before(*one.host, ".")) == to_lower(before(*other.host, "."));
  }
  const std::set<std::string> known = identities_of(one);
  return std::ranges::any_of(identities_of(other),
                             [&](const std::string& identity) { return known.contains(identity); });
}

// `subject` says whose fields these are.
void compare_fields(const Fields& before, const Fields& after, Change subject, Difference& difference) {
  for (const auto& [field, value] : before) {
    const auto later = after.find(field);
    if (later == after.end()) {
      difference.unseen_fields.insert(field);
    } else if (difference.is_same_host || !is_identity_field(field)) {
      ++difference.fields_compared;
      if (later->second != value) {
        subject.field = field;
        subject.before = value;
        subject.after = later->second;
        difference.changes.push_back(subject);
      }
    }
  }
  for (const auto& [field, value] : after) {
    if (!before.contains(field)) {
      difference.unseen_fields.insert(field);
    }
  }
}

Change presence_change(const SnapshotDevice& device, bool is_present_after) {
  return {device.address,
          device.kind,
          device.name,
          std::string(presence_field),
          fmt::to_string(!is_present_after),
          fmt::to_string(is_present_after)};
}

void compare_devices(const Snapshot& before, const Snapshot& after, const Counterparts& counterparts,
                     Difference& difference) {
  std::set<const SnapshotDevice*> matched;
  // With no tree, a listing does not say which other functions are cards and which are the CPU's own.
  const auto is_visible = [](const SnapshotDevice& device, const Snapshot& side) {
    return side.would_show(device.kind) && (device.kind != "other" || !side.roots().empty());
  };
  for (const SnapshotDevice& device : before.devices) {
    if (const auto found = counterparts.find(device.address); found != counterparts.end()) {
      const SnapshotDevice& later = *found->second;
      matched.insert(&later);
      compare_fields(device.fields, later.fields, {later.address, later.kind, later.name}, difference);
    } else if (is_visible(device, after)) {
      difference.changes.push_back(presence_change(device, false));
    } else {
      difference.unseen_devices.push_back(device);
    }
  }
  for (const SnapshotDevice& device : after.devices) {
    if (!matched.contains(&device) && is_visible(device, before)) {
      difference.changes.push_back(presence_change(device, true));
    }
  }
  difference.devices_matched = matched.size();
}

void compare_findings(const Snapshot& before, const Snapshot& after, const Counterparts& counterparts,
                      Difference& difference) {
  const auto is_same = [&](const SnapshotFinding& earlier, const SnapshotFinding& later) {
    std::set<Address> devices;
    for (const Address device : earlier.devices) {
      devices.insert(counterparts.contains(device) ? counterparts.at(device)->address : device);
    }
    return earlier.code == later.code &&
           devices == std::set<Address>(later.devices.begin(), later.devices.end());
  };
  for (const SnapshotFinding& later : after.findings) {
    if (std::ranges::none_of(before.findings,
                             [&](const SnapshotFinding& earlier) { return is_same(earlier, later); })) {
      difference.new_findings.push_back(later);
    }
  }
  for (const SnapshotFinding& earlier : before.findings) {
    if (std::ranges::none_of(after.findings,
                             [&](const SnapshotFinding& later) { return is_same(earlier, later); })) {
      const bool is_settled = after.settled_codes.contains(earlier.code);
      (is_settled ? difference.resolved_findings : difference.unsettled_findings).push_back(earlier);
    }
  }
}

}  // namespace

Difference compare_snapshots(const Snapshot& before, const Snapshot& after) {
  Difference difference{.is_same_host = are_one_host(before, after)};
  const Counterparts counterparts = match_devices(before, after);
  compare_fields(before.fields, after.fields, {.kind = "host", .name = "host"}, difference);
  compare_devices(before, after, counterparts, difference);
  compare_findings(before, after, counterparts, difference);
  std::ranges::stable_sort(difference.changes, {}, &Change::device);
  return difference;
}

}  // namespace topotriage
