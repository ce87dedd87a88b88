#include "parsers/formats/log/wrapped_lines.h"

#include <utility>

#include "parsers/facts/text.h"

namespace topotriage {
namespace {

constexpr size_t longest_wrapped_line = 1024;

void add_both_joins(const WrappedLines::Joined& head, std::string_view rest,
                    std::vector<WrappedLines::Joined>& joins) {
  for (const std::string_view gap : {" ", ""}) {
    const size_t seam = head.text.size() + gap.size();
    joins.push_back({.text = std::string(head.text).append(gap).append(trim_left(rest)),
                     .number = head.number,
                     .first_seam = head.first_seam > 0 ? head.first_seam : seam,
                     .last_seam = seam,
                     .is_inside_word = gap.empty()});
  }
}

}  // namespace

void WrappedLines::start(const Line& line, uint64_t last_number) {
  count_ = 0;
  add(line, true);
  last_number_ = last_number;
}

void WrappedLines::add(const Line& line, bool may_start_message) {
  if (count_ > 0 && (!may_go_on_in(line) || !pieces_[count_ - 1].may_start_message)) {
    count_ = 0;
  } else if (count_ == pieces_.size()) {
    std::swap(pieces_[0], pieces_[1]);
    count_ = 1;
  }
  if (line.text.size() > longest_wrapped_line || (count_ == 0 && !may_start_message)) {
    count_ = 0;
    return;
  }
  Piece& piece = pieces_[count_++];
  piece.text.assign(line.text);
  piece.number = line.number;
  piece.may_start_message = may_start_message;
  last_number_ = line.number;
}

std::vector<WrappedLines::Joined> WrappedLines::joined_with(const Line& rest) const {
  std::vector<Joined> joins;
  if (rest.text.size() > longest_wrapped_line) {
    return joins;
  }
  const Piece& last = pieces_[count_ - 1];
  if (last.may_start_message) {
    add_both_joins({last.text, last.number}, rest.text, joins);
  }
  if (count_ == 2) {
    std::vector<Joined> heads;
    add_both_joins({pieces_[0].text, pieces_[0].number}, last.text, heads);
    for (const Joined& head : heads) {
      add_both_joins(head, rest.text, joins);
    }
  }
  return joins;
}

}  // namespace topotriage
