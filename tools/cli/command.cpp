#include "tools/cli/command.h"

#include <algorithm>
#include <sstream>

#include <boost/program_options.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "parsers/facts/input_error.h"
#include "parsers/facts/text.h"
#include "tools/cli/snapshot_input.h"

namespace topotriage {
namespace {

namespace po = boost::program_options;

po::options_description describe_options(const Command& command) {
  constexpr unsigned help_width = 100;
  po::options_description description("Options", help_width);
  for (const Option& option : command.options) {
    if (option.value_name.empty()) {
      description.add_options()(option.names.c_str(), option.help.c_str());
    } else {
      description.add_options()(option.names.c_str(), po::value<std::string>()->value_name(option.value_name),
                                option.help.c_str());
    }
  }
  description.add_options()("help,h", "show this help");
  return description;
}

void add_parsed(const po::parsed_options& parsed, Arguments& arguments) {
  for (const po::option& option : parsed.options) {
    std::vector<std::string>& values =
        option.position_key >= 0 ? arguments.operands : arguments.options[option.string_key];
    values.insert(values.end(), option.value.begin(), option.value.end());
  }
}

// One file serves every command, so it may hold another command's options, but no misspelled one.
Arguments read_config(const std::string& path, const po::options_description& description) {
  const std::string content = read_whole_file(path);
  std::string_view text = content;
  consume(text, "\ufeff");
  std::istringstream lines{std::string(text)};
  po::parsed_options parsed = po::parse_config_file(lines, description, /*allow_unregistered=*/true);
  for (const po::option& option : parsed.options) {
    const auto takes_option = [&](const Command& command) {
      return describe_options(command).find_nothrow(option.string_key, /*approx=*/false) != nullptr;
    };
    if (option.unregistered && std::ranges::none_of(commands(), takes_option)) {
      throw Failure(ErrorType::usage, fmt::format("{}: '{}' is not an option", path, option.string_key));
    }
  }
  std::erase_if(parsed.options, [](const po::option& option) { return option.unregistered; });
  Arguments arguments;
  add_parsed(parsed, arguments);
  std::erase_if(arguments.options,
                [](const auto& option) { return option.second == std::vector<std::string>{"false"}; });
  return arguments;
}

}  // namespace

Options operator+(Options first, const Options& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::vector<std::string> Arguments::values(const std::string& name) const {
  return has(name) ? options.at(name) : std::vector<std::string>();
}

std::string Arguments::value(const std::string& name, std::string_view fallback) const {
  const std::vector<std::string> given = values(name);
  return given.empty() ? std::string(fallback) : given.back();
}

std::string Arguments::choice(const std::string& name, const std::vector<std::string>& choices) const {
  std::string chosen = value(name, choices.front());
  if (std::ranges::count(choices, chosen) == 0) {
    throw Failure(ErrorType::usage,
                  fmt::format("--{} is one of {}, not '{}'", name, fmt::join(choices, ", "), chosen));
  }
  return chosen;
}

Arguments parse_arguments(const Command& command, const std::vector<std::string>& words) {
  const po::options_description description = describe_options(command);
  try {
    // An abbreviation in a script would break when a later release adds an option.
    const int style = po::command_line_style::default_style & ~po::command_line_style::allow_guessing;
    const po::parsed_options parsed = po::command_line_parser(words).options(description).style(style).run();
    Arguments arguments;
    add_parsed(parsed, arguments);
    if (arguments.has("config")) {
      arguments = read_config(arguments.value("config"), description);
      add_parsed(parsed, arguments);
    }
    return arguments;
  } catch (const po::error& error) {
    throw Failure(ErrorType::usage, error.what());
  }
}

std::string command_help(const Command& command) {
  std::ostringstream options;
  options << describe_options(command);
  return fmt::format("Usage: topotriage {} [OPTIONS] {}\n\n{}.\n\n{}", command.name, command.operands,
                     command.summary, options.str());
}

}  // namespace topotriage
