#pragma once

#include <optional>

#include "analyzer/rules/core/diagnosis.h"
#include "tools/cli/command.h"

namespace topotriage {

// --fail-on.
Options fail_on_options();

// --ignore, --severity, --action and --config.
Options policy_options();

Policy policy_given(const Arguments& arguments, const Rulebook& rulebook);

// The least severity that gives exit code 1; nothing for "never".
std::optional<Severity> failing_severity(const Arguments& arguments);

// The exit code of `analyze` for a machine of which something was read.
int exit_code_for(Verdict verdict, bool has_input_errors, std::optional<Severity> failing);

}  // namespace topotriage
