// Xid and SXid lines come by the million, so a repeated one costs no regex and no allocation.
#include <string>

#include "parsers/facts/text.h"
#include "parsers/formats/log/readers.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

// What follows "Xid (" in "Xid (PCI:0000:9b:00 GPU-I:05): 79, pid=1, name=a, GPU has fallen off the bus."
struct XidParts {
  Address device;
  int code = 0;
  std::string_view text;
};

std::optional<XidParts> split_xid(std::string_view rest) {
  consume(rest, "PCI:");
  const auto device = parse_address(consume_while(rest, [](char c) { return c != ')' && c != ' '; }));
  consume_while(rest, [](char c) { return c != ')'; });
  if (!device || !consume(rest, "):")) {
    return std::nullopt;
  }
  rest = trim_left(rest);
  const auto code = parse_integer(consume_while(rest, is_digit));
  // A wrap may have cut the number, so one with nothing after it waits for the next line.
  const bool may_be_cut = rest.empty() || (rest.size() > 1 && rest[0] == ' ' && is_digit(rest[1]));
  if (!code || may_be_cut) {
    return std::nullopt;
  }
  consume(rest, ",");
  return XidParts{*device, *code, trim_left(rest)};
}

std::string_view nvlink_fatality(std::string_view text) {
  if (contains(text, "Nonfatal") || contains(text, "on-fatal")) {
    return "non-fatal";
  }
  return contains(text, "Fatal") || contains(text, "fatal error") ? "fatal" : "";
}

// Whether a row could not be remapped for want of spares, or for a reason that a reset may end.
std::string_view remap_failure(std::string_view text) {
  for (const std::string_view words :
       {"reserved row", "table is full", "no spare", "HW limit", "full inforom"}) {
    if (contains(text, words)) {
      return "no-spare";
    }
  }
  for (const std::string_view words : {"pending", "nternal ", "disabled retirement", "unknown error"}) {
    if (contains(text, words)) {
      return "retry";
    }
  }
  return {};
}

// "Contained: GSP. RST: Yes, D-RST: No", or "GSP-RISCV instance 0 fatal error"
std::string_view contained_error_sequel(std::string_view text) {
  if (contains(text, "GSP-RISCV") && contains(text, "fatal error")) {
    return "gsp";
  }
  if (contains(before(text, "D-RST"), "RST: Yes")) {
    return "reset";
  }
  return contains(text, "D-RST: Yes") ? "drain" : "";
}

std::string_view xid_variant(const XidParts& xid, LogState& log) {
  if (xid.code == 64) {
    return remap_failure(xid.text);
  }
  if (xid.code == 94) {
    return contained_error_sequel(xid.text);
  }
  if (xid.code == 74 || (xid.code >= 144 && xid.code <= 150)) {
    return nvlink_fatality(xid.text);
  }
  if (xid.code == 154) {
    // "GPU recovery action changed from 0x0 (None) to 0x1 (GPU Reset Required)"
    return log.lasting(before(after(after(xid.text, ") to 0x"), "("), ")"));
  }
  if (xid.code == 45) {
    // The variant is the number in "caused by previous Xid 149".
    std::string_view cause = after(xid.text, "Xid ");
    return cause.empty() ? cause : log.lasting(consume_while(cause, is_digit));
  }
  return {};
}

void add_xid_details(std::string_view text, LogEvent& event) {
  static const Pattern process(R"(^pid=(?:\d+|'?<unknown>'?), (?:name=(.{0,32}?), )?)");
  static const Pattern nvlink5(
      R"((\w+) +(?:Fatal|Nonfatal) +XC[01] +i\d+ +Link +(-?\d+)(?: +\((0x[0-9a-f]{8}) (0x[0-9a-f]{8}))?)");
  static const Pattern older_nvlink(R"(on link (\d+))");
  constexpr size_t longest_text = 200;

  if (const auto found = process.find(text)) {
    if (!(*found)[1].empty() && (*found)[1] != "<unknown>") {
      event.details["process"] = (*found)[1];
    }
    text.remove_prefix((*found)[0].size());
  }
  text = text.substr(0, longest_text);
  event.details["text"] = text;
  if (event.variant.empty()) {
    return;
  }
  if (const auto found = nvlink5.find(text)) {
    event.details["unit"] = (*found)[1];
    event.details["link"] = (*found)[2];
    event.details["intrinfo"] = (*found)[3];
    event.details["status"] = (*found)[4];
  } else if (const auto link = older_nvlink.find(text)) {
    event.details["link"] = (*link)[1];
  }
}

std::string_view sxid_fatality(std::string_view text) {
  if (text.starts_with("Fatal") || text.starts_with("Severity 1")) {
    return "fatal";
  }
  const bool is_mild =
      text.starts_with("Non-fatal") || text.starts_with("Correctable") || text.starts_with("Severity 0");
  return is_mild ? "non-fatal" : "";
}

void add_sxid_details(std::string_view text, LogEvent& event) {
  static const Pattern description(R"(^(?:Fatal|Non-fatal|Correctable), (?:Link (\d+) )?(.{0,120}))");
  if (const auto found = description.find(text)) {
    if (!(*found)[1].empty()) {
      event.details["link"] = (*found)[1];
    }
    event.details["text"] = (*found)[2];
  }
}

}  // namespace

bool read_xid(const RuleMatch& match, LogState& log) {
  std::string_view rest = match.message.text;
  if (!consume(rest, "NVRM: Xid (")) {
    if (contains(rest, "SXid (")) {
      return false;  // its cue holds this one
    }
    rest = after(rest, "Xid (");
  }
  const auto xid = split_xid(rest);
  if (!xid) {
    return false;
  }
  LogEvent* event = log.record(
      match.key(
          {.device = xid->device.function_zero(), .code = xid->code, .variant = xid_variant(*xid, log)}),
      match.message);
  if (log.is_new()) {
    add_xid_details(xid->text, *event);
  }
  return true;
}

bool read_sxid(const RuleMatch& match, LogState& log) {
  const auto sxid = split_xid(after(match.message.text, "SXid ("));
  if (!sxid) {
    return false;
  }
  // One error is up to three lines. The later two count only when a paste starts with them.
  const bool is_sequel = sxid->text.starts_with("Severity ") || sxid->text.starts_with("Data ");
  if (is_sequel && log.remembers(sxid->device, sxid->code)) {
    return true;
  }
  LogEvent* event = log.record(
      match.key({.device = sxid->device, .code = sxid->code, .variant = sxid_fatality(sxid->text)}),
      match.message);
  if (log.is_new()) {
    log.remember(sxid->device, sxid->code);
    add_sxid_details(sxid->text, *event);
  }
  return true;
}

}  // namespace topotriage
