#include "parsers/bundle/wrappers/line_batch.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "parsers/facts/text.h"

namespace topotriage {
namespace {

std::string_view consume_batch_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return trim_right(line);
}

}  // namespace

LineBatch::LineBatch(std::string_view text, uint64_t first_line_in_file) {
  while (!text.empty()) {
    lines_.push_back({consume_batch_line(text), first_line_in_file++});
  }
}

void LineBatch::remove_prefix(size_t index, size_t size) {
  if (size > 0) {
    lines_[index].text.remove_prefix(size);
    ++changes_;
  }
}

void LineBatch::replace_all(std::vector<BatchLine> lines) {
  lines_ = std::move(lines);
  ++changes_;
}

void LineBatch::rewrite(const std::function<bool(std::string_view line, std::string& text)>& change) {
  std::optional<std::vector<BatchLine>> rewritten;  // made at the first change
  std::string text;
  for (auto line = lines_.begin(); line != lines_.end(); ++line) {
    text.clear();
    if (change(line->text, text)) {
      if (!rewritten) {
        rewritten.emplace(lines_.begin(), line);
      }
      for (std::string_view rest = keep(text); !rest.empty();) {
        rewritten->push_back({consume_batch_line(rest), line->line_in_file});
      }
    } else if (rewritten) {
      rewritten->push_back(*line);
    }
  }
  if (rewritten) {
    replace_all(std::move(*rewritten));
  }
}

}  // namespace topotriage
