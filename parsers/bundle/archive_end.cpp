#include "parsers/bundle/archive_end.h"

#include <algorithm>

#include <unistd.h>

namespace topotriage {

std::string_view TailedStream::read_block() {
  const std::string_view block = source_.next();
  if (const size_t last = block.find_last_not_of('\0'); last != std::string_view::npos) {
    unpadded_size_ = size_ + last + 1;
  }
  size_ += block.size();
  tail_ += block.substr(block.size() - std::min(block.size(), tail_size_));
  tail_.erase(0, tail_.size() - std::min(tail_.size(), tail_size_));
  return block;
}

std::string zip_tail_of_file(int descriptor) {
  std::string tail(zip_tail_size, '\0');
  const off_t start = std::max<off_t>(lseek(descriptor, 0, SEEK_END) - static_cast<off_t>(tail.size()), 0);
  tail.resize(static_cast<size_t>(std::max<ssize_t>(pread(descriptor, tail.data(), tail.size(), start), 0)));
  return tail;
}

std::optional<uint16_t> stated_zip_entries(std::string_view tail) {
  constexpr size_t count_offset = 10;
  const size_t start = tail.rfind("PK\5\6");
  if (start == std::string_view::npos || tail.size() - start < zip_end_record_size) {
    return std::nullopt;
  }
  const auto low = static_cast<uint8_t>(tail[start + count_offset]);
  const auto high = static_cast<uint8_t>(tail[start + count_offset + 1]);
  return static_cast<uint16_t>(low | (high << 8U));
}

}  // namespace topotriage
