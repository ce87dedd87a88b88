#include "analyzer/rules/core/sentences.h"

#include <algorithm>
#include <array>

#include "parsers/facts/text.h"

namespace topotriage {
namespace {

std::vector<std::string> telling_words_of(std::string_view sentence) {
  constexpr std::array<std::string_view, 4> fillers = {"a", "an", "the", "this"};
  std::vector<std::string> words;
  for (std::string_view word : split_words(sentence)) {
    consume_while(word, [](char c) { return c == '(' || c == '"'; });
    std::string bare = to_lower(word.substr(0, word.find_last_not_of(".,:;)\"") + 1));
    if (std::ranges::count(fillers, bare) == 0) {
      words.push_back(std::move(bare));
    }
  }
  return words;
}

bool has_negation(const std::vector<std::string>& words) {
  return std::ranges::any_of(words, [](const std::string& word) { return word == "no" || word == "not"; });
}

}  // namespace

std::vector<std::string_view> sentences_of(std::string_view text) {
  std::vector<std::string_view> sentences;
  size_t start = 0;
  int open_brackets = 0;
  bool is_quoted = false;
  for (size_t at = 0; at < text.size(); ++at) {
    is_quoted ^= text[at] == '"';
    open_brackets += text[at] == '(' ? 1 : text[at] == ')' && open_brackets > 0 ? -1 : 0;
    if (!is_quoted && open_brackets == 0 && text.substr(at).starts_with(". ")) {
      sentences.push_back(trim(text.substr(start, at + 1 - start)));
      start = at + 1;
    }
  }
  if (const std::string_view last = trim(text.substr(start)); !last.empty()) {
    sentences.push_back(last);
  }
  return sentences;
}

bool is_said_by(std::string_view sentence, std::string_view other) {
  const std::vector<std::string> words = telling_words_of(sentence);
  const std::vector<std::string> other_words = telling_words_of(other);
  auto next = words.begin();
  for (const std::string& word : other_words) {
    next += next != words.end() && *next == word ? 1 : 0;
  }
  return next == words.end() && has_negation(words) == has_negation(other_words);
}

std::string with_new_sentences(std::string_view text, std::string_view more) {
  std::vector<std::string_view> sentences = sentences_of(text);
  for (const std::string_view sentence : sentences_of(more)) {
    if (std::ranges::any_of(sentences, [&](std::string_view said) { return is_said_by(sentence, said); })) {
      continue;
    }
    const auto poorer =
        std::ranges::find_if(sentences, [&](std::string_view said) { return is_said_by(said, sentence); });
    if (poorer == sentences.end()) {
      sentences.push_back(sentence);
    } else {
      *poorer = sentence;
    }
  }
  std::string joined;
  for (const std::string_view sentence : sentences) {
    joined += joined.empty() ? "" : joined.ends_with('.') ? " " : ". ";
    joined += sentence;
  }
  return joined;
}

}  // namespace topotriage
