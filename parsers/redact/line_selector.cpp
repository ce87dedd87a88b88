#include "parsers/redact/line_selector.h"

#include <algorithm>

#include "parsers/bundle/paste_marks.h"
#include "parsers/facts/text.h"
#include "parsers/formats/log/kernel_line.h"
#include "parsers/formats/log/kernel_log.h"
#include "parsers/formats/log/log_prefix.h"
#include "parsers/formats/log/service_matcher.h"
#include "parsers/redact/identifier_patterns.h"
#include "parsers/rulebook/literal_set.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

constexpr uint64_t longest_reach = 42;

// Lines that a format remembers without taking them. They are kept within `reach` lines of one that it took.
struct ContextLines {
  std::string_view format;
  uint64_t reach = 0;
  Pattern pattern;
};

const std::vector<ContextLines>& context_lines() {
  static const std::vector<ContextLines> table = [] {
    std::vector<ContextLines> rows;
    const auto add = [&](std::string_view format, uint64_t reach, std::string_view expression) {
      rows.push_back({format, reach, Pattern(expression)});
    };
    add("nvidia-smi -q", 6, R"(^[A-Z][\w.()-]*(?: [A-Z\d(][\w.()-]*| of| and){0,5} *:?$)");
    add("nvidia-smi -q", 2, R"(^(?:State|Status) *: [\w /]*$)");
    add("nvidia-smi table", longest_reach, R"(^\|[ |]*(?:Processes:|GPU +Name|Fan +Temp|MIG M\.))");
    add("/proc/driver/nvidia/gpus", 4, "^Model:");
    add("nvidia-smi --query-gpu", 1, R"(^[a-z][\w.]*(?: \[\S+\])?$)");
    add("host details", 2, "^(?:Vendor|Manufacturer): ");
    add("systemctl status", 1, "^Loaded: ");
    add("rdma_topo dump", longest_reach, R"(^[\[{ ]*"[^"]*" *[:,]?)");
    return rows;
  }();
  return table;
}

// Borders, brackets, elisions, code fences and the journal's marks of a boot.
bool is_structure(std::string_view text) {
  static const Pattern structure(
      R"(^(?:[[:punct:]\s]*|…|```[a-z]{1,10}|-- (?:Boot [[:xdigit:]]+|Reboot) --)$)");
  return structure.matches(text);
}

bool is_wrapped_message(std::string_view first_half, std::string_view second_half) {
  const LogLine second = split_log_prefix(second_half);
  const std::string_view first = split_log_prefix(first_half).message;
  const auto matches_across = [&](std::string_view gap) {
    const std::string joined = fmt::format("{}{}{}", first, gap, second.message);
    return match_service_message(joined, {.seam = first.size() + gap.size()}).has_value();
  };
  return !second.has_prefix && (matches_across(" ") || matches_across(""));
}

LineKind kind_of_format(std::string_view format) {
  if (format == "rdma_topo dump") {
    return LineKind::dump;
  }
  if (format == "lspci") {
    return LineKind::lspci;
  }
  if (format == "collector manifest") {
    return LineKind::manifest;
  }
  return format == "IMEX node list" ? LineKind::node_list : LineKind::text;
}

// hwloc records all that it can find out, down to asset tags and the job's cgroup.
std::string without_unused_info(std::string_view line) {
  static const Pattern info(R"re(<info name="([^"]*)" value="([^"]+))re");
  static const Pattern used_name(
      "^(?:PCI(?:Slot|Device|Vendor)|HostName|DMIProductName|DMIBIOSVersion|OSRelease)$");
  std::string kept;
  while (const std::optional<Captures> found = info.find(line)) {
    const std::string_view value = (*found)[2];
    const auto start = static_cast<size_t>(value.data() - line.data());
    kept.append(line.substr(0, start)).append(used_name.matches((*found)[1]) ? value : removal_mark);
    line.remove_prefix(start + value.size());
  }
  return kept.append(line);
}

}  // namespace

