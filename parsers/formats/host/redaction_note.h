#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "parsers/facts/facts.h"

namespace topotriage {

inline constexpr std::string_view redaction_note_name = "topotriage-redacted.txt";

// A redacted copy is a sound archive whatever became of its original, so it tells of that damage in a note.
struct RedactionNote {
  std::vector<InputError> errors;
  std::vector<std::string> suspect_sources;

  std::string text() const;
  void add_to(Facts& facts) const;
};

}  // namespace topotriage
