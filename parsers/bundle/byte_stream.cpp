#include "parsers/bundle/byte_stream.h"

#include <cerrno>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <unistd.h>

namespace topotriage {

std::string_view ByteStream::read_until_ended() {
  const std::string_view block = has_ended_ ? std::string_view() : read_block();
  has_ended_ = block.empty();
  return block;
}

std::string_view ByteStream::next() {
  return peeked_.empty() ? read_until_ended() : std::exchange(peeked_, {});
}

std::string_view ByteStream::peek(size_t size) {
  if (peeked_.empty()) {
    peeked_ = read_until_ended();
  }
  if (peeked_.size() < size && !has_ended_) {
    joined_ = std::string(peeked_);
    while (joined_.size() < size && !has_ended_) {
      joined_ += read_until_ended();
    }
    peeked_ = joined_;
  }
  return peeked_;
}

void ByteStream::drain() {
  while (!next().empty()) {
  }
}

std::string_view MemoryStream::read_block() {
  const std::string_view block = rest_.substr(0, stream_block_size);
  rest_.remove_prefix(block.size());
  return block;
}

FileStream::~FileStream() {
  if (descriptor_ >= 0) {
    close(descriptor_);
  }
}

int FileStream::seekable_descriptor() const {
  return lseek(descriptor_, 0, SEEK_CUR) >= 0 ? descriptor_ : -1;
}

std::string_view FileStream::read_block() {
  if (block_.empty()) {
    descriptor_ = path_ == "-" ? dup(STDIN_FILENO) : open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY);
  }
  // A directory holds thousands of tiny files, so the first block is small.
  constexpr size_t first_block_size = 8 << 10;
  block_.resize(block_.empty() ? first_block_size : std::min(2 * block_.size(), stream_block_size));

  const ssize_t size = descriptor_ < 0 ? -1 : read(descriptor_, block_.data(), block_.size());
  if (size < 0) {
    on_error_(ErrorType::input_unreadable, std::generic_category().message(errno));
    return {};
  }
  return {block_.data(), static_cast<size_t>(size)};
}

std::string_view MeteredStream::read_block() {
  const std::string_view block = source_.next();
  return allows_(block) ? block : std::string_view();
}

}  // namespace topotriage
