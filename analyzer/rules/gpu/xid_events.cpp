#include "analyzer/rules/gpu/xid_events.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "analyzer/rules/gpu/code_tables.h"
#include "parsers/facts/text.h"
#include "rulegen/ids.h"

namespace topotriage {

Code finding_code_for_xid(int code, std::string_view variant) {
  static const std::map<int, Code> finding_codes = {
      {48, code::gpu_memory_uncorrectable},  {54, code::gpu_slowdown},
      {59, code::gpu_firmware_fault},        {61, code::gpu_firmware_fault},
      {62, code::gpu_firmware_fault},        {63, code::gpu_row_remap_pending},
      {64, code::gpu_row_remap_failed},      {79, code::gpu_off_bus},
      {94, code::gpu_memory_uncorrectable},  {95, code::gpu_memory_uncorrectable},
      {119, code::gpu_firmware_fault},       {120, code::gpu_firmware_fault},
      {136, code::nvlink_fatal_error},       {140, code::gpu_memory_uncorrectable},
      {143, code::gpu_init_failed},          {154, code::gpu_reset_required},
      {155, code::nvlink_fatal_error},       {171, code::gpu_memory_uncorrectable},
      {172, code::gpu_memory_uncorrectable},
  };
  if (const auto found = finding_codes.find(code); found != finding_codes.end()) {
    return found->second;
  }
  if (code == 74 || (code >= 144 && code <= 150)) {
    // Where the line does not say, these three mostly mean that a link is down.
    const bool is_usually_fatal = code == 74 || code == 149 || code == 150;
    const bool is_fatal = variant == "fatal" || (variant != "non-fatal" && is_usually_fatal);
    return is_fatal ? code::nvlink_fatal_error : code::nvlink_nonfatal_error;
  }
  const XidEntry* entry = find_xid(code);
  return entry != nullptr && entry->error_class == ErrorClass::application ? code::application_fault
                                                                           : code::gpu_xid;
}

int xid_behind(const LogEvent& event) {
  return event.code == 45 ? parse_integer(event.variant).value_or(45) : event.code.value_or(0);
}

LogEvents xids_for_finding(const Machine& machine, Code finding_code) {
  LogEvents xids = machine.timeline.of_kind("xid");
  std::set<std::tuple<int, std::optional<Address>, std::optional<int>>> logged;
  for (const LogEvent* xid : xids) {
    logged.emplace(xid->boot, xid->device, xid->code);
  }
  std::erase_if(xids, [&](const LogEvent* xid) {
    const bool stands_in = !logged.contains({xid->boot, xid->device, xid_behind(*xid)});
    const int code = stands_in ? xid_behind(*xid) : xid->code.value_or(0);
    return finding_code_for_xid(code, xid->variant) != finding_code;
  });
  return xids;
}

std::string name_xids(const Incident& incident) {
  std::vector<std::string> numbers;
  for (const LogEvent* event : incident.events) {
    const std::string number = std::to_string(xid_behind(*event));
    if (event->kind == "xid" && std::ranges::count(numbers, number) == 0) {
      numbers.push_back(number);
    }
  }
  return numbers.empty() ? "" : "Xid " + list_in_words(numbers);
}

std::string cite_xids(const Incident& incident) {
  uint64_t lines = 0;
  bool is_each_once = true;
  for (const LogEvent* event : incident.events) {
    if (event->kind == "xid" && event->code == xid_behind(*event)) {
      lines += event->count;
      is_each_once = is_each_once && event->count == 1;
    }
  }
  if (lines == 0) {
    return name_xids(incident) + ", known only from the clean-up after it";
  }
  return is_each_once ? name_xids(incident) : fmt::format("{}, {} lines", name_xids(incident), lines);
}

Finding finding_for_xids(const Machine& machine, const Incident& incident, Severity severity) {
  Finding finding = finding_for_incident(machine, incident, severity);
  finding.brief = name_xids(incident);
  return finding;
}

std::vector<std::string> gpu_reset_commands(const Finding& finding) {
  if (finding.is_history || finding.devices.empty()) {
    return {};
  }
  return {fmt::format("sudo nvidia-smi --gpu-reset -i {}", fmt::join(finding.devices, ","))};
}

}  // namespace topotriage
