#include "tools/cli/output.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <system_error>

#include <boost/filesystem/operations.hpp>
#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "analyzer/report/escape.h"
#include "parsers/facts/input_error.h"
#include "tools/cli/draft_file.h"

namespace topotriage {
namespace {

Failure write_failure(std::string_view name, int error_number) {
  return {ErrorType::output_failed,
          fmt::format("cannot write {}: {}", name, std::generic_category().message(error_number))};
}

bool write_all(std::FILE* file, std::string_view content) {
  return content.empty() ||
         (std::fwrite(content.data(), 1, content.size(), file) == content.size() && std::fflush(file) == 0);
}

// `name` is the one that the user gave.
void write_and_close(const boost::filesystem::path& path, std::string_view name,
                     const ContentWriter& write_content) {
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "wb"), std::fclose);
  if (!file) {
    throw write_failure(name, errno);
  }
  write_content([&](std::string_view part) {
    if (!write_all(file.get(), part)) {
      throw write_failure(name, errno);
    }
  });
  if (std::fclose(file.release()) != 0) {
    throw write_failure(name, errno);
  }
}

void replace_file(const std::string& path, const ContentWriter& write_content) {
  namespace fs = boost::filesystem;
  boost::system::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (fs::is_other(status)) {  // such as /dev/stdout, which must not be replaced
    write_and_close(path, path, write_content);
    return;
  }
  const fs::path target = fs::exists(status) ? fs::canonical(path) : fs::path(path);
  const DraftFile draft(target.string());
  write_and_close(draft.path(), path, write_content);
  if (fs::is_regular_file(status)) {
    fs::permissions(draft.path(), status.permissions(), error);
  }
  fs::rename(draft.path(), target, error);
  if (error) {
    throw write_failure(path, error.value());
  }
}

// Whether `input` is the file, or a folder above it. A link counts both where it stands and where it leads.
bool input_holds_file(const std::string& input, const std::string& file) {
  namespace fs = boost::filesystem;
  boost::system::error_code absent;
  if (input == "-") {
    return fs::equivalent("/dev/stdin", file, absent);
  }
  for (const fs::path& start : {fs::path(file), fs::absolute(file).parent_path()}) {
    for (fs::path path = fs::canonical(start, absent); !path.empty(); path = path.parent_path()) {
      if (fs::equivalent(input, path, absent)) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace

Options output_options() {
  return {{"output,o", "FILE", "write to FILE instead of standard output"}};
}

void refuse_to_overwrite_input(const Arguments& arguments) {
  const std::string path = arguments.value("output", "-");
  if (boost::system::error_code absent; path == "-" || !boost::filesystem::is_regular_file(path, absent)) {
    return;
  }
  std::vector<std::string> inputs = arguments.operands;
  for (const char* option : {"baseline", "config", "nodes", "previous", "rules"}) {
    std::ranges::copy(arguments.values(option), std::back_inserter(inputs));
  }
  for (const std::string& input : inputs) {
    if (input_holds_file(input, path)) {
      const std::string role = input == "-"                             ? "the file behind standard input"
                               : boost::filesystem::is_directory(input) ? "a file in the input " + input
                                                                        : "the input " + input;
      throw Failure(ErrorType::usage, fmt::format("-o would overwrite {}; write to another place", role));
    }
  }
}

void write_output(const Arguments& arguments, std::string_view content) {
  write_output(arguments, [&](const auto& write_part) { write_part(content); });
}

void write_output(const Arguments& arguments, const ContentWriter& write_content) {
  const std::string path = arguments.value("output", "-");
  if (path == "-") {
    write_content(write_standard_output);
    return;
  }
  refuse_to_overwrite_input(arguments);
  replace_file(path, write_content);
}

void write_file(const std::string& path, std::string_view content) {
  replace_file(path, [&](const auto& write_part) { write_part(content); });
}

void write_standard_output(std::string_view content) {
  if (!write_all(stdout, content)) {
    throw write_failure("standard output", errno);
  }
}

int finish_with(const CommandOutput& output) {
  write_standard_output(output.out);
  write_all(stderr, output.err);
  return output.exit_code;
}

void complain(std::string_view message) {
  write_all(stderr, fmt::format("topotriage: {}\n", printable(message)));
}

TerminalStyle terminal_style(const Arguments& arguments) {
  TerminalStyle style;
  if (arguments.value("output", "-") != "-" || isatty(STDOUT_FILENO) == 0) {
    return style;
  }
  const char* const no_colour = std::getenv("NO_COLOR");
  const char* const terminal = std::getenv("TERM");
  style.has_colour = (no_colour == nullptr || *no_colour == '\0') &&
                     (terminal == nullptr || std::string_view(terminal) != "dumb");
  if (winsize size{}; ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) {
    style.width = std::clamp<size_t>(size.ws_col - 1, 60, 140);
  }
  return style;
}

}  // namespace topotriage
