#pragma once

#include <memory>

#include "parsers/bundle/byte_stream.h"

namespace topotriage {

inline constexpr std::string_view gzip_magic = "\x1f\x8b";

// Unpacks every gzip member in `packed` and checks its CRC, which libarchive does not.
std::unique_ptr<ByteStream> open_gzip(ByteStream& packed, OnError on_error);

}  // namespace topotriage
