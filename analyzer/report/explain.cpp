#include "analyzer/report/explain.h"

#include <algorithm>
#include <array>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "parsers/facts/input_error.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

struct AreaTitle {
  std::string_view folder;
  std::string_view title;
};

constexpr auto area_titles = std::to_array<AreaTitle>({
    {"pci", "PCIe and topology"},
    {"gpu", "GPU"},
    {"driver", "Driver"},
    {"nvlink", "NVLink"},
    {"fabric", "Fabric, Fabric Manager and IMEX"},
    {"nic", "NIC"},
    {"host", "Host"},
    {"container", "Containers"},
    {"job", "Jobs"},
    {"site", "This site"},
    {"core", "Other"},
});

// A folder with no title of its own goes with the last.
size_t rank_of_area(std::string_view folder) {
  const auto rank = std::ranges::find(area_titles, folder, &AreaTitle::folder) - area_titles.begin();
  return std::min(static_cast<size_t>(rank), area_titles.size() - 1);
}

struct ErrorEntry {
  ErrorType type;
  std::string_view meaning;
  std::string_view fix;
};

constexpr std::array error_entries = {
    ErrorEntry{ErrorType::usage, "The command line is wrong.", "See `topotriage COMMAND --help`."},
    ErrorEntry{ErrorType::input_unreadable, "An input cannot be opened.", "Check its path and permissions."},
    ErrorEntry{ErrorType::input_unrecognized,
               "Nothing in an input is in a known format, or it is UTF-16 text.",
               "Ask for the output of `sudo topotriage-collect`."},
    ErrorEntry{ErrorType::input_truncated, "An input ends early. What was read is still analyzed.",
               "Have it sent again, whole."},
    ErrorEntry{ErrorType::input_corrupt, "A checksum fails. What was read is still analyzed.",
               "Have it sent again, as a binary attachment."},
    ErrorEntry{ErrorType::input_mixed,
               "The input holds two machines or two captures, which were read as one.",
               "Give each its own file, and use `topotriage fleet` or `topotriage diff`."},
    ErrorEntry{ErrorType::dump_malformed,
               "A known format has a bad part, or the config space of a GPU, a NIC or a port above one "
               "cannot be decoded. The rest is still analyzed.",
               "Look at the item or line that the message names."},
    ErrorEntry{ErrorType::privilege_missing,
               "The data was collected without root, so config space ends at 64 bytes.",
               "Collect it again with sudo, outside any container."},
    ErrorEntry{ErrorType::collection_failed,
               "A command timed out or could not be saved, or sysfs holds only links.",
               "Use `sudo topotriage-collect`, with a longer `--timeout` if need be. A command that hangs is "
               "often a symptom itself."},
    ErrorEntry{ErrorType::limit_exceeded, "The input is past a limit, which the message names.",
               "Raise the limit with the option that the message names."},
    ErrorEntry{ErrorType::output_failed,
               "The output could not be written. A file that -o names is left as it was.",
               "Check the path and the free space."},
    ErrorEntry{ErrorType::topology_not_supported,
               "The machine has no GPU-NIC topology, the input shows no tree, or a DMA function's path is of "
               "an unknown shape. This is not a fault.",
               "Nothing, if the machine is built that way. Every other check still runs."},
};

std::map<size_t, std::vector<const Rule*>> definitions_by_area(const Rulebook& rulebook) {
  std::map<size_t, std::vector<const Rule*>> areas;
  for (const auto& [code, rule] : rulebook.codes()) {
    areas[rank_of_area(rule->area)].push_back(rule);
  }
  return areas;
}

// The catalogue's own words may hold `code` on purpose, so only what would break the table is escaped.
std::string catalogue_cell(std::string_view text) {
  std::string cell;
  for (const char c : text) {
    cell += c == '|' || c == '<' ? std::string{'\\', c} : std::string{c};
  }
  return cell;
}

}  // namespace

std::string catalogue_list(const Rulebook& rulebook, TerminalStyle style) {
  constexpr size_t code_width = 28;
  constexpr size_t severity_width = 9;
  Terminal out(style);
  for (const auto& [area, rules] : definitions_by_area(rulebook)) {
    out.put(area_titles.at(area).title, Tone::strong).end_line();
    for (const Rule* rule : rules) {
      out.put("  ")
          .put(rule->code, Tone::plain, code_width)
          .put(to_string(rule->severity), Tone::faint, severity_width);
      const std::string_view first_sentence = before(rule->meaning, ". ");
      out.wrap(first_sentence.ends_with('.') ? first_sentence.substr(0, first_sentence.size() - 1)
                                             : first_sentence);
    }
    out.end_line();
  }
  out.wrap(
      "`topotriage explain CODE` shows one entry or a typed error; `explain xid 79` and `explain sxid 20034` "
      "look up NVIDIA's numbers.");
  return out.text();
}

std::string catalogue_markdown(const Rulebook& rulebook) {
  std::string page =
      "# Findings and typed errors\n\n"
      "This page is the output of `topotriage explain --format markdown`.\n\n"
      "An **error** stops or corrupts work. A **warning** slows it or needs a look. **info** raises no "
      "alarm. The\n"
      "severity, blame and action here are the usual ones, and a report gives those of the situation at "
      "hand.\n";
  for (const auto& [area, rules] : definitions_by_area(rulebook)) {
    page += fmt::format(
        "\n## {}\n\n| Code | Severity | Blames | Action | Meaning | Fix |\n|---|---|---|---|---|---|\n",
        area_titles.at(area).title);
    for (const Rule* rule : rules) {
      page += fmt::format("| `{}` | {} | {} | {} | {} | {} |\n", rule->code.name, to_string(rule->severity),
                          to_string(rule->blames), to_string(rule->action), catalogue_cell(rule->meaning),
                          catalogue_cell(rule->fix));
    }
  }
  page +=
      "\n## Typed errors\n\nThese are about the input or the run, not about the machine.\n\n| Type | Meaning "
      "| Fix |\n|---|---|---|\n";
  for (const ErrorEntry& entry : error_entries) {
    page += fmt::format("| `{}` | {} | {} |\n", to_string(entry.type), entry.meaning, entry.fix);
  }
  return page;
}

std::optional<CodeExplanation> explain_code(const Rulebook& rulebook, std::string_view code) {
  if (const Rule* rule = rulebook.find_code(code)) {
    return CodeExplanation{std::string(code),
                           {{"area", std::string(area_titles.at(rank_of_area(rule->area)).title)},
                            {"severity", std::string(to_string(rule->severity))},
                            {"blames", std::string(to_string(rule->blames))},
                            {"action", std::string(to_string(rule->action))},
                            {"meaning", std::string(rule->meaning)},
                            {"fix", std::string(rule->fix)}},
                           true};
  }
  for (const ErrorEntry& entry : error_entries) {
    if (to_string(entry.type) == code) {
      return CodeExplanation{fmt::format("{} (a typed error)", code),
                             {{"meaning", std::string(entry.meaning)}, {"fix", std::string(entry.fix)}},
                             true};
    }
  }
  return std::nullopt;
}

std::string explanation_text(const CodeExplanation& explanation, TerminalStyle style) {
  size_t name_width = 0;
  for (const auto& [name, value] : explanation.fields) {
    name_width = std::max(name_width, name.size() + 2);
  }
  Terminal out(style);
  out.put(explanation.title, Tone::strong).end_line();
  for (const auto& [name, value] : explanation.fields) {
    out.put("  ").put(name, Tone::faint, name_width).wrap(value);
  }
  return out.text();
}

}  // namespace topotriage
