#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "parsers/formats/text_parser.h"

namespace topotriage {

// The command line above a tool's output, which often says what the output does not: the device. It may
// follow a prompt of any shape, or none.
class PastedCommand {
 public:
  PastedCommand(const TextContext& context, std::initializer_list<std::string_view> programs)
      : context_(context), programs_(programs) {}

  // Call it with each line. True if a new command or section has begun since the last call.
  bool see(const Line& line);

  // From the program's name on; empty if there is none.
  const std::string& text() const { return text_; }

  // The word after the first of these options, if it is no shell variable.
  std::optional<std::string> value_of(std::initializer_list<std::string_view> options) const;

 private:
  std::string_view command_in(std::string_view text) const;

  const TextContext& context_;
  std::vector<std::string_view> programs_;
  std::string text_;
  int section_number_ = 0;
};

}  // namespace topotriage
