#pragma once

#include <string>
#include <vector>

#include "tests/support/diagnose.h"

// Whole machines for tests: generated ones, and the folders of fixtures/.

namespace topotriage {

// In the collector's layout. The language is in fixtures/README.md.
Diagnosis diagnose_bundle(const std::string& description);

// The files of a folder of fixtures/, without its recorded result.
Files fixture_files(std::string_view name);

// What a diagnosis says, apart from where it was read: for comparing two readings of one machine.
std::string outline_of(const Diagnosis& diagnosis);

}  // namespace topotriage
