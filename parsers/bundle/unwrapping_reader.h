#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "parsers/bundle/line_reader.h"
#include "parsers/bundle/wrappers/line_batch.h"
#include "parsers/facts/facts.h"

namespace topotriage {

// The lines of a file as the program that made them wrote them: out of any HTML or JSON, without the labels
// of grep, one to a line and oldest first. It keeps the source's line numbers, and reports what it cannot
// undo. A wrapper shows at the start of a file, so the rest of one that has none is passed on unseen.
class UnwrappingReader {
 public:
  UnwrappingReader(ByteStream& bytes, Facts& facts, Source& source);

  // One or more lines, each ending in a line feed; empty at the end. Valid until the next call.
  std::string_view next_lines();

  // Whether a line was longer than the limit, and lost its end.
  bool has_cut_a_line() const { return reader_.has_cut_a_line(); }

  // Once the parsers have finished: makes the source's count of lines, and the line that each of its errors
  // names, those of the file.
  void finish();

 private:
  std::string_view peek_batch(size_t size);
  void remove_wrappers(LineBatch& batch);
  void unwrap_next_batch();
  void hand_out(const LineBatch& batch);
  void report(ErrorType type, std::string message);

  LineReader reader_;
  Facts& facts_;
  Source& source_;
  std::string waiting_;  // read, and not yet in a batch
  std::string unwrapped_;
  bool has_ended_ = false;
  bool is_json_format_ = false;
  uint64_t bytes_to_examine_ = 1;  // so the first batch always is
  uint64_t lines_taken_ = 0;       // by the batches
  uint64_t lines_given_ = 0;
};

}  // namespace topotriage
