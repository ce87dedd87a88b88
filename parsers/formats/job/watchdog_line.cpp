#include "parsers/formats/job/watchdog_line.h"

#include <algorithm>

#include "parsers/facts/text.h"

namespace topotriage {
namespace {

// Drops all up to the end of the value. One that runs to the end of the line may have been cut.
std::string_view consume_watchdog_field(std::string_view& text, std::string_view label) {
  std::string_view rest = after(text, label);
  const std::string_view value =
      consume_while(rest, [](char c) { return is_digit(c) || is_upper(c) || c == '_' || c == '-'; });
  if (rest.empty()) {
    return {};
  }
  text = rest;
  return value;
}

void capture_as_variant(std::string_view name, std::string_view value, std::vector<Capture>& captures) {
  captures.push_back({name, value});
  captures.push_back({"variant", value});
}

// "[PG 3 Rank 0]", "[PG 0 (default_pg) Rank 1]", "[PG ID 2 PG GUID 3 Rank 3]", or only "[Rank 7]".
void capture_process_group(const JobLine& parts, std::vector<Capture>& captures) {
  const std::string_view lead = before(parts.text, "WorkNCCL(");
  const size_t tag_start = std::min(lead.find("[PG "), lead.find("[Rank "));
  const std::string_view tag = before(lead.substr(std::min(tag_start, lead.size())), "]");
  std::string_view rest = after(tag, "Rank ");
  const std::string_view group_rank = consume_while(rest, is_digit);
  rest = contains(tag, "GUID ") ? after(tag, "GUID ") : after(tag, "[PG ");
  std::string_view group = consume_while(rest, is_digit);
  if (group.empty()) {
    // A rank whose two numbers differ is not in the default group.
    group = !parts.rank || parts.rank == parse_integer(group_rank) ? "0" : "other";
  }
  capture_as_variant("group", group, captures);
  captures.push_back({"group_rank", group_rank});
}

std::string_view consume_work_counter(std::string_view& text, std::string_view label) {
  std::string_view rest = after(text, label);
  consume(rest, "NCCL ");
  if (!consume(rest, "work: ")) {
    return {};
  }
  text = rest;
  return consume_while(text, [](char c) { return is_digit(c) || c == '-'; });
}

}  // namespace

void capture_watchdog_fields(const JobLine& parts, std::vector<Capture>& captures) {
  capture_process_group(parts, captures);
  if (std::string_view work = after(parts.text, "WorkNCCL("); !work.empty()) {
    capture_as_variant("sequence", consume_watchdog_field(work, "SeqNum="), captures);
    const std::string_view operation = consume_watchdog_field(work, "OpType=");
    capture_as_variant("operation", operation, captures);
    if (operation == "ALLREDUCE" || operation == "BROADCAST") {  // in the others, sizes may differ
      capture_as_variant("elements", consume_watchdog_field(work, "NumelIn="), captures);
    }
    captures.push_back({"waited_ms", consume_watchdog_field(work, "ran for ")});
    return;
  }
  std::string_view rest = parts.text;
  const std::string_view enqueued = consume_work_counter(rest, "ast enqueued ");
  const std::string_view completed = consume_work_counter(rest, "last completed ");
  if (!completed.empty()) {
    capture_as_variant("completed", completed, captures);
    capture_as_variant("state", enqueued == completed ? "idle" : "busy", captures);
  }
}

}  // namespace topotriage
