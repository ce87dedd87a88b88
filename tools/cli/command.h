#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace topotriage {

inline constexpr int exit_ok = 0;
inline constexpr int exit_finding = 1;
inline constexpr int exit_cannot_run = 2;
inline constexpr int exit_inconclusive = 3;

struct Option {
  std::string names;       // "output,o"
  std::string value_name;  // empty for a switch
  std::string help;
};

using Options = std::vector<Option>;

Options operator+(Options first, const Options& second);

// A parsed command line. Options go by their long names.
struct Arguments {
  std::vector<std::string> operands;
  std::map<std::string, std::vector<std::string>> options;

  bool has(const std::string& name) const { return options.contains(name); }
  std::vector<std::string> values(const std::string& name) const;

  // The last one given.
  std::string value(const std::string& name, std::string_view fallback = {}) const;

  // The same, but it must be one of `choices`, the first of which is the default.
  std::string choice(const std::string& name, const std::vector<std::string>& choices) const;
};

struct Command {
  std::string_view name;
  std::string_view operands;  // "INPUT..."
  std::string_view summary;
  Options options;

  // Returns the exit code, or throws Failure.
  int (*run)(const Arguments& arguments) = nullptr;

  std::string_view alias;
};

// Every command, in the order of --help.
const std::vector<Command>& commands();

// Options in the file that --config names come before those on the command line.
Arguments parse_arguments(const Command& command, const std::vector<std::string>& words);

std::string command_help(const Command& command);

}  // namespace topotriage
