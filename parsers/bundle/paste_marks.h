#pragma once

#include <optional>
#include <string_view>

namespace topotriage {

struct UnmarkedLine {
  std::string_view text;
  std::string_view host;    // from the prefix of pdsh or clush
  std::optional<int> task;  // from the label of `srun -l`
};

std::string_view without_mail_quotes(std::string_view line);

// Removes what was put in front of a line on its way to us: mail quotes, the prefixes of pdsh, clush, srun
// and kubectl, and the file name that grep adds to a log line. A host name with no digit could be any word,
// so it is removed only when `is_fan_out` says that the text came through pdsh or clush.
UnmarkedLine remove_paste_marks(std::string_view line, bool is_fan_out);

// A sentence that starts as in "I checked for error 802" is a person's, whatever it quotes.
bool is_first_person_prose(std::string_view line);

// Whether most of these lines start with "host: ".
bool looks_like_fan_out(std::string_view lines);

}  // namespace topotriage
