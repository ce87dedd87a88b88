#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <set>
#include <string>
#include <string_view>

#include "parsers/bundle/read_observer.h"

namespace topotriage {

// What a kept line needs, besides scrubbing, before it can be passed on.
enum class LineKind : char {
  filler = 'f',  // nothing of the customer's is in it
  text = 't',
  heading = 'h',
  journal_entry = 'j',
  dump = 'd',
  lspci = 'l',
  manifest = 'm',
  node_list = 'n',
};

// The first lines of a kernel log are taken for their times alone, whatever they say.
std::string without_quiet_message(std::string_view line);

// Decides what stands for each line of one file: the line, a part of it, or a mark. A mark and not a blank,
// since a blank line ends a block in many formats.
class LineSelector {
 public:
  using OnLine = std::function<void(LineKind kind, std::string_view text)>;

  explicit LineSelector(OnLine on_line) : on_line_(std::move(on_line)) {}

  void add(const Line& line, LineUse use, const Format* format);
  void finish();

 private:
  struct WaitingLine {
    std::string text;
    uint64_t number = 0;
    bool is_needed = false;
  };

  struct TakenLine {
    const Format* format = nullptr;
    uint64_t number = 0;
  };

  void pass_on_used(const Line& line, LineUse use, const Format* format);
  void release_first(const TakenLine& next);
  void release_all(const TakenLine& next);
  std::string_view without_marks(std::string_view text) const;

  OnLine on_line_;
  std::deque<WaitingLine> waiting_;  // no format took them, but the next lines may give them a meaning
  TakenLine last_taken_;
  std::set<std::string, std::less<>> prefixes_;  // the hosts of pdsh and clush
};

}  // namespace topotriage
