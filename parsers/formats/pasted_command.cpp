#include "parsers/formats/pasted_command.h"

#include <algorithm>
#include <utility>

#include "parsers/facts/text.h"

namespace topotriage {

std::string_view PastedCommand::command_in(std::string_view text) const {
  for (const std::string_view program : programs_) {
    const size_t start = text.rfind(program);
    if (start == std::string_view::npos) {
      continue;
    }
    const std::string_view arguments = text.substr(start + program.size());
    if (arguments.empty() || arguments.starts_with(' ')) {
      return text.substr(start);
    }
  }
  return {};
}

bool PastedCommand::see(const Line& line) {
  const bool is_new_section =
      std::exchange(section_number_, context_.section_number) != context_.section_number;
  if (is_new_section) {
    text_ = command_in(context_.section);
  }
  const std::string_view command = command_in(TextContext::excerpt(line));
  if (!command.empty()) {
    text_ = command;
  }
  return is_new_section || !command.empty();
}

std::optional<std::string> PastedCommand::value_of(std::initializer_list<std::string_view> options) const {
  const std::vector<std::string_view> words = split_words(before(text_, "|"));
  for (size_t position = 0; position < words.size(); ++position) {
    if (std::ranges::count(options, before(words[position], "=")) == 0) {
      continue;
    }
    std::string_view value = after(words[position], "=");
    if (value.empty() && position + 1 < words.size()) {
      value = before(words[position + 1], ";");
    }
    if (!value.empty() && value.find_first_of("$`{<") == std::string_view::npos) {
      return std::string(value);
    }
  }
  return std::nullopt;
}

}  // namespace topotriage
