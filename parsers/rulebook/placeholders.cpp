#include "parsers/rulebook/placeholders.h"

#include "parsers/facts/text.h"

namespace topotriage {

std::vector<Placeholder> placeholders_in(std::string_view text) {
  std::vector<Placeholder> found;
  for (size_t start = text.find('{'); start != std::string_view::npos; start = text.find('{', start + 1)) {
    std::string_view rest = text.substr(start + 1);
    Placeholder placeholder{
        .name = consume_while(rest, [](char c) { return is_lower(c) || is_digit(c) || c == '_'; })};
    if (consume(rest, "|")) {
      placeholder.otherwise = consume_while(rest, [](char c) { return c != '}' && c != '{'; });
    }
    const bool is_shell_variable = start > 0 && text[start - 1] == '$';
    if (!placeholder.name.empty() && !is_shell_variable && consume(rest, "}")) {
      placeholder.whole = text.substr(start, text.size() - start - rest.size());
      found.push_back(placeholder);
    }
  }
  return found;
}

std::string fill_placeholders(std::string_view text,
                              const std::function<std::string(const Placeholder&)>& value_of) {
  std::string filled;
  const char* copied_up_to = text.data();
  for (const Placeholder& placeholder : placeholders_in(text)) {
    filled.append(copied_up_to, placeholder.whole.data()).append(value_of(placeholder));
    copied_up_to = placeholder.whole.data() + placeholder.whole.size();
  }
  return filled.append(copied_up_to, text.data() + text.size());
}

}  // namespace topotriage
