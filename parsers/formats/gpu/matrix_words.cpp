#include "parsers/formats/gpu/matrix_words.h"

#include <algorithm>
#include <array>

#include "parsers/facts/text.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

constexpr size_t most_matrix_words = 600;

bool is_matrix_separator(char c) {
  return is_space(c) || c == '|' || c == '*' || c == '`';
}

// "{code}" or "</pre>", which a ticket system glues to the first and the last line.
bool consume_markup_tag(std::string_view& text) {
  constexpr size_t longest_tag = 32;
  if (text.size() < 3 || (text[0] != '{' && text[0] != '<') || (!is_letter(text[1]) && text[1] != '/')) {
    return false;
  }
  const size_t end = text.substr(0, longest_tag).find(text[0] == '{' ? '}' : '>');
  if (end != std::string_view::npos) {
    text.remove_prefix(end + 1);
  }
  return end != std::string_view::npos;
}

// The length of the cell that `word` starts with; 0 if there is none.
size_t leading_cell_size(std::string_view word) {
  constexpr std::array<std::string_view, 8> paths = {"X", "PIX", "PXB", "PHB", "NODE", "SYS", "SOC", "C2C"};
  for (const std::string_view path : paths) {
    if (word.starts_with(path)) {
      return path.size();
    }
  }
  if (!consume(word, "NV")) {
    return 0;
  }
  const size_t digits = consume_while(word, is_digit).size();
  if (digits == 0) {
    return 0;
  }
  // In "NV20-23" the last digit starts the CPU affinity.
  const bool has_affinity = digits > 1 && (word.starts_with('-') || word.starts_with(','));
  return 2 + std::min<size_t>(has_affinity ? digits - 1 : digits, 2);
}

}  // namespace

std::vector<std::string_view> matrix_words(std::string_view text) {
  std::vector<std::string_view> words;
  while (!text.empty() && words.size() < most_matrix_words) {
    consume_while(text, is_matrix_separator);
    if (consume_markup_tag(text)) {
      continue;
    }
    std::string_view word = text.substr(0, text.find_first_of(" \t|*`{<", 1));
    text.remove_prefix(word.size());
    if (contains(word, "[4m")) {
      word = after(word, "[4m");
    }
    word = before(before(word, "^[[0m"), "[0m");
    if (!word.empty()) {
      words.push_back(word);
    }
  }
  return words;
}

MatrixColumns matrix_columns(const std::vector<std::string_view>& words) {
  static const Pattern known_name(R"(^(?:GPU\d{1,2}|NIC\d{1,3}|mlx\d_(?:bond_)?\d+))");
  static const Pattern other_adapter(R"(^[a-z][\w.-]{1,30}\d$)");
  MatrixColumns columns;
  for (std::string_view word : words) {
    while (const auto found = known_name.find(word)) {
      columns.names.emplace_back((*found)[0]);
      word.remove_prefix((*found)[0].size());
    }
    if (other_adapter.matches(word)) {
      columns.names.emplace_back(word);
    } else if (word.starts_with("CPU") || word == "NUMA") {
      columns.is_finished = true;
      break;
    } else if (!word.empty()) {
      // A header may be cut, or end in a remark; a row or a sentence has at most two names in front.
      return columns.names.size() > 2 ? columns : MatrixColumns();
    }
  }
  columns.names.resize(std::min(columns.names.size(), most_matrix_words));
  return columns;
}

std::vector<std::string> matrix_cells(const std::vector<std::string_view>& words) {
  std::vector<std::string> cells;
  for (std::string_view word : words) {
    const size_t whole_cells = cells.size();
    for (size_t size = leading_cell_size(word); size > 0 && cells.size() < most_matrix_words;
         size = leading_cell_size(word)) {
      cells.emplace_back(word.substr(0, size));
      word.remove_prefix(size);
    }
    if (!word.empty()) {
      // "XGMI" is no "X", but "SYS0-55" is a cell and an affinity.
      if (!is_digit(word.front()) && word != "N/A") {
        cells.resize(whole_cells);
      }
      break;
    }
  }
  return cells;
}

bool is_p2p_cell(std::string_view word) {
  constexpr std::array<std::string_view, 7> cells = {"OK", "NS", "CNS", "GNS", "TNS", "U", "DR"};
  return std::ranges::find(cells, word) != cells.end();
}

}  // namespace topotriage
