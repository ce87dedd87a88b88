#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analyzer/rules/core/diagnosis.h"
#include "parsers/bundle/input_reader.h"
#include "tests/fuzz/packing.h"

// A healthy machine small enough to be analyzed thousands of times: a GPU and a NIC below one switch.
namespace topotriage::fuzz {

// `changes` holds more lines for its description.
Files small_machine(generator::Form form, std::string_view changes = "");

// Only the files of its sysfs that name and describe each function.
const Files& small_sysfs();

// The config and vpd files in small_sysfs().
std::vector<std::string> register_paths();

std::string report_of_small_machine(std::string_view changes = "");

// A path that ends in "/" is a directory; content that starts with "-> " is a link.
void read_files(const Files& files, InputReader& reader);

Diagnosis diagnose_all(const Files& files, const Limits& limits = {});

}  // namespace topotriage::fuzz
