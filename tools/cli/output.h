#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "analyzer/report/command_output.h"
#include "analyzer/report/terminal.h"
#include "tools/cli/command.h"

namespace topotriage {

// Hands over content that need not fit in memory, part by part.
using ContentWriter = std::function<void(const std::function<void(std::string_view part)>&)>;

// -o FILE.
Options output_options();

// Throws Failure if -o names an input, a file in an input folder, or the file behind standard input.
// write_output() asks too; a command that may read for long asks first.
void refuse_to_overwrite_input(const Arguments& arguments);

// Writes to the file that -o names, else to standard output.
void write_output(const Arguments& arguments, std::string_view content);
void write_output(const Arguments& arguments, const ContentWriter& write_content);

// Replaces the file in one step, so that a failure leaves the old one. Throws Failure.
void write_file(const std::string& path, std::string_view content);

void write_standard_output(std::string_view content);

// Prints both streams, and returns the exit code.
int finish_with(const CommandOutput& output);

// "topotriage: ..." on standard error.
void complain(std::string_view message);

// Colour and the real width only when the output goes to a terminal.
TerminalStyle terminal_style(const Arguments& arguments);

}  // namespace topotriage
