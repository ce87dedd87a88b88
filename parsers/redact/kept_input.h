#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "parsers/bundle/read_observer.h"
#include "parsers/redact/line_selector.h"
#include "parsers/redact/scrubber.h"
#include "parsers/redact/spool.h"

namespace topotriage {

struct KeptMember {
  Member member;  // `path` is where it belongs in the copy, still under the original names
  Extent content;
  bool is_text = false;             // then each line starts with its LineKind
  std::vector<bool> used_headings;  // for each heading in turn, whether any line below it is used
};

// The first pass: sets aside what the formats use, and lets the scrubber learn from it.
class KeptInput : public ReadObserver {
 public:
  KeptInput(Spool& spool, Scrubber& scrubber) : spool_(spool), scrubber_(scrubber) {}

  void on_claimed(const Member& member, std::optional<std::string_view> content) override;
  void on_line(const Line& line, LineUse use, const Format* format) override;
  void on_text_end(const Source& source) override;

  const std::vector<KeptMember>& members() const { return members_; }
  uint64_t lines_read() const { return lines_read_; }
  uint64_t lines_used() const { return lines_used_; }

 private:
  void keep_name(Member member);
  void keep_line(LineKind kind, std::string_view text);

  Spool& spool_;
  Scrubber& scrubber_;
  std::vector<KeptMember> members_;
  std::set<std::string> folders_;
  std::optional<LineSelector> selector_;  // while a text file is being read
  KeptMember text_;
  uint64_t lines_read_ = 0;
  uint64_t lines_used_ = 0;
};

}  // namespace topotriage
