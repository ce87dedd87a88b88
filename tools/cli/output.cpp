#include "tools/cli/output.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>

#include <boost/filesystem/operations.hpp>
#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "analyzer/report/escape.h"
#include "parsers/facts/input_error.h"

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

// Returns the error number, or 0.
int write_and_close(const boost::filesystem::path& path, std::string_view content) {
  std::FILE* const file = std::fopen(path.c_str(), "wb");
  if (file == nullptr) {
    return errno;
  }
  const int write_error = write_all(file, content) ? 0 : errno;
  return std::fclose(file) != 0 && write_error == 0 ? errno : write_error;
}

}  // namespace

Options output_options() {
  return {{"output,o", "FILE", "write to FILE instead of standard output"}};
}

void write_output(const Arguments& arguments, std::string_view content) {
  const std::string path = arguments.value("output", "-");
  if (path == "-") {
    write_standard_output(content);
    return;
  }
  for (const std::string& input : arguments.operands) {
    if (boost::system::error_code absent; boost::filesystem::equivalent(input, path, absent)) {
      throw Failure(ErrorType::usage, fmt::format("-o would overwrite the input {}", input));
    }
  }
  write_file(path, content);
}

void write_file(const std::string& path, std::string_view content) {
  namespace fs = boost::filesystem;
  boost::system::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (fs::is_other(status)) {  // such as /dev/stdout, which must not be replaced
    if (const int error_number = write_and_close(path, content); error_number != 0) {
      throw write_failure(path, error_number);
    }
    return;
  }
  const fs::path target = fs::exists(status) ? fs::canonical(path) : fs::path(path);
  const fs::path draft = target.string() + fs::unique_path(".%%%%%%%%.part").string();
  int error_number = write_and_close(draft, content);
  if (error_number == 0) {
    if (fs::is_regular_file(status)) {
      fs::permissions(draft, status.permissions(), error);
    }
    fs::rename(draft, target, error);
    error_number = error.value();
  }
  if (error_number != 0) {
    fs::remove(draft, error);
    throw write_failure(path, error_number);
  }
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
