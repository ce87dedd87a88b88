#include "tools/cli/policy_options.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "parsers/facts/text.h"

namespace topotriage {
namespace {

// A misspelled code would silently do nothing.
std::string known_code(const Rulebook& rulebook, std::string_view code) {
  if (rulebook.find_code(code) == nullptr) {
    throw Failure(ErrorType::usage,
                  fmt::format("'{}' is not a finding code; `topotriage explain` lists them", code));
  }
  return std::string(code);
}

}  // namespace

Options fail_on_options() {
  return {{"fail-on", "LEVEL", "exit with 1 at a warning (the default), an error, or never"}};
}

Options policy_options() {
  return {{"ignore", "CODE[@ADDRESS]", "leave a finding out of the verdict; may be repeated"},
          {"severity", "CODE=LEVEL", "report CODE as info, warning or error; may be repeated"},
          {"action", "CODE=ACTION", "give CODE this action, such as reboot or replace; may be repeated"},
          {"config", "FILE", "read options from FILE, one 'name = value' a line"}};
}

Policy policy_given(const Arguments& arguments, const Rulebook& rulebook) {
  Policy policy;
  for (const std::string& value : arguments.values("ignore")) {
    const std::optional<Address> device = parse_address(after(value, "@"));
    if (contains(value, "@") && !device) {
      throw Failure(ErrorType::usage, fmt::format("--ignore {}: write the address as 0000:9b:00.0", value));
    }
    policy.ignores.push_back({known_code(rulebook, before(value, "@")), device});
  }
  for (const std::string& value : arguments.values("severity")) {
    const std::optional<Severity> severity = parse_term<Severity>(after(value, "="));
    if (!severity) {
      throw Failure(ErrorType::usage,
                    fmt::format("--severity {}: write CODE=info, CODE=warning or CODE=error", value));
    }
    policy.severities[known_code(rulebook, before(value, "="))] = *severity;
  }
  for (const std::string& value : arguments.values("action")) {
    const std::optional<Action> action = parse_term<Action>(after(value, "="));
    if (!action) {
      throw Failure(ErrorType::usage, fmt::format("--action {}: write CODE=ACTION, with one of {}", value,
                                                  fmt::join(names_of(Action{}), ", ")));
    }
    policy.actions[known_code(rulebook, before(value, "="))] = *action;
  }
  return policy;
}

std::optional<Severity> failing_severity(const Arguments& arguments) {
  return parse_term<Severity>(arguments.choice("fail-on", {"warning", "error", "never"}));
}

int exit_code_for(Verdict verdict, bool has_input_errors, std::optional<Severity> failing) {
  if (reaches(verdict, failing)) {
    return exit_finding;
  }
  return verdict == Verdict::inconclusive || has_input_errors ? exit_inconclusive : exit_ok;
}

}  // namespace topotriage
