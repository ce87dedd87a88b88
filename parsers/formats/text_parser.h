#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "parsers/facts/facts.h"

namespace topotriage {

class JobLogReader;

// A line with the marks of pasting removed: colour codes, CR, trailing space, mail quotes, pdsh and kubectl
// prefixes. Indentation stays, and a whole paste may be indented or have lost its tabs.
struct Line {
  std::string_view text;
  uint64_t number = 0;      // from 1, in the text as unwrapped; reports show the line of the file
  std::optional<int> task;  // from the label of `srun -l`
};

// The file that a parser is reading, and where its results go.
struct TextContext {
  Facts& facts;
  std::string source;

  // The bug-report heading or shell command above the current line, such as "journalctl -b -1" or
  // "nvidia-smi topo -mp"; empty if there is none. The number changes with each new section.
  std::string section;
  int section_number = 0;
  bool is_in_container = false;  // by the prompt or the command of this section

  JobLogReader* job = nullptr;  // the file's, which all its hosts share
  std::string_view host;        // that pdsh or a prompt gives these lines

  // The line as an excerpt of bounded length.
  static std::string_view excerpt(const Line& line);

  Evidence evidence(const Line& line) const;
  void report(ErrorType type, std::string message) const;
};

// Finds one format in a text that may hold prose and other formats too. A new one is made for each file.
class TextParser {
 public:
  virtual ~TextParser() = default;

  // Says whether the line belongs to this format. No other parser sees a line that was taken, and the parser
  // that took it is offered the next line first, whatever that holds. Blank lines go to that parser only.
  virtual bool read(const Line& line) = 0;

  // Called once, after the last line.
  virtual void finish() {}
};

template <typename Parser>
std::unique_ptr<TextParser> make_text_parser(TextContext& context) {
  return std::make_unique<Parser>(context);
}

}  // namespace topotriage
