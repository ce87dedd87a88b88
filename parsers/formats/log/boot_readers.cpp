// What the start of a boot says about the host and its PCI devices.
#include <string>

#include "parsers/facts/text.h"
#include "parsers/formats/log/readers.h"

namespace topotriage {
namespace {

Seen<std::string> claim_in_group(const SignatureMatch& match, size_t group, const KernelLogState& log) {
  return {std::string(trim(match.groups[group])), log.evidence(match.line)};
}

LoggedDevice* device_in_group(const SignatureMatch& match, size_t group, KernelLogState& log) {
  const auto address = parse_address(match.groups[group]);
  return address ? log.device(*address) : nullptr;
}

}  // namespace

bool read_kernel_start(const SignatureMatch& match, KernelLogState& log) {
  log.boots().see_kernel_start(match.line);
  log.boots().host().kernel_release = claim_in_group(match, 1, log);
  return true;
}

bool read_driver_load(const SignatureMatch& match, KernelLogState& log) {
  log.boots().see_driver_load(match.line, match.groups[1]);
  return true;
}

// The kernel prints it twice, and may cut or add to the second one.
bool read_command_line(const SignatureMatch& match, KernelLogState& log) {
  Fact<std::string>& command_line = log.boots().host().command_line;
  if (!command_line) {
    command_line = claim_in_group(match, 1, log);
  }
  return true;
}

bool read_dmi_product(const SignatureMatch& match, KernelLogState& log) {
  log.boots().host().product = claim_in_group(match, 1, log);
  log.boots().host().bios_version = claim_in_group(match, 2, log);
  return true;
}

bool read_hypervisor(const SignatureMatch& match, KernelLogState& log) {
  log.boots().host().is_guest = {match.groups[1] != "bare hardware", log.evidence(match.line)};
  return true;
}

bool read_device_ids(const SignatureMatch& match, KernelLogState& log) {
  if (LoggedDevice* device = device_in_group(match, 1, log)) {
    device->vendor_id = parse_hex<uint16_t>(match.groups[2]);
    device->device_id = parse_hex<uint16_t>(match.groups[3]);
    device->class_code = parse_hex<uint32_t>(match.groups[4]);
  }
  return true;
}

bool read_bridge_buses(const SignatureMatch& match, KernelLogState& log) {
  const auto first = parse_hex<uint8_t>(match.groups[2]);
  if (LoggedDevice* bridge = device_in_group(match, 1, log); bridge != nullptr && first) {
    bridge->buses = {*first, parse_hex<uint8_t>(match.groups[3]).value_or(*first)};
  }
  return true;
}

bool read_device_driver(const SignatureMatch& match, KernelLogState& log) {
  if (LoggedDevice* device = device_in_group(match, 2, log)) {
    device->driver = match.groups[1];
  }
  return true;
}

}  // namespace topotriage
