#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "parsers/facts/input_error.h"

namespace topotriage {

inline constexpr size_t stream_block_size = 128 << 10;

// Where a stream reports trouble. After that it simply ends.
using OnError = std::function<void(ErrorType type, const std::string& message)>;

// Bytes in blocks, so that nothing has to fit in memory.
class ByteStream {
 public:
  virtual ~ByteStream() = default;

  // The next block, valid until the next call; empty at the end.
  std::string_view next();

  // The first `size` bytes or more, fewer only if there are no more. They are not consumed.
  std::string_view peek(size_t size);

  // Reads to the end, so that checksums are verified.
  void drain();

  // The open file behind this stream if it can seek, else -1.
  virtual int seekable_descriptor() const { return -1; }

 private:
  virtual std::string_view read_block() = 0;

  std::string_view read_until_ended();

  std::string_view peeked_;
  std::string joined_;
  bool has_ended_ = false;
};

class MemoryStream : public ByteStream {
 public:
  explicit MemoryStream(std::string_view bytes) : rest_(bytes) {}

 private:
  std::string_view read_block() override;

  std::string_view rest_;
};

class FileStream : public ByteStream {
 public:
  // It opens the file at the first read, and never if there is none. "-" is standard input.
  FileStream(std::string path, OnError on_error) : path_(std::move(path)), on_error_(std::move(on_error)) {}
  FileStream(const FileStream&) = delete;
  FileStream& operator=(const FileStream&) = delete;
  ~FileStream() override;

  int seekable_descriptor() const override;

 private:
  std::string_view read_block() override;

  std::string path_;
  OnError on_error_;
  int descriptor_ = -1;
  std::vector<char> block_;
};

// Passes another stream on for as long as `allows` accepts each block.
class MeteredStream : public ByteStream {
 public:
  MeteredStream(ByteStream& source, std::function<bool(std::string_view)> allows)
      : source_(source), allows_(std::move(allows)) {}

  int seekable_descriptor() const override { return source_.seekable_descriptor(); }

 private:
  std::string_view read_block() override;

  ByteStream& source_;
  std::function<bool(std::string_view)> allows_;
};

}  // namespace topotriage
