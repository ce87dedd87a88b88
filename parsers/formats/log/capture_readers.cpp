// Readers that take all they need from the captures of a pattern.
#include <string>

#include "parsers/facts/text.h"
#include "parsers/formats/log/readers.h"
#include "parsers/rulebook/pattern.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

// Some kernels print "0x02:0x00.0" in DMAR faults.
std::optional<Address> captured_device(const RuleMatch& match) {
  if (match["device"].empty()) {
    return std::nullopt;
  }
  std::string text(match["device"]);
  for (size_t mark = text.find("0x"); mark != std::string::npos; mark = text.find("0x", mark)) {
    text.erase(mark, 2);
  }
  return parse_address(text);
}

std::optional<int> captured_number(const RuleMatch& match) {
  const std::string_view text = match["number"];
  return text.starts_with("0x") ? parse_hex<int>(text) : parse_integer(text);
}

// What tells the event from others of its entry, beside its device and number.
std::string captured_variant(const RuleMatch& match) {
  std::string variant(match["variant"]);
  const auto add = [&](std::string_view name) {
    if (const std::string_view value = match[name]; !value.empty()) {
      variant.append(variant.empty() ? "" : " ").append(value);
    }
  };
  add("port");
  add("host");
  std::ranges::for_each(match.rule.distinct, add);
  return variant;
}

void add_captures(const RuleMatch& match, LogEvent& event) {
  constexpr size_t longest_detail = 200;
  for (const Capture& capture : match.captures) {
    event.details.try_emplace(std::string(capture.name), capture.value.substr(0, longest_detail));
  }
}

}  // namespace

LogEvent* record_captures(const RuleMatch& match, LogState& log, std::optional<Address> device) {
  const std::optional<Address> captured = captured_device(match);
  LogEvent* event = log.record(match.key({.device = captured ? captured : device,
                                          .code = captured_number(match),
                                          .variant = log.lasting(captured_variant(match))}),
                               match.message);
  if (event != nullptr && event->details.size() < match.captures.size()) {
    add_captures(match, *event);
  }
  return event;
}

bool read_event(const RuleMatch& match, LogState& log) {
  record_captures(match, log);
  return true;
}

bool read_more_details(const RuleMatch& match, LogState& log) {
  if (LogEvent* event = log.just_begun(match.message)) {
    add_captures(match, *event);
  }
  return true;
}

bool read_named_gpu(const RuleMatch& match, LogState& log) {
  if (const auto gpu = captured_device(match)) {
    log.named_gpu.set(*gpu, match.message);
  }
  return true;
}

bool read_event_of_named_gpu(const RuleMatch& match, LogState& log) {
  record_captures(match, log, log.named_gpu.at(match.message));
  return true;
}

// The two wordings break their lines in different places, but both give the client's version first.
bool read_mismatched_versions(const RuleMatch& match, LogState& log) {
  static const Pattern client(R"(the version (\d+(?:\.\d+){1,3}), but)");
  static const Pattern module(R"(the version (\d+(?:\.\d+){1,3})\.(?:\D|$))");
  LogEvent* event = log.just_begun(match.message);
  if (event == nullptr || event->kind != event::api_mismatch) {
    return false;
  }
  if (const auto found = client.find(match.message.text)) {
    event->details.try_emplace("client", (*found)[1]);
  }
  if (const auto found = module.find(match.message.text)) {
    event->details.try_emplace("module", (*found)[1]);
  }
  return true;
}

bool read_bar_failure(const RuleMatch& match, LogState& log) {
  const LogEvent* event = record_captures(match, log);
  if (event != nullptr && event->device && event->code) {
    log.remember(*event->device, *event->code);
  }
  return true;
}

// Every BAR is assigned at some point, so this is news only after a failure.
bool read_bar_assignment(const RuleMatch& match, LogState& log) {
  const auto device = captured_device(match);
  const auto bar = captured_number(match);
  if (!device || !bar || !log.remembers(*device, *bar)) {
    return false;
  }
  return read_event(match, log);
}

}  // namespace topotriage