std::string without_quiet_message(std::string_view line) {
  static const TextFormat format = kernel_log_format();
  static const LiteralSet cues(format.cues);
  const LogLine parts = split_log_prefix(remove_paste_marks(line, false).text);
  const bool is_quiet = parts.has_prefix && (parts.tag.empty() || parts.tag == "kernel") &&
                        !parts.message.empty() && !cues.find_any(line);
  if (!is_quiet) {
    return std::string(line);
  }
  const std::string trimmed = std::string(line.data(), parts.message.data()).append(removal_mark);
  const std::optional<KernelLine> rest = read_kernel_line({remove_paste_marks(trimmed, false).text});
  return rest && looks_like_kernel(*rest) ? trimmed : std::string(line);
}

void LineSelector::add(const Line& line, LineUse use, std::string_view format) {
  constexpr size_t longest_waiting_line = 256 << 10;
  if (use == LineUse::none) {
    waiting_.push_back({std::string(line.text.substr(0, longest_waiting_line)), line.number});
    if (waiting_.size() > longest_reach) {
      release_first({});
    }
    return;
  }
  constexpr size_t most_prefixes = 1000;
  if (const std::string_view host = remove_paste_marks(line.text, true).host;
      !host.empty() && prefixes_.size() < most_prefixes) {
    prefixes_.emplace(host);
  }
  if (format == "fabric service log" && !waiting_.empty()) {
    waiting_.back().is_needed =
        is_wrapped_message(without_marks(waiting_.back().text), without_marks(line.text));
  }
  release_all({format, line.number});
  last_taken_ = {format, line.number};

  pass_on_used(line, use, format);
}

void LineSelector::pass_on_used(const Line& line, LineUse use, std::string_view format) {
  if (use == LineUse::heading && contains(line.text, "*** ls:")) {  // it names the file's owner
    on_line_(LineKind::heading, fmt::format("{}*** ls: {}", before(line.text, "*** ls:"), removal_mark));
  } else if (use != LineUse::taken) {
    on_line_(use == LineUse::heading ? LineKind::heading : LineKind::journal_entry, line.text);
  } else if (format == "kernel log") {
    on_line_(LineKind::text, without_quiet_message(line.text));
  } else if (format == "hwloc XML") {
    on_line_(LineKind::text, without_unused_info(line.text));
  } else {
    on_line_(kind_of_format(format), line.text);
  }
}

void LineSelector::finish() {
  release_all({});
}

std::string_view LineSelector::without_marks(std::string_view text) const {
  const UnmarkedLine unmarked = remove_paste_marks(text, true);
  return unmarked.host.empty() || prefixes_.contains(unmarked.host) ? unmarked.text : text;
}

void LineSelector::release_all(const TakenLine& next) {
  while (!waiting_.empty()) {
    release_first(next);
  }
}

void LineSelector::release_first(const TakenLine& next) {
  const WaitingLine line = std::move(waiting_.front());
  waiting_.pop_front();
  const std::string_view unmarked = without_marks(line.text);
  const std::string_view text = trim_left(unmarked);
  const std::string_view indentation = unmarked.substr(0, unmarked.size() - text.size());
  const auto context = std::ranges::find_if(context_lines(), [&](const ContextLines& row) {
    const bool is_near = (row.format == next.format && next.number - line.number <= row.reach) ||
                         (row.format == last_taken_.format && line.number - last_taken_.number <= row.reach);
    return is_near && row.pattern.matches(text);
  });
  if (context != context_lines().end()) {
    on_line_(kind_of_format(context->format), line.text);
  } else if (line.is_needed || is_structure(text)) {
    on_line_(LineKind::text, line.text);
  } else if (const std::string_view host = remove_paste_marks(line.text, true).host;
             prefixes_.contains(host)) {
    on_line_(LineKind::text, fmt::format("{}: {}{}", host, indentation, removal_mark));
  } else {
    on_line_(LineKind::filler, std::string(indentation).append(removal_mark));
  }
}

}  // namespace topotriage
