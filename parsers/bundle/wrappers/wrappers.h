#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "parsers/bundle/wrappers/line_batch.h"

// What happens to output on its way to us, each undone by one function. All leave other text as it is.
namespace topotriage {

// Whether the line is JSON, or one member of JSON that is spread over lines.
bool is_json_line(std::string_view line);

// Whether the lines hold JSON that a parser reads as JSON, such as kubectl's or Redfish's.
bool holds_json_format(const LineBatch& batch);

// Puts the text that JSON carries in its place: an issue's body, a line of Docker's log.
void unwrap_json_strings(LineBatch& batch, bool is_json_format);

// Makes each entry of `journalctl -o json-pretty` one line.
void fold_journal_entries(LineBatch& batch);

// Where a program copied another's output into the journal, leaves only the messages for unwrap_json_strings.
void release_relayed_output(LineBatch& batch);

// HTML's tags and entities, the marks of Jira and of forums, and Markdown's bullets and cells around log
// lines.
void remove_markup(LineBatch& batch);

// The file names and line numbers of grep, `cat -n` and `nl`.
void remove_line_labels(LineBatch& batch);

// Gives the lines of a container runtime's log the prefix of kubectl.
void simplify_runtime_headers(LineBatch& batch);

// An RFC 3339 time with the nine decimals by which kubectl's prefix is told, and a space; empty for other
// text.
std::string kubectl_prefix(std::string_view time);

// Splits a line that holds many log lines, or whose line feeds are spelled "\n".
void restore_line_breaks(LineBatch& batch);

// Shorter lines are not looked into. In a text of many lines, one that holds several stands out more.
size_t shortest_joined_line(const LineBatch& batch);

struct RuinedListing {
  size_t index = 0;  // of a line in the batch
  std::string_view trouble;
};

// A listing that has lost its line breaks or its order.
std::optional<RuinedListing> find_ruined_listing(const LineBatch& batch);

// Turns each log round whose lines are newest first. Says whether one of them reaches the end of the batch.
bool put_oldest_first(LineBatch& batch);

}  // namespace topotriage
