#pragma once

#include <string>
#include <string_view>

#include "parsers/bundle/archive_reader.h"
#include "tools/generator/generate.h"

// Sound archives, for tests to damage.
namespace topotriage::fuzz {

using generator::Files;

// `format` is Packing::tar or Packing::zip.
std::string archive_of(const Files& files, Packing format);

// `filter` is gzip, bzip2, xz or zstd, each with its checksum; Packing::none leaves the bytes as they are.
std::string compressed(std::string_view bytes, Packing filter);

}  // namespace topotriage::fuzz
