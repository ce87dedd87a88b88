#include "parsers/redact/spool.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include <fmt/format.h>
#include <unistd.h>

namespace topotriage {
namespace {

std::string temporary_folder() {
  const char* const folder = std::getenv("TMPDIR");
  return folder == nullptr || *folder == '\0' ? "/tmp" : folder;
}

Failure spool_failure() {
  const std::string reason = std::generic_category().message(errno);
  return {ErrorType::output_failed,
          fmt::format("cannot write a temporary file in {}: {}; set TMPDIR", temporary_folder(), reason)};
}

}  // namespace

Spool::Spool() {
  std::string path = temporary_folder() + "/topotriage-XXXXXX";
  const int descriptor = mkstemp(path.data());
  if (descriptor < 0) {
    throw spool_failure();
  }
  file_.open(path, std::ios::in | std::ios::out | std::ios::binary);
  unlink(path.c_str());
  close(descriptor);
  check();
}

void Spool::check() const {
  if (!file_) {
    throw spool_failure();
  }
}

void Spool::append(std::string_view bytes) {
  if (!is_at_end_) {
    file_.seekp(static_cast<std::streamoff>(size_));
    is_at_end_ = true;
  }
  file_.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  size_ += bytes.size();
  check();
}

void Spool::drop_from(uint64_t offset) {
  size_ = offset;
  is_at_end_ = false;
}

std::string Spool::read(Extent extent) {
  std::string bytes(extent.size, '\0');
  is_at_end_ = false;
  file_.seekg(static_cast<std::streamoff>(extent.offset));
  file_.read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  check();
  return bytes;
}

std::string_view SpoolStream::read_block() {
  if (rest_.size == 0) {
    return {};
  }
  block_ = spool_.read({rest_.offset, std::min<uint64_t>(rest_.size, stream_block_size)});
  rest_ = {rest_.offset + block_.size(), rest_.size - block_.size()};
  return block_;
}

}  // namespace topotriage
