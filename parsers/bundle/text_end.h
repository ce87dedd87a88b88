#pragma once

#include <cstdint>
#include <string_view>

#include "parsers/bundle/byte_stream.h"

namespace topotriage {

// Passes a text on, and sees how it ends.
class TextEndWatcher : public ByteStream {
 public:
  explicit TextEndWatcher(ByteStream& source) : source_(source) {}

  bool ends_inside_line() const { return last_byte_ != '\n'; }

  // A full disk takes whole blocks. A paste often lacks its last newline, but hardly has such a size too.
  bool looks_cut_by_full_disk() const { return ends_inside_line() && size_ % disk_block_size == 0; }

 private:
  static constexpr uint64_t disk_block_size = 4096;

  std::string_view read_block() override {
    const std::string_view block = source_.next();
    size_ += block.size();
    last_byte_ = block.empty() ? last_byte_ : block.back();
    return block;
  }

  ByteStream& source_;
  uint64_t size_ = 0;
  char last_byte_ = '\n';
};

}  // namespace topotriage
