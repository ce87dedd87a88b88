#include "parsers/redact/line_selector.h"

#include <algorithm>

#include "parsers/bundle/paste_marks.h"
#include "parsers/facts/text.h"
#include "parsers/formats/log/log_message.h"
#include "parsers/formats/log/log_prefix.h"
#include "parsers/redact/identifier_patterns.h"
#include "parsers/rulebook/pattern.h"
#include "parsers/rulebook/rulebook.h"

namespace topotriage {
namespace {

struct ContextPattern {
  const Format* format = nullptr;
  uint64_t reach = 0;
  Pattern pattern;
};

const std::vector<ContextPattern>& context_lines() {
  static const std::vector<ContextPattern> table = [] {
    std::vector<ContextPattern> rows;
    for (const Format& format : all_formats()) {
      for (const ContextLines& lines : format.for_redact.context) {
        rows.push_back({&format, lines.reach, Pattern(lines.pattern)});
      }
    }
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

// Its next line may complete it. The cues of fallbacks are common words, and would keep much that is private.
bool may_start_known_message(std::string_view line) {
  std::vector<size_t> cued;
  builtin_rulebook().find_cued(line, cued);
  return std::ranges::any_of(
      cued, [](size_t position) { return !builtin_rulebook().entries()[position].fallback; });
}

LineKind kind_of_format(const Format& format) {
  switch (format.for_redact.layout) {
    case LineLayout::json_dump:
      return LineKind::dump;
    case LineLayout::hex_rows:
      return LineKind::lspci;
    case LineLayout::manifest:
      return LineKind::manifest;
    case LineLayout::node_list:
      return LineKind::node_list;
    default:
      return LineKind::text;
  }
}

}  // namespace

std::string without_quiet_message(std::string_view line) {
  const LogLine parts = split_log_prefix(remove_paste_marks(line, false).text);
  const bool is_quiet = parts.has_prefix && (parts.tag.empty() || parts.tag == "kernel") &&
                        !parts.message.empty() && !may_start_known_message(line);
  if (!is_quiet) {
    return std::string(line);
  }
  const std::string trimmed = std::string(line.data(), parts.message.data()).append(removal_mark);
  return looks_like_kernel(read_log_message({remove_paste_marks(trimmed, false).text})) ? trimmed
                                                                                        : std::string(line);
}

void LineSelector::add(const Line& line, LineUse use, const Format* format) {
  constexpr size_t longest_waiting_line = 256 << 10;
  if (use == LineUse::none) {
    waiting_.push_back({std::string(line.text.substr(0, longest_waiting_line)), line.number});
    if (waiting_.size() > listing_reach) {
      release_first({});
    }
    return;
  }
  constexpr size_t most_prefixes = 100'000;
  if (const std::string_view host = remove_paste_marks(line.text, true).host;
      !host.empty() && prefixes_.size() < most_prefixes) {
    prefixes_.emplace(host);
  }
  const size_t lines_above =
      format == nullptr ? 0 : std::min(format->for_redact.lines_above, waiting_.size());
  for (size_t above = 1; above <= lines_above; ++above) {
    waiting_[waiting_.size() - above].is_needed = true;
  }
  release_all({format, line.number});
  last_taken_ = {format, line.number};

  pass_on_used(line, use, format);
}

void LineSelector::pass_on_used(const Line& line, LineUse use, const Format* format) {
  if (use == LineUse::heading && contains(line.text, "*** ls:")) {  // it names the file's owner
    on_line_(LineKind::heading, fmt::format("{}*** ls: {}", before(line.text, "*** ls:"), removal_mark));
  } else if (use != LineUse::taken) {
    on_line_(use == LineUse::heading ? LineKind::heading : LineKind::journal_entry, line.text);
  } else if (format->for_redact.layout == LineLayout::kernel_log) {
    on_line_(LineKind::text, without_quiet_message(line.text));
  } else if (format->for_redact.without_unused != nullptr) {
    on_line_(LineKind::text, format->for_redact.without_unused(line.text, removal_mark));
  } else {
    on_line_(kind_of_format(*format), line.text);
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
  const auto context = std::ranges::find_if(context_lines(), [&](const ContextPattern& row) {
    const bool is_near = (row.format == next.format && next.number - line.number <= row.reach) ||
                         (row.format == last_taken_.format && line.number - last_taken_.number <= row.reach);
    return is_near && row.pattern.matches(text);
  });
  if (context != context_lines().end()) {
    on_line_(kind_of_format(*context->format), line.text);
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
