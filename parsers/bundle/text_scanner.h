#pragma once

#include <string>

#include "parsers/bundle/byte_stream.h"
#include "parsers/bundle/read_observer.h"
#include "parsers/facts/facts.h"

namespace topotriage {

// Reads one file as text, offers its lines to the formats, and adds it to the sources.
void scan_text(ByteStream& bytes, const std::string& source, Facts& facts, ReadObserver* observer = nullptr);

}  // namespace topotriage
