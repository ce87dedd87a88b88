#pragma once

#include <string_view>
#include <vector>

namespace topotriage {

constexpr bool is_word_character(char c) {
  return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

// The runs of letters and digits.
std::vector<std::string_view> words_in(std::string_view text);

// A word of the usual names of logs, of commands' outputs and of the folders that hold them.
bool is_usual_in_file_names(std::string_view word);

// A word that the formats rely on, or that is found on any machine. A host may well be called "nvidia".
bool is_common_word(std::string_view word);

}  // namespace topotriage
