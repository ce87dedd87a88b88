#pragma once

#include <vector>

#include "parsers/facts/facts.h"

namespace topotriage {

// Adds `input-mixed` when the input names two hosts, or holds two captures of one kind.
void check_for_mixed_input(const Facts& facts, std::vector<InputError>& errors);

}  // namespace topotriage
