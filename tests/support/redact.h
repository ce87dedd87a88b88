#pragma once

#include <string>
#include <vector>

#include "tests/support/diagnose.h"

namespace topotriage {

struct RedactedCopy {
  Facts original;
  Facts facts;        // read back from the archive
  Files files;        // unpacked
  std::string bytes;  // every name, link and content, with what a dump packs

  bool holds(std::string_view text) const { return bytes.find(text) != std::string::npos; }
};

// Also checks that the copy's report is the original's, but for identifiers, sources and wording.
RedactedCopy redact_files(const Files& files);
RedactedCopy redact_text(std::string_view text);

}  // namespace topotriage
