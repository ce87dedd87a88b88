#include <algorithm>
#include <clocale>
#include <csignal>
#include <cstdio>
#include <exception>

#include <boost/filesystem/operations.hpp>
#include <fmt/format.h>

#include "parsers/facts/input_error.h"
#include "parsers/facts/text.h"
#include "parsers/rulebook/spelling.h"
#include "tools/cli/command.h"
#include "tools/cli/output.h"

namespace topotriage {
namespace {

std::string program_help() {
  std::string help =
      "Usage: topotriage [COMMAND] [OPTIONS] INPUT...\n\n"
      "Says what is wrong with an NVIDIA GPU server, offline, from what its owner sent: a bundle from\n"
      "topotriage-collect, nvidia-bug-report.log.gz, a sosreport, an rdma_topo dump, hwloc XML, logs or a "
      "paste.\n"
      "An INPUT is a file, an archive, a directory, or - for standard input.\n\nCommands:\n";
  for (const Command& command : commands()) {
    help += fmt::format("  {:<16}{}\n", command.name, command.summary);
  }
  return help +
         "\nExit codes of analyze: 0 clean; 1 a warning or a fault; 2 wrong usage or nothing readable; 3 "
         "inconclusive.\n"
         "`topotriage COMMAND --help` lists a command's options; `topotriage --version` prints the "
         "version.\n";
}

const Command* find_command(std::string_view word) {
  const auto found = std::ranges::find_if(commands(), [&](const Command& command) {
    return word == command.name || (!word.empty() && word == command.alias);
  });
  return found == commands().end() ? nullptr : &*found;
}

// A word that names no file is still an input, which the report calls unreadable, unless it is nearly a
// command.
void refuse_misspelled_command(const std::string& word) {
  constexpr size_t shortest_word = 5;  // any shorter one is near some command
  boost::system::error_code ignored;
  if (word.size() < shortest_word || !std::ranges::all_of(word, is_lower) ||
      boost::filesystem::exists(word, ignored)) {
    return;
  }
  std::vector<std::string_view> names = {"--version"};
  for (const Command& command : commands()) {
    names.push_back(command.name);
  }
  if (const std::string hint = suggest_spelling(word, names); contains(hint, "did you mean")) {
    throw Failure(ErrorType::usage, fmt::format("'{}' is neither a command nor a file{}", word, hint));
  }
}

int run_command_line(std::vector<std::string> words) {
  if (words.empty()) {
    return finish_with({.err = program_help(), .exit_code = exit_cannot_run});
  }
  if (words.front() == "--help" || words.front() == "-h" || words.front() == "help") {
    const Command* topic = words.size() > 1 ? find_command(words[1]) : nullptr;
    return finish_with({.out = topic == nullptr ? program_help() : command_help(*topic)});
  }
  if (words.front() == "--version") {
    return finish_with({.out = "topotriage " TOPOTRIAGE_VERSION "\n"});
  }
  const Command* command = find_command(words.front());
  if (command == nullptr) {
    refuse_misspelled_command(words.front());
    command = find_command("analyze");
  } else {
    words.erase(words.begin());
  }
  const Arguments arguments = parse_arguments(*command, words);
  return arguments.has("help") ? finish_with({.out = command_help(*command)}) : command->run(arguments);
}

}  // namespace
}  // namespace topotriage

int main(int argc, char** argv) {
  using namespace topotriage;
  // In the C locale, libarchive gives no name for a zip entry that is not ASCII.
  std::setlocale(LC_CTYPE, "C.UTF-8");
  // Past a limit on file size, a write then fails, and the draft of -o is removed.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    return run_command_line({argv + 1, argv + argc});
  } catch (const Failure& failure) {
    complain(std::string(to_string(failure.type)) + ": " + failure.what());
  } catch (const std::bad_alloc&) {
    complain(
        "limit-exceeded: out of memory; lower --max-records or --max-events to analyze part of the input");
  } catch (const std::exception& error) {
    complain(std::string("cannot go on: ") + error.what());
  }
  return exit_cannot_run;
}
