#pragma once

#include <string>
#include <string_view>

#include "parsers/redact/scrubber.h"

// Lines of JSON, where identifiers hide behind an encoding.
namespace topotriage {

// One line of `rdma_topo dump`, which may be all of it. Packed bytes that cannot be read are left out.
std::string redact_dump_line(std::string_view line, Scrubber& scrubber);

// One entry of `journalctl -o json`, with only the fields that are used.
std::string redact_journal_entry(std::string_view line, Scrubber& scrubber);

}  // namespace topotriage
