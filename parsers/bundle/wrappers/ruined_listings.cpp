// Listings that cannot be put right: which line belongs under which heading is no longer certain.
#include <algorithm>

#include "parsers/bundle/wrappers/wrappers.h"
#include "parsers/facts/text.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

bool is_flattened_listing(std::string_view line) {
  // What a listing has once in a line: a key, a table's rule, a link, a function, a row of a matrix or of
  // CSV.
  static const Pattern once_a_line(
      R"(\w {2,}: |\w : (?:N/A|Yes|No|None|Active|Not Active|Enabled|Disabled|Completed|Success|In Progress)\b|)"
      R"(\b(?:Product Name|Serial Number|GPU UUID|Error|[Cc]orrectable|Action|Required|Recommended|State|Status|CliqueId) : |)"
      R"([-=]{8}[+|] ?\||\| ?[+|][-=]{8}|\bLink \d+: |\w\w:\w\w\.\d [A-Z3][\w -]+(?: \[\w{4}\])?: |)"
      R"(\b(?:Lnk|Dev|ACS)(?:Cap|Ctl|Sta):\s|GPU\d+\s+(?:X|NV\d+|SYS|PHB|PIX|PXB|NODE)\s|)"
      R"(\.service - |\b(?:Loaded|Active): [a-z-]+ \(|\b(?:Main PID|Process): \d|)"
      R"(\b(?:Physical state|Base lid|Port GUID|Link layer): |, 0{4}\w{4}:\w\w:\w\w\.0\b|, In Progress\b)");
  if (is_json_line(line) || trim_left(line).starts_with('<')) {
    return false;
  }
  constexpr int fewest_matches = 3;
  for (int matches = 0; matches < fewest_matches; ++matches) {
    const std::optional<Captures> found = once_a_line.find(line);
    if (!found) {
      return false;
    }
    line.remove_prefix(static_cast<size_t>(found->front().data() - line.data()) + found->front().size());
  }
  return true;
}

size_t depth_of_line(std::string_view line) {
  return line.size() - trim_left(line).size();
}

// These headings always have lines indented below them.
bool is_heading_with_body(std::string_view line) {
  static const Pattern heading(
      R"(^\s*(?:GPU \w{8}:\w\w:\w\w\.0|Remapped Rows|Fabric|Clocks \w+ Reasons|Port \d:|Capabilities: \[\w+\] Express .*|)"
      R"(\S+ [\w-]+\.service - .*)$)");
  const std::string_view text = trim_left(line);
  return !text.empty() && (contains("GRFCP", text.substr(0, 1)) || contains(text, ".service - ")) &&
         heading.matches(line);
}

std::optional<size_t> find_upside_down_listing(const std::vector<BatchLine>& lines) {
  std::optional<size_t> first;
  size_t above = 0;
  size_t below = 0;
  for (size_t index = 0; index < lines.size(); ++index) {
    const size_t depth = depth_of_line(lines[index].text);
    const bool has_body_above = index > 0 && depth_of_line(lines[index - 1].text) > depth;
    const bool has_body_below = index + 1 < lines.size() && depth_of_line(lines[index + 1].text) > depth;
    if (has_body_above == has_body_below || !is_heading_with_body(lines[index].text)) {
      continue;
    }
    ++(has_body_above ? above : below);
    if (has_body_above && !first) {
      first = index;
    }
  }
  return above > 0 && below == 0 ? first : std::nullopt;
}

}  // namespace

std::optional<RuinedListing> find_ruined_listing(const LineBatch& batch) {
  const std::vector<BatchLine>& lines = batch.lines();
  const size_t shortest = shortest_joined_line(batch);
  const auto flattened = std::ranges::find_if(lines, [&](const BatchLine& line) {
    return line.text.size() >= shortest && is_flattened_listing(line.text);
  });
  if (flattened != lines.end()) {
    return RuinedListing{static_cast<size_t>(flattened - lines.begin()),
                         "a listing has lost its line breaks; send it as a file"};
  }
  if (const std::optional<size_t> heading = find_upside_down_listing(lines)) {
    return RuinedListing{*heading,
                         "a heading has no lines below it, so the listing is cut or in reverse order"};
  }
  return std::nullopt;
}

}  // namespace topotriage
