// PCIe errors. A bad link writes them by the million, so a repeated one costs no regex and no allocation.
#include <string>

#include "parsers/facts/text.h"
#include "parsers/formats/log/readers.h"
#include "parsers/rulebook/pattern.h"
#include "rulegen/ids.h"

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

LogEvent* record_aer(Address device, std::string_view severity, const LogMessage& line, LogState& log) {
  if (severity == "corrected") {
    return log.record({.device = device, .kind = event::aer_corrected}, line);
  }
  log.failed_port.set(log.reporting_port.at(line).value_or(device), line);
  return log.record({.device = device, .kind = event::aer_uncorrected, .variant = severity}, line);
}

// The sender in "error received: id=0010", "error received: 0000:00:02.0" or "received from 0000:00:02.0 (no
// details found".
std::optional<Address> aer_sender(std::string_view text, Address port) {
  text = trim_right(before(text, "(no details"));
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
                          LogState& log) {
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
bool read_aer_message(const RuleMatch& match, LogState& log) {
  auto message = split_device_message(match.message.text);
  if (!message || !consume(message->text, "AER: ")) {
    return false;
  }
  consume(message->text, "Multiple ");
  const std::string_view severity = aer_severity(message->text);
  if (severity.empty()) {
    return false;
  }
  const Address port = message->device;
  log.reporting_port.set(port, match.message);
  if (severity != "corrected") {
    log.failed_port.set(port, match.message);
  }
  // A port that did not latch the sender prints zeros.
  const Address sender = aer_sender(message->text, port).value_or(port);
  const Address device = sender == Address{.domain = port.domain} ? port : sender;
  log.record({.device = device, .kind = event::aer_message, .variant = severity}, match.message);
  if (log.is_new()) {
    note_driver_and_port(port, message->driver, std::nullopt, log);
    note_driver_and_port(device, {}, port, log);
  }
  return true;
}

// "nvidia 0000:07:00.0: PCIe Bus Error: severity=Corrected, type=Data Link Layer, (Transmitter ID)"
bool read_aer_error(const RuleMatch& match, LogState& log) {
  auto message = split_device_message(match.message.text);
  if (!message) {
    return false;
  }
  consume(message->text, "AER: ");
  const bool is_error = consume(message->text, "PCIe Bus Error: severity=");
  const std::string_view severity = aer_severity(message->text);
  if (!is_error || severity.empty()) {
    return false;
  }
  record_aer(message->device, severity, match.message, log);
  if (log.is_new()) {
    note_driver_and_port(message->device, message->driver, log.reporting_port.at(match.message), log);
  }
  return true;
}

// "nvidia 0000:07:00.0:   device [10de:2184] error status/mask=00001000/0000a000"
bool read_aer_status(const RuleMatch& match, LogState& log) {
  LogEvent* event = log.just_begun(match.message);
  if (event == nullptr || !event->kind.name.starts_with("aer-")) {
    return contains(match.message.text, "] error status/mask=");  // only a first status is kept
  }
  static const Pattern status(R"(device \[(\w{4}):(\w{4})\] error status/mask=(\w{8})/(\w{8}))");
  const auto message = split_device_message(match.message.text);
  const auto found = status.find(match.message.text);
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

// The same two messages, where a paste has lost what stood before them.
bool read_cut_aer_line(const RuleMatch& match, LogState& log) {
  const std::string_view severity = aer_severity(match["severity"]);
  const std::optional<Address> sender = parse_address(match["sender"]);
  if (severity == "corrected") {
    log.record({.device = sender, .kind = event::aer_corrected}, match.message);
  } else {
    log.record({.device = sender, .kind = event::aer_uncorrected, .variant = severity}, match.message);
  }
  return true;
}

bool read_containment(const RuleMatch& match, LogState& log) {
  if (const auto port = parse_address(match["device"])) {
    log.failed_port.set(*port, match.message);
  }
  return read_event(match, log);
}

// It names the devices below the port, which is often a paste's only tie between the two.
bool read_failed_recovery(const RuleMatch& match, LogState& log) {
  if (const auto device = parse_address(match["device"])) {
    note_driver_and_port(*device, match["driver"], log.failed_port.at(match.message), log);
  }
  return true;
}

// Where firmware handles AER first, the error comes as a record of many "[Hardware Error]" lines.
bool read_firmware_severity(const RuleMatch& match, LogState& log) {
  const std::string_view word = match["severity"];
  log.firmware_severity.set(word == "recoverable" ? "non-fatal" : log.lasting(word), match.message);
  return true;
}

bool read_firmware_device(const RuleMatch& match, LogState& log) {
  const auto device = parse_address(match["device"]);
  const auto severity = log.firmware_severity.at(match.message);
  if (device && severity && !log.blocks.is_in_boot_record(match.message)) {
    record_aer(*device, *severity, match.message, log);
  }
  return true;
}

}  // namespace topotriage
