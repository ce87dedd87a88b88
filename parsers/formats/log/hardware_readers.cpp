// Machine checks, the firmware's error records and disks, where a line's meaning depends on one above it.
#include <algorithm>
#include <string>

#include "parsers/facts/text.h"
#include "parsers/formats/log/readers.h"

namespace topotriage {
namespace {

// Of the record that the line is in; nothing if a paste has lost that line.
std::optional<bool> is_record_corrected(const LogMessage& line, const LogState& log) {
  const auto severity = log.firmware_severity.at(line);
  return severity ? std::optional(*severity == "corrected") : std::nullopt;
}

LogEvent* record_memory_error(const RuleMatch& match, std::string_view firmware_label, LogState& log) {
  const std::string_view dimm = match["dimm"].empty() ? firmware_label : match["dimm"];
  std::string_view label = dimm;
  for (const std::string_view other : {match["label"], match["place"]}) {
    label = label.empty() ? other : label;
  }
  LogEvent* event = log.record(match.key({.variant = log.lasting(label)}), match.message);
  if (event == nullptr) {
    return nullptr;
  }
  // One line of EDAC's may stand for many errors.
  event->count += std::max<uint64_t>(parse_integer<uint32_t>(match["errors"]).value_or(1), 1) - 1;
  constexpr size_t longest_detail = 200;
  for (const Capture& capture : match.captures) {
    event->details.try_emplace(std::string(capture.name), capture.value.substr(0, longest_detail));
  }
  if (!dimm.empty()) {
    event->details.try_emplace("dimm", event->variant);
  }
  return event;
}

bool read_memory_record(const RuleMatch& match, bool wants_corrected, LogState& log) {
  if (is_record_corrected(match.message, log) != wants_corrected) {
    return false;
  }
  LogEvent* event = record_memory_error(match, log.firmware_label.at(match.message).value_or(""), log);
  if (event == nullptr) {
    return true;
  }
  if (log.blocks.has_overflowed && wants_corrected) {
    event->details.try_emplace("overflow", "Over");
  }
  if (!log.blocks.is_in_boot_record(match.message)) {
    event->details.erase("before_boot");
  } else if (log.is_new()) {
    event->details.emplace("before_boot", "yes");
  }
  return true;
}

void start_error_record(std::string_view severity, const LogMessage& line, LogState& log) {
  log.firmware_severity.set(severity, line);
  log.firmware_label.set({}, line);
  log.blocks.has_overflowed = false;
}

void remember_disk(std::set<std::string, std::less<>>& disks, std::string_view disk) {
  constexpr size_t most_disks = 1000;
  constexpr size_t longest_name = 32;
  if (disks.size() < most_disks && disk.size() <= longest_name) {
    disks.emplace(disk);
  }
}

}  // namespace

bool read_status_flags(const RuleMatch& match, LogState& log) {
  start_error_record(match.rule.severity == Severity::info ? "corrected" : "non-fatal", match.message, log);
  log.blocks.has_overflowed = !match["overflow"].empty();
  return read_event(match, log);
}

bool read_section_severity(const RuleMatch& match, LogState& log) {
  const std::string_view word = match["severity"];
  start_error_record(word == "recoverable" ? "non-fatal" : log.lasting(word), match.message, log);
  return true;
}

// Many boards fill the field with the severity, or with a word for all their memory.
bool read_firmware_label(const RuleMatch& match, LogState& log) {
  const std::string_view label = match["dimm"];
  if (std::ranges::any_of(label, is_digit)) {
    log.firmware_label.set(log.lasting(label), match.message);
  }
  return true;
}

bool read_if_uncorrected(const RuleMatch& match, LogState& log) {
  return is_record_corrected(match.message, log) == false && read_event(match, log);
}

bool read_boot_record_start(const RuleMatch& match, LogState& log) {
  log.blocks.boot_record_line = match.message.line.number;
  return true;
}

bool read_event_of_this_boot(const RuleMatch& match, LogState& log) {
  return !log.blocks.is_in_boot_record(match.message) && read_event(match, log);
}

bool read_event_of_boot_record(const RuleMatch& match, LogState& log) {
  return log.blocks.is_in_boot_record(match.message) && read_event(match, log);
}

bool read_device_of_boot_record(const RuleMatch& match, LogState& log) {
  return log.blocks.is_in_boot_record(match.message) && read_if_uncorrected(match, log);
}

bool read_memory_error(const RuleMatch& match, LogState& log) {
  record_memory_error(match, {}, log);
  return true;
}

bool read_corrected_memory_record(const RuleMatch& match, LogState& log) {
  return read_memory_record(match, true, log);
}

bool read_uncorrected_memory_record(const RuleMatch& match, LogState& log) {
  return read_memory_record(match, false, log);
}

bool read_headless_memory_record(const RuleMatch& match, LogState& log) {
  if (log.firmware_severity.at(match.message)) {
    return false;
  }
  record_memory_error(match, log.firmware_label.at(match.message).value_or(""), log);
  return true;
}

bool read_drive_reset(const RuleMatch& match, LogState& log) {
  remember_disk(log.blocks.drives_in_reset, match["disk"]);
  return read_event(match, log);
}

bool read_drive_recovery(const RuleMatch& match, LogState& log) {
  return log.blocks.drives_in_reset.erase(std::string(match["disk"])) > 0 && read_event(match, log);
}

bool read_removable_disk(const RuleMatch& match, LogState& log) {
  remember_disk(log.blocks.removable_disks, match["disk"]);
  return true;
}

bool read_disk_error(const RuleMatch& match, LogState& log) {
  const std::string_view partition = match["disk"];
  const std::string_view disk = partition.substr(0, partition.find_last_not_of("0123456789") + 1);
  return log.blocks.removable_disks.contains(disk) || read_event(match, log);
}

}  // namespace topotriage
