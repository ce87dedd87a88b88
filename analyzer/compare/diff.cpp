#include "analyzer/compare/diff.h"

#include <algorithm>

#include "parsers/facts/hostlist.h"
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
    return is_same_host(*one.host, *other.host);
  }
  const std::set<std::string> known = identities_of(one);
  return std::ranges::any_of(identities_of(other),
                             [&](const std::string& identity) { return known.contains(identity); });
}

// The platform's name depends on how much the input shows, and a kernel log puts the vendor before the
// product.
bool values_differ(const std::string& field, const std::string& one, const std::string& other) {
  if (field == "product") {
    return !one.ends_with(other) && !other.ends_with(one);
  }
  return field != "platform" && one != other;
}

// `subject` says whose fields these are.
void compare_fields(const Fields& before, const Fields& after, Change subject, Difference& difference) {
  for (const auto& [field, value] : before) {
    const auto later = after.find(field);
    if (later == after.end()) {
      difference.unseen_fields.insert(field);
    } else if (difference.is_same_host || !is_identity_field(field)) {
      ++difference.fields_compared;
      if (values_differ(field, value, later->second)) {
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

std::optional<Address> surviving_port(const SnapshotDevice& lost, const Snapshot& before,
                                      const Counterparts& counterparts) {
  const std::string_view port_path = std::string_view(lost.path).substr(0, lost.path.rfind('/'));
  for (const SnapshotDevice& device : before.devices) {
    if (device.path == port_path && device.root == lost.root && !lost.root.empty() &&
        counterparts.contains(device.address)) {
      return counterparts.at(device.address)->address;
    }
  }
  return std::nullopt;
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
      difference.changes.back().port = surviving_port(device, before, counterparts);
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

// A code on one device, or on none.
using Symptom = std::pair<std::string, std::optional<Address>>;

// The finding with only those of its devices for which `keeps` holds; nothing if none is left.
template <typename Keeps>
std::optional<SnapshotFinding> narrowed_to(SnapshotFinding finding, Keeps keeps) {
  if (finding.devices.empty()) {
    return keeps(Symptom{finding.code, std::nullopt}) ? std::optional(finding) : std::nullopt;
  }
  std::erase_if(finding.devices, [&](Address device) { return !keeps(Symptom{finding.code, device}); });
  return finding.devices.empty() ? std::nullopt : std::optional(finding);
}

// Findings are compared device by device, so that one that spreads is not taken for resolved.
class FindingComparison {
 public:
  FindingComparison(const Snapshot& before, const Snapshot& after, const Counterparts& counterparts)
      : before_(before), after_(after), counterparts_(counterparts) {
    for (const SnapshotFinding& finding : before.findings) {
      earlier_.emplace(finding.code, std::nullopt);
      for (const Address device : finding.devices) {
        earlier_.insert(renumbered({finding.code, device}));
      }
    }
    for (const SnapshotFinding& finding : after.findings) {
      later_.emplace(finding.code, std::nullopt);
      for (const Address device : finding.devices) {
        later_.emplace(finding.code, device);
      }
    }
  }

  void add_to(Difference& difference) const {
    const auto is_new = [&](const Symptom& symptom) { return !earlier_.contains(symptom); };
    const auto is_gone = [&](const Symptom& symptom) { return !later_.contains(renumbered(symptom)); };
    for (const SnapshotFinding& finding : after_.findings) {
      if (const auto part = narrowed_to(finding, is_new)) {
        difference.new_findings.push_back(*part);
      }
    }
    for (const SnapshotFinding& finding : before_.findings) {
      if (const auto part = narrowed_to(finding, is_gone)) {
        (was_checked_again(*part) ? difference.resolved_findings : difference.unsettled_findings)
            .push_back(*part);
      }
    }
  }

 private:
  Symptom renumbered(Symptom symptom) const {
    if (symptom.second && counterparts_.contains(*symptom.second)) {
      symptom.second = counterparts_.at(*symptom.second)->address;
    }
    return symptom;
  }

  // A device that is gone or dead has no finding either.
  bool was_checked_again(const SnapshotFinding& finding) const {
    const auto still_answers = [&](Address device) {
      if (!counterparts_.contains(device)) {
        return std::ranges::count(before_.devices, device, &SnapshotDevice::address) == 0;
      }
      const Fields& fields = counterparts_.at(device)->fields;
      return !fields.contains("responds") || fields.at("responds") == "true";
    };
    return after_.coverage.settled_codes.contains(finding.code) &&
           std::ranges::all_of(finding.devices, still_answers);
  }

  const Snapshot& before_;
  const Snapshot& after_;
  const Counterparts& counterparts_;
  std::set<Symptom> earlier_;
  std::set<Symptom> later_;
};

}  // namespace

Difference compare_snapshots(const Snapshot& before, const Snapshot& after) {
  Difference difference{.is_same_host = are_one_host(before, after)};
  const Counterparts counterparts = match_devices(before, after);
  compare_fields(before.fields, after.fields, {.kind = "host", .name = "host"}, difference);
  compare_devices(before, after, counterparts, difference);
  FindingComparison(before, after, counterparts).add_to(difference);
  difference.errors = before.errors;
  difference.errors.insert(difference.errors.end(), after.errors.begin(), after.errors.end());
  std::ranges::stable_sort(difference.changes, {}, &Change::device);
  return difference;
}

}  // namespace topotriage
