#pragma once

#include <cstdint>
#include <fstream>
#include <string>
#include <string_view>

#include "parsers/bundle/byte_stream.h"

namespace topotriage {

struct Extent {
  uint64_t offset = 0;
  uint64_t size = 0;
};

// A temporary file that has no name, so that nobody else can open it and nothing is left behind.
// Every member throws Failure if the disk lets it down.
class Spool {
 public:
  Spool();

  uint64_t size() const { return size_; }
  Extent extent_from(uint64_t offset) const { return {offset, size_ - offset}; }

  void append(std::string_view bytes);
  void drop_from(uint64_t offset);
  std::string read(Extent extent);

 private:
  void check() const;

  std::fstream file_;
  uint64_t size_ = 0;
  bool is_at_end_ = true;
};

class SpoolStream : public ByteStream {
 public:
  SpoolStream(Spool& spool, Extent extent) : spool_(spool), rest_(extent) {}

 private:
  std::string_view read_block() override;

  Spool& spool_;
  Extent rest_;
  std::string block_;
};

}  // namespace topotriage
