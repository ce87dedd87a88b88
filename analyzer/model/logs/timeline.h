#pragma once

#include <initializer_list>
#include <map>
#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "analyzer/model/pci/pci_tree.h"
#include "parsers/facts/facts.h"

namespace topotriage {

// The events of all logs, split by boot. One that several logs hold is counted once.
struct Timeline {
  std::vector<LogEvent> events;       // the oldest first
  Fact<std::string> driver_version;   // as loaded in the latest boot
  std::vector<Evidence> kernel_logs;  // the first line of each kernel log that covers the latest boot

  std::set<std::string_view> harmless_notes;  // on lines that only look alarming

  std::optional<Origin> driver_load;  // the last one in the latest boot
  LoggedDevices devices;              // what the logs say of PCI functions, with or without a listing
  std::multimap<Address, Address> devices_by_port;

  std::vector<const LogEvent*> of_kind(Event kind) const;
  std::vector<const LogEvent*> of_kinds(std::initializer_list<Event> kinds) const;
};

// The event up to its first recurrence, and then each recurrence as an event of its own.
std::vector<LogEvent> split_at_recurrences(const LogEvent& event);

// The same for several events, the oldest first.
std::vector<LogEvent> each_occurrence(const std::vector<const LogEvent*>& events);

Timeline build_timeline(const Facts& facts, const PciTree& pci);

}  // namespace topotriage
