#include "analyzer/rules/core/xid_events.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "parsers/facts/text.h"
#include "rulegen/ids.h"

namespace topotriage {

int xid_behind(const LogEvent& event) {
  return event.code == 45 ? parse_integer(event.variant).value_or(45) : event.code.value_or(0);
}

LogEvents xids_where(const Machine& machine, const std::function<bool(int, std::string_view)>& is_wanted) {
  LogEvents xids = machine.timeline.of_kind(event::xid);
  std::set<std::tuple<int, std::optional<Address>, std::optional<int>>> logged;
  for (const LogEvent* xid : xids) {
    logged.emplace(xid->boot, xid->device, xid->code);
  }
  std::erase_if(xids, [&](const LogEvent* xid) {
    const bool stands_in = !logged.contains({xid->boot, xid->device, xid_behind(*xid)});
    return !is_wanted(stands_in ? xid_behind(*xid) : xid->code.value_or(0), xid->variant);
  });
  return xids;
}

LogEvents xids_numbered(const Machine& machine, int number) {
  return xids_where(machine, [=](int logged, std::string_view /*variant*/) { return logged == number; });
}

std::string name_xids(const Incident& incident) {
  std::vector<std::string> numbers;
  for (const LogEvent* event : incident.events) {
    const std::string number = std::to_string(xid_behind(*event));
    if (event->kind == event::xid && std::ranges::count(numbers, number) == 0) {
      numbers.push_back(number);
    }
  }
  return numbers.empty() ? "" : "Xid " + list_in_words(numbers);
}

std::string cite_xids(const Incident& incident) {
  uint64_t lines = 0;
  bool is_each_once = true;
  for (const LogEvent* event : incident.events) {
    if (event->kind == event::xid && event->code == xid_behind(*event)) {
      lines += event->count;
      is_each_once = is_each_once && event->count == 1;
    }
  }
  if (lines == 0) {
    return name_xids(incident) + ", known only from the clean-up after it";
  }
  return is_each_once ? name_xids(incident) : fmt::format("{}, {} lines", name_xids(incident), lines);
}

}  // namespace topotriage
