#include "tools/generator/outline.h"

#include <fstream>
#include <sstream>

#include "parsers/facts/text.h"

namespace topotriage::generator {
namespace {

using Variables = std::map<std::string, std::string, std::less<>>;

std::vector<Line> nest_lines(std::string_view description) {
  Line top;
  std::vector<std::pair<size_t, Line*>> open;  // the indentation of each line that may still get children
  for (const std::string_view raw : split(description, '\n')) {
    const std::string_view text = trim(before(raw, "  # "));
    if (text.empty() || text.starts_with('#')) {
      continue;
    }
    const size_t indentation = raw.size() - trim_left(raw).size();
    while (!open.empty() && open.back().first >= indentation) {
      open.pop_back();
    }
    Line& parent = open.empty() ? top : *open.back().second;
    open.emplace_back(indentation, &parent.below.emplace_back(Line{std::string(text)}));
  }
  return std::move(top.below);
}

std::string substitute(std::string_view text, const Variables& variables) {
  std::string result;
  while (contains(text, "$")) {
    result += before(text, "$");
    text = after(text, "$");
    const auto variable = variables.find(consume_while(text, is_lower));
    require(variable != variables.end(), "no such variable");
    result += variable->second;
  }
  return result + std::string(text);
}

// Reads "a,b,c" or "1..8".
std::vector<std::string> repeat_values(std::string_view list) {
  std::vector<std::string> values;
  for (const std::string_view item : split(list, ',')) {
    if (!contains(item, "..")) {
      values.emplace_back(item);
      continue;
    }
    const int first = number_in(before(item, ".."), 0, 9999);
    const int last = number_in(after(item, ".."), first, 9999);
    for (int value = first; value <= last; ++value) {
      values.push_back(std::to_string(value));
    }
  }
  return values;
}

// The variables of each round of "repeat a=1,2 b=x,y": the lists advance together.
std::vector<Variables> repeat_rounds(std::string_view lists, const Variables& outer) {
  std::vector<Variables> rounds;
  for (const std::string_view list : split_words(lists)) {
    require(contains(list, "="), "expected repeat NAME=VALUE,VALUE...");
    const std::vector<std::string> values = repeat_values(after(list, "="));
    require(rounds.empty() || rounds.size() == values.size(), "the lists differ in length");
    rounds.resize(values.size(), outer);
    for (size_t round = 0; round < values.size(); ++round) {
      rounds[round][std::string(before(list, "="))] = values[round];
    }
  }
  return rounds;
}

std::string read_included(std::string_view name, const std::string& folder) {
  for (const std::string& place : {folder, std::string(GENERATOR_FIXTURES)}) {
    if (const std::ifstream file(fmt::format("{}/{}.machine", place, name)); !place.empty() && file) {
      std::ostringstream text;
      text << file.rdbuf();
      return text.str();
    }
  }
  throw std::invalid_argument("no such machine");
}

struct Scope {
  std::string folder;
  Variables variables;
  int includes = 0;
};

void expand_lines(const std::vector<Line>& lines, const Scope& scope, std::vector<Line>& result) {
  for (const Line& line : lines) {
    quoting(line, [&] {
      const std::string text = substitute(line.text, scope.variables);
      std::string_view rest = text;
      if (consume(rest, "include ")) {
        require(scope.includes < 16, "the machine includes itself");
        require(line.below.empty(), "this statement takes no lines below it");
        expand_lines(nest_lines(read_included(trim(rest), scope.folder)),
                     {scope.folder, {}, scope.includes + 1}, result);
      } else if (consume(rest, "repeat ")) {
        for (const Variables& round : repeat_rounds(rest, scope.variables)) {
          expand_lines(line.below, {scope.folder, round, scope.includes}, result);
        }
      } else {
        expand_lines(line.below, scope, result.emplace_back(Line{text}).below);
      }
    });
  }
}

}  // namespace

std::vector<Line> read_outline(std::string_view description, const std::string& folder) {
  std::vector<Line> result;
  expand_lines(nest_lines(description), {folder}, result);
  return result;
}

void require(bool condition, std::string_view complaint) {
  if (!condition) {
    throw std::invalid_argument(std::string(complaint));
  }
}

int number_in(std::string_view text, int least, int most) {
  const auto number = text.starts_with("0x") ? parse_hex<int>(text) : parse_integer(text);
  require(number && *number >= least && *number <= most,
          fmt::format("expected a number from {} to {}", least, most));
  return *number;
}

}  // namespace topotriage::generator
