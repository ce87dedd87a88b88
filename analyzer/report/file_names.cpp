#include "analyzer/report/file_names.h"

#include <algorithm>
#include <map>
#include <optional>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "parsers/facts/text.h"

namespace topotriage {
namespace {

// "c", "b/c", "a/b/c".
std::vector<std::string_view> tails_of_path(std::string_view path) {
  while (path.ends_with('/')) {
    path.remove_suffix(1);
  }
  std::vector<std::string_view> tails;
  for (size_t start = path.size(); start-- > 0;) {
    if (start == 0 || path[start - 1] == '/') {
      tails.push_back(path.substr(start));
    }
  }
  return tails;
}

template <typename Count>
std::string shortest_telling_tail(std::string_view path, Count sources_ending_in) {
  const std::vector<std::string_view> tails = tails_of_path(path);
  if (tails.empty()) {
    return std::string(path);
  }
  // An attribute is told by its folder, as in "0000:9b:00.0/config".
  const bool is_attribute = path.starts_with("sys/") || contains(path, "/sys/") || contains(path, "devices/");
  const auto first = tails.begin() + (is_attribute && tails.size() > 1 && sources_ending_in(tails[0]) == 0);
  const auto telling =
      std::find_if(first, tails.end(), [&](std::string_view tail) { return sources_ending_in(tail) <= 1; });
  return std::string(telling == tails.end() ? *first : *telling);
}

// In the order of the sources, and in one pass, since an archive may hold many thousands.
std::vector<std::string> names_of_sources(const Machine& machine, FileNames style) {
  std::map<std::string_view, size_t> counts;
  for (const Source& source : machine.sources) {
    for (const std::string_view tail : tails_of_path(source.name)) {
      ++counts[tail];
    }
  }
  std::vector<std::string> names;
  names.reserve(machine.sources.size());
  for (const Source& source : machine.sources) {
    names.push_back(
        style == FileNames::whole_paths
            ? source.name
            : shortest_telling_tail(source.name, [&](std::string_view tail) { return counts[tail]; }));
  }
  return names;
}

}  // namespace

std::string short_file_name(const Machine& machine, std::string_view source) {
  return shortest_telling_tail(source, [&](std::string_view tail) {
    return std::ranges::count_if(machine.sources,
                                 [&](const Source& other) { return path_ends_with(other.name, tail); });
  });
}

std::string place_phrase(const Machine& machine, const Evidence& evidence) {
  const std::string name = short_file_name(machine, evidence.source);
  const std::optional<uint64_t> line = line_in_file(evidence, machine.sources);
  return line ? fmt::format("{}, line {}", name, *line) : name;
}

std::string input_error_phrase(const Machine& machine, const InputError& error) {
  std::string message = error.message;
  for (const Source& source : machine.sources) {
    const size_t at = contains(source.name, "/") ? message.find(source.name) : std::string::npos;
    if (at != std::string::npos) {
      message.replace(at, source.name.size(), short_file_name(machine, source.name));
    }
  }
  return error.source.empty() ? message
                              : fmt::format("{}: {}", short_file_name(machine, error.source), message);
}

std::vector<std::string> recognized_phrases(const Machine& machine, FileNames names) {
  const std::vector<std::string> shown = names_of_sources(machine, names);
  std::vector<std::string> phrases;
  for (size_t i = 0; i < shown.size(); ++i) {
    if (const Source& source = machine.sources[i]; !source.formats.empty()) {
      phrases.push_back(fmt::format("{} ({})", shown[i], fmt::join(source.formats, ", ")));
    }
  }
  return phrases;
}

std::vector<std::string> unread_phrases(const Machine& machine, FileNames names, bool with_collected) {
  const std::vector<std::string> shown = names_of_sources(machine, names);
  std::vector<std::string> phrases;
  for (size_t i = 0; i < shown.size(); ++i) {
    const Source& source = machine.sources[i];
    if (source.formats.empty() && (with_collected || machine.host.collected(source.name) == nullptr)) {
      const std::string& reason = source.why_passed_over;
      phrases.push_back(reason.empty() ? shown[i] : fmt::format("{} ({})", shown[i], reason));
    }
  }
  return phrases;
}

}  // namespace topotriage
