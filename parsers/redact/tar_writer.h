#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "parsers/bundle/byte_stream.h"
#include "parsers/formats/path_parser.h"

struct archive;

namespace topotriage {

using ByteSink = std::function<void(std::string_view bytes)>;

// Streams a .tar.gz that names no owner and no time, so that the same members give the same bytes.
class TarWriter {
 public:
  explicit TarWriter(ByteSink sink);

  void add(const Member& member, ByteStream& content, uint64_t size);
  void close();

 private:
  void check_and_pass_on(int64_t status);

  ByteSink sink_;
  std::string packed_;  // the sink may throw, so libarchive does not call it
  std::unique_ptr<archive, int (*)(archive*)> archive_;
};

}  // namespace topotriage
