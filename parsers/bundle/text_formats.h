#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "parsers/formats/format.h"
#include "parsers/formats/log/log_reader.h"

namespace topotriage {

struct OpeningIndex;

// The parsers of one text file. Decides which of them see each line, and makes them as they are needed. The
// log reader sees every line.
class TextFormats {
 public:
  explicit TextFormats(TextContext& context);

  // The format that took the line, if any. Listings are not offered a line with a log's time stamp.
  const Format* offer(const Line& line, bool is_stamped);

  // Whether a format that is found in logs would be offered this line.
  bool may_want_log_line(const Line& line);

  void start_section(uint64_t line_number);

  // Lines of other hosts lay in between, and bring no format nearer to its end.
  void pass_over(uint64_t lines);

  // Finishes each parser, and adds the names of the formats that took a line.
  void finish(std::set<std::string>& recognized);

 private:
  static constexpr uint64_t opening_lines = 200;

  struct Reader {
    std::unique_ptr<TextParser> parser;
    uint64_t offered_until = 0;  // a line number
    bool has_taken = false;
  };

  const Format* offer_to_formats(const Line& line, bool is_stamped);
  void wake_by_cues(const Line& line, bool is_stamped);
  void wake_by_start(const Line& line);
  void wake(size_t format, uint64_t until);
  bool read(size_t format, const Line& line);

  const OpeningIndex& index_;
  TextContext& context_;
  LogReader log_;
  std::vector<Reader> readers_;  // in the order of all_formats()
  std::optional<size_t> last_taker_;
  uint64_t logs_offered_until_ = 0;      // the latest `offered_until` of the formats found in logs
  uint64_t listings_offered_until_ = 0;  // and of the others
  std::vector<size_t> cues_found_;       // of the built-in rules, in the last line
};

}  // namespace topotriage
