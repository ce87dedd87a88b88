#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace topotriage {

// Each with its full stop. One inside quotes or brackets ends no sentence.
std::vector<std::string_view> sentences_of(std::string_view text);

// Whether `other` says all that `sentence` does: it has the same telling words in the same order, and perhaps
// more.
bool is_said_by(std::string_view sentence, std::string_view other);

// `text`, and then those sentences of `more` that add something. Of two that say the same, the fuller stays.
std::string with_new_sentences(std::string_view text, std::string_view more);

}  // namespace topotriage
