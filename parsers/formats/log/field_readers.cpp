// Readers that take all they need from a signature's pattern and the names of its groups.
#include <string>

#include "parsers/facts/text.h"
#include "parsers/formats/log/signatures.h"

namespace topotriage {
namespace {

// Alternatives in a pattern may each have a group of the same name.
std::string_view field_of(const SignatureMatch& match, std::string_view name) {
  const std::vector<std::string_view>& fields = match.signature.fields;
  for (size_t i = 0; i < fields.size(); ++i) {
    if (fields[i] == name && !match.groups[i + 1].empty()) {
      return match.groups[i + 1];
    }
  }
  return {};
}

// Some kernels print "0x02:0x00.0" in DMAR faults.
std::optional<Address> device_field(const SignatureMatch& match) {
  std::string text(field_of(match, "device"));
  for (size_t mark = text.find("0x"); mark != std::string::npos; mark = text.find("0x", mark)) {
    text.erase(mark, 2);
  }
  return parse_address(text);
}

std::optional<int> code_field(const SignatureMatch& match) {
  const std::string_view text = field_of(match, "code");
  return text.starts_with("0x") ? parse_hex<int>(text) : parse_integer(text);
}

void copy_details(const SignatureMatch& match, LogEvent& event) {
  constexpr size_t longest_detail = 200;
  for (const std::string_view name : match.signature.fields) {
    const std::string_view value = field_of(match, name);
    if (!value.empty() && name != "device" && name != "code" && name != "variant") {
      event.details.try_emplace(std::string(name), value.substr(0, longest_detail));
    }
  }
}

LogEvent* record_fields(const SignatureMatch& match, std::optional<Address> device, KernelLogState& log) {
  LogEvent* event = log.record({.device = device,
                                .code = code_field(match),
                                .kind = match.signature.kind,
                                .variant = log.lasting(field_of(match, "variant"))},
                               match.line);
  if (event != nullptr) {
    copy_details(match, *event);
  }
  return event;
}

}  // namespace

bool read_event(const SignatureMatch& match, KernelLogState& log) {
  record_fields(match, device_field(match), log);
  return true;
}

bool read_more_details(const SignatureMatch& match, KernelLogState& log) {
  if (LogEvent* event = log.just_begun(match.line)) {
    copy_details(match, *event);
  }
  return true;
}

bool read_named_gpu(const SignatureMatch& match, KernelLogState& log) {
  if (const auto gpu = device_field(match)) {
    log.named_gpu.set(*gpu, match.line);
  }
  return true;
}

bool read_event_of_named_gpu(const SignatureMatch& match, KernelLogState& log) {
  record_fields(match, log.named_gpu.at(match.line), log);
  return true;
}

// The two wordings break their lines in different places, but both give the client's version first.
bool read_mismatched_versions(const SignatureMatch& match, KernelLogState& log) {
  static const Pattern client(R"(the version (\d+(?:\.\d+){1,3}), but)");
  static const Pattern module(R"(the version (\d+(?:\.\d+){1,3})\.(?:\D|$))");
  LogEvent* event = log.just_begun(match.line);
  if (event == nullptr || event->kind != "api-mismatch") {
    return false;
  }
  if (const auto found = client.find(match.line.message)) {
    event->details.try_emplace("client", (*found)[1]);
  }
  if (const auto found = module.find(match.line.message)) {
    event->details.try_emplace("module", (*found)[1]);
  }
  return true;
}

bool read_bar_failure(const SignatureMatch& match, KernelLogState& log) {
  const LogEvent* event = record_fields(match, device_field(match), log);
  if (event != nullptr && event->device && event->code) {
    log.remember(*event->device, *event->code);
  }
  return true;
}

// Every BAR is assigned at some point, so this is news only after a failure.
bool read_bar_assignment(const SignatureMatch& match, KernelLogState& log) {
  const auto device = device_field(match);
  const auto bar = code_field(match);
  if (device && bar && log.remembers(*device, *bar)) {
    record_fields(match, device, log);
  }
  return true;
}

}  // namespace topotriage
