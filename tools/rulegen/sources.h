#pragma once

#include <string>

#include "parsers/rulebook/rulebook.h"

// The C++ that stands for the built-in rules, so that a run parses no TOML.
namespace topotriage {

// A constant for each code, event and group.
std::string ids_header(const Rulebook& rulebook);

// builtin_rulebook().
std::string tables_source(const Rulebook& rulebook);

// checks_of() and reader_of(), which lead from an entry to the functions that it names.
std::string checks_source(const Rulebook& rulebook);
std::string readers_source(const Rulebook& rulebook);

}  // namespace topotriage
