#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace topotriage {

struct BatchLine {
  std::string_view text;
  uint64_t line_in_file = 0;
};

// Some consecutive lines of a file, while the wrappers are taken off them.
class LineBatch {
 public:
  // `text` is whole lines, and must outlive the batch.
  LineBatch(std::string_view text, uint64_t first_line_in_file);

  const std::vector<BatchLine>& lines() const { return lines_; }

  // Counts the calls that changed something.
  uint64_t changes() const { return changes_; }

  // Leaves out the first bytes of a line.
  void remove_prefix(size_t index, size_t size);

  void replace_all(std::vector<BatchLine> lines);

  // Calls `change` for each line. Where it returns true, the line gives way to those that it has written to
  // `text`: none, or several, each with its line feed.
  void rewrite(const std::function<bool(std::string_view line, std::string& text)>& change);

  // The text stays valid for as long as the batch.
  std::string_view keep(std::string text) { return kept_.emplace_back(std::move(text)); }

 private:
  std::vector<BatchLine> lines_;
  std::deque<std::string> kept_;
  uint64_t changes_ = 0;
};

}  // namespace topotriage
