// PCIe errors. A bad link writes them by the million, so a repeated one costs no regex and no allocation.
#include <string>

#include "parsers/facts/text.h"
#include "parsers/formats/log/signatures.h"

namespace topotriage {
namespace {

// From "Corrected", "Correctable", "Uncorrected (Non-Fatal)", "Uncorrectable (Fatal)"; empty for other text.
std::string_view aer_severity(std::string_view text) {
  if (text.starts_with("Correct")) {
    return "corrected";
  }
  if (!consume(text, "Uncorrect")) {
    return {};
  }
  consume_while(text, is_lower);
  return text.starts_with(" (Fatal") ? "fatal" : "non-fatal";
}

LogEvent* record_aer(Address device, std::string_view severity, const KernelLine& line, KernelLogState& log) {
  if (severity == "corrected") {
    return log.record({.device = device, .kind = "aer-corrected"}, line);
  }
  log.failed_port.set(log.reporting_port.at(line).value_or(device), line);
  return log.record({.device = device, .kind = "aer-uncorrected", .variant = severity}, line);
}

// The sender in "error received: id=0010", "error received: 0000:00:02.0" or "received from 0000:00:02.0".
std::optional<Address> aer_sender(std::string_view text, Address port) {
  std::string_view last_word = text.substr(text.rfind(' ') + 1);
  if (!consume(last_word, "id=")) {
    return parse_address(last_word);
  }
  const auto id = parse_hex<uint16_t>(last_word);
  if (!id) {
    return std::nullopt;
  }
  return Address{port.domain, static_cast<uint8_t>(*id >> 8), static_cast<uint8_t>((*id >> 3) & 0x1f),
                 static_cast<uint8_t>(*id & 7)};
}

void note_driver_and_port(Address address, std::string_view driver, std::optional<Address> port,
                          KernelLogState& log) {
  LoggedDevice* device = log.device(address);
  if (device == nullptr) {
    return;
  }
  if (!driver.empty() && driver != "pci") {
    device->driver = driver.substr(0, 32);
  }
  if (port && port->domain == address.domain && port->bus < address.bus) {
    device->port = port;
  }
}

}  // namespace

// "pcieport 0000:00:03.1: AER: Multiple Corrected error received: 0000:07:00.0". The details usually follow,
// but not when the sender is gone or the paste was filtered.
bool read_aer_message(const SignatureMatch& match, KernelLogState& log) {
  auto message = split_device_message(match.line.message);
  if (!message || !consume(message->text, "AER: ")) {
    return false;
  }
  consume(message->text, "Multiple ");
  const std::string_view severity = aer_severity(message->text);
  if (severity.empty()) {
    return false;
  }
  const Address port = message->device;
  log.reporting_port.set(port, match.line);
  if (severity != "corrected") {
    log.failed_port.set(port, match.line);
  }
  // A port that did not latch the sender prints zeros.
  const Address sender = aer_sender(message->text, port).value_or(port);
  const Address device = sender == Address{.domain = port.domain} ? port : sender;
  log.record({.device = device, .kind = "aer-message", .variant = severity}, match.line);
  if (log.is_new()) {
    note_driver_and_port(port, message->driver, std::nullopt, log);
    note_driver_and_port(device, {}, port, log);
  }
  return true;
}

// "nvidia 0000:07:00.0: PCIe Bus Error: severity=Corrected, type=Data Link Layer, (Transmitter ID)"
bool read_aer_error(const SignatureMatch& match, KernelLogState& log) {
  auto message = split_device_message(match.line.message);
  if (!message) {
    return false;
  }
  consume(message->text, "AER: ");
  const bool is_error = consume(message->text, "PCIe Bus Error: severity=");
  const std::string_view severity = aer_severity(message->text);
  if (!is_error || severity.empty()) {
    return false;
  }
  record_aer(message->device, severity, match.line, log);
  if (log.is_new()) {
    note_driver_and_port(message->device, message->driver, log.reporting_port.at(match.line), log);
  }
  return true;
}

// "nvidia 0000:07:00.0:   device [10de:2184] error status/mask=00001000/0000a000"
bool read_aer_status(const SignatureMatch& match, KernelLogState& log) {
  LogEvent* event = log.just_begun(match.line);
  if (event == nullptr || !event->kind.starts_with("aer-")) {
    return true;
  }
  static const Pattern status(R"(device \[(\w{4}):(\w{4})\] error status/mask=(\w{8})/(\w{8}))");
  const auto message = split_device_message(match.line.message);
  const auto found = status.find(match.line.message);
  if (!message || !found || message->device != event->device) {
    return false;
  }
  event->details["status"] = (*found)[3];
  event->details["mask"] = (*found)[4];
  if (LoggedDevice* device = log.device(message->device); device != nullptr && !device->vendor_id) {
    device->vendor_id = parse_hex<uint16_t>((*found)[1]);
    device->device_id = parse_hex<uint16_t>((*found)[2]);
  }
  return true;
}

bool read_containment(const SignatureMatch& match, KernelLogState& log) {
  if (const auto port = parse_address(match.groups[1])) {
    log.failed_port.set(*port, match.line);
  }
  return read_event(match, log);
}

// It names the devices below the port, which is often a paste's only tie between the two.
bool read_failed_recovery(const SignatureMatch& match, KernelLogState& log) {
  if (const auto device = parse_address(match.groups[2])) {
    note_driver_and_port(*device, match.groups[1], log.failed_port.at(match.line), log);
  }
  return true;
}

// Where firmware handles AER first, the error comes as a record of many "[Hardware Error]" lines.
bool read_firmware_severity(const SignatureMatch& match, KernelLogState& log) {
  const std::string_view word = match.groups[1];
  log.firmware_severity.set(word == "recoverable" ? "non-fatal" : log.lasting(word), match.line);
  return true;
}

bool read_firmware_device(const SignatureMatch& match, KernelLogState& log) {
  const auto device = parse_address(match.groups[1]);
  const auto severity = log.firmware_severity.at(match.line);
  if (device && severity) {
    record_aer(*device, *severity, match.line, log);
  }
  return true;
}

}  // namespace topotriage
