#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "parsers/formats/path_parser.h"
#include "parsers/formats/text_parser.h"

namespace topotriage {

// Which lines a text format is offered. Logs run to gigabytes, so a listing's parser is not even made until a
// line may open it, and is offered no more after `listing_reach` lines that it had no use for. A listing that
// gives none of the three tests is offered every line.
struct Opening {
  // What the line starts with, after its indentation.
  std::vector<std::string_view> starts;

  // What it holds anywhere: seven bytes or more, since a shorter cue slows the search for all.
  std::vector<std::string_view> cues;

  // For what no literal tells. It runs on most lines of a job's log, so it must refuse quickly. The line has
  // lost its indentation, and is not empty.
  bool (*test)(const TextContext& context, const Line& line) = nullptr;

  // A listing never sees a line that starts with a log's time stamp, unless it took the line above. A format
  // that is found in logs sees such lines too: those that hold a cue, and the first lines of each section.
  bool is_in_logs = false;
};

inline constexpr uint64_t listing_reach = 64;

// Lines that a parser remembers without taking them, such as headings.
struct ContextLines {
  uint64_t reach = 0;  // from a line that it took; at most `listing_reach`
  std::string_view pattern;
};

// Where a format's lines hold identifiers that the scrubbing of plain text would miss.
enum class LineLayout { text, kernel_log, json_dump, hex_rows, manifest, node_list };

// `redact` keeps each line that the format took, scrubbed. This says what else it has to know.
struct ForRedact {
  std::vector<ContextLines> context;
  LineLayout layout = LineLayout::text;
  size_t lines_above = 0;  // that are part of the line taken, and must stay with it

  // The line with `mark` in place of the parts that the parser does not use.
  std::string (*without_unused)(std::string_view line, std::string_view mark) = nullptr;
};

// All that the program knows of one format. Each is defined beside its parser, and listed in all_formats.cpp.
struct Format {
  std::string_view name;   // as the report shows it
  bool is_of_job = false;  // its facts go to the file's JobLogReader, and to no host

  // A small input that this format must claim. A test holds it to that, and the fuzzer starts from it.
  std::string_view sample;
  std::string_view sample_path = "input.txt";

  // One of the two.
  std::unique_ptr<PathParser> (*by_path)(Facts& facts) = nullptr;
  std::unique_ptr<TextParser> (*by_text)(TextContext& context) = nullptr;

  Opening opening;
  ForRedact for_redact;
};

// The first to claim a member or to take a line gets it.
const std::vector<Format>& all_formats();

}  // namespace topotriage
