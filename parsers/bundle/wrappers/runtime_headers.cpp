// The header of each line in the log files of containerd and CRI-O:
//
//   2026-03-02T03:12:07.41277Z stdout F Link 4: <inactive>
#include <fmt/format.h>

#include "parsers/bundle/wrappers/wrappers.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

constexpr size_t rfc3339_seconds_end = 19;

bool starts_like_rfc3339(std::string_view text) {
  return text.size() > rfc3339_seconds_end && text[4] == '-' && text[10] == 'T' && text[16] == ':';
}

}  // namespace

std::string kubectl_prefix(std::string_view time) {
  if (!starts_like_rfc3339(time) || contains(time, " ")) {
    return "";
  }
  std::string_view zone = time.substr(rfc3339_seconds_end);
  consume(zone, ".");
  const std::string_view decimals = consume_while(zone, is_digit);
  return fmt::format("{}.{:0<9}{} ", time.substr(0, rfc3339_seconds_end), decimals, zone);
}

// The runtime cuts a long line into parts marked P, and one last part marked F.
void simplify_runtime_headers(LineBatch& batch) {
  std::string parts;
  const std::string_view last_line = batch.lines().empty() ? "" : batch.lines().back().text;
  batch.rewrite([&](std::string_view line, std::string& text) {
    std::string_view rest = starts_like_rfc3339(line) ? after(line, " ") : "";
    if (!consume(rest, "stdout ") && !consume(rest, "stderr ")) {
      return false;
    }
    const std::string_view mark = before(rest, " ");
    if (mark != "P" && mark != "F") {
      return false;
    }
    parts += after(rest, " ");
    if (mark == "F" || line.data() == last_line.data()) {
      text = kubectl_prefix(before(line, " ")) + parts + "\n";
      parts.clear();
    }
    return true;
  });
}

}  // namespace topotriage
