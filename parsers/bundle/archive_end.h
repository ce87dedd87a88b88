#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "parsers/bundle/byte_stream.h"

// libarchive stops quietly at the first thing that looks like an end. These tell whether it was one.
namespace topotriage {

// Passes a stream on, and remembers how it ends.
class TailedStream : public ByteStream {
 public:
  TailedStream(ByteStream& source, size_t tail_size) : source_(source), tail_size_(tail_size) {}

  // Of what has been read so far: its last bytes, and its size without the NULs at its end.
  const std::string& tail() const { return tail_; }
  uint64_t unpadded_size() const { return unpadded_size_; }

 private:
  std::string_view read_block() override;

  ByteStream& source_;
  size_t tail_size_;
  std::string tail_;
  uint64_t size_ = 0;
  uint64_t unpadded_size_ = 0;
};

// A zip ends with a record of 22 bytes and a comment.
inline constexpr size_t zip_end_record_size = 22;
inline constexpr size_t zip_tail_size = zip_end_record_size + UINT16_MAX;

std::string zip_tail_of_file(int descriptor);

// The number of entries that the end record states, which stops at 65,535. Nothing if there is no record.
std::optional<uint16_t> stated_zip_entries(std::string_view tail);

}  // namespace topotriage
