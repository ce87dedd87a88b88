// What the start of a boot says about the host and its PCI devices.
#include <string>

#include "parsers/facts/text.h"
#include "parsers/formats/log/readers.h"

namespace topotriage {
namespace {

Seen<std::string> captured_claim(const RuleMatch& match, std::string_view name, const LogState& log) {
  return {std::string(trim(match[name])), log.evidence(match.message)};
}

LoggedDevice* captured_function(const RuleMatch& match, LogState& log) {
  const auto address = parse_address(match["device"]);
  return address ? log.device(*address) : nullptr;
}

}  // namespace

bool read_kernel_start(const RuleMatch& match, LogState& log) {
  // /proc/version holds the same line.
  const TextContext& file = log.context();
  if (!match.message.has_prefix && !contains(file.section, "dmesg") &&
      !contains(base_name(file.source), "dmesg")) {
    return false;
  }
  log.boots().see_kernel_start(match.message);
  log.boots().host().kernel_release = captured_claim(match, "release", log);
  return true;
}

bool read_driver_load(const RuleMatch& match, LogState& log) {
  log.boots().see_driver_load(match.message, match["version"]);
  return true;
}

// The kernel prints it twice, and may cut or add to the second one.
bool read_command_line(const RuleMatch& match, LogState& log) {
  Fact<std::string>& command_line = log.boots().host().command_line;
  if (!command_line) {
    command_line = captured_claim(match, "arguments", log);
  }
  return true;
}

bool read_dmi_product(const RuleMatch& match, LogState& log) {
  log.boots().host().product = captured_claim(match, "product", log);
  log.boots().host().bios_version = captured_claim(match, "bios", log);
  return true;
}

bool read_hypervisor(const RuleMatch& match, LogState& log) {
  log.boots().host().is_guest = {match["hypervisor"] != "bare hardware", log.evidence(match.message)};
  return true;
}

bool read_new_host_name(const RuleMatch& match, LogState& log) {
  log.new_name = match["name"];
  return true;
}

bool read_device_ids(const RuleMatch& match, LogState& log) {
  if (LoggedDevice* device = captured_function(match, log)) {
    device->vendor_id = parse_hex<uint16_t>(match["vendor_id"]);
    device->device_id = parse_hex<uint16_t>(match["device_id"]);
    device->class_code = parse_hex<uint32_t>(match["class"]);
  }
  return true;
}

bool read_bridge_buses(const RuleMatch& match, LogState& log) {
  const auto first = parse_hex<uint8_t>(match["first"]);
  if (LoggedDevice* bridge = captured_function(match, log); bridge != nullptr && first) {
    bridge->buses = {*first, parse_hex<uint8_t>(match["last"]).value_or(*first)};
  }
  return true;
}

bool read_device_driver(const RuleMatch& match, LogState& log) {
  if (LoggedDevice* device = captured_function(match, log)) {
    device->driver = match["driver"];
  }
  return true;
}

}  // namespace topotriage
