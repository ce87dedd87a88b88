#pragma once

#include <vector>

namespace topotriage {

struct Machine;
struct Rule;
struct Verdicts;

// Judges what needs an `if`. It is named in the `checks` of an entry, and declared nowhere else.
using Check = void (*)(const Machine& machine, Verdicts& out);

// Made by tools/rulegen.
std::vector<Check> checks_of(const Rule& rule);

}  // namespace topotriage
