#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/model/machine.h"
#include "tools/cli/command.h"

namespace topotriage {

// --max-nesting and its like.
Options limit_options();
Limits limits_given(const Arguments& arguments);

// --since and --until.
Options window_options();
TimeWindow window_given(const Arguments& arguments);

// --virt and --no-virt.
Options virtualization_options();
std::optional<bool> virtualization_given(const Arguments& arguments);

// Reads the inputs, with progress on a terminal. No input at all is a usage error.
Facts read_facts(const std::vector<std::string>& inputs, const Arguments& arguments);
Machine read_machine(const std::vector<std::string>& inputs, const Arguments& arguments);

// Whether any of the input was in a known format.
bool was_anything_read(const Machine& machine);

// Prints each typed error on standard error.
void complain_about(const std::vector<InputError>& errors);

}  // namespace topotriage
