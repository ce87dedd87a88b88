#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/compare/snapshot.h"
#include "analyzer/rules/core/diagnosis.h"
#include "parsers/bundle/input_reader.h"

// The one way from inputs to a diagnosis, for the command line, the tests and the fuzzer.
namespace topotriage {

// A good machine, which says what to expect of every host.
struct Baseline {
  std::string name;
  Snapshot snapshot;
};

struct Settings {
  ReadOptions reading;
  std::optional<bool> virtualization;  // --virt or --no-virt
  Policy policy;
  std::optional<Baseline> baseline;
};

// An input is a file, an archive, a directory, or "-" for standard input.
Diagnosis analyze(const std::vector<std::string>& inputs, const Settings& settings = {});

// The same, for what an InputReader has read.
Diagnosis analyze(Facts facts, const Settings& settings = {});

// For the commands that describe one machine. Several hosts' listings are read as one, with a typed error.
Machine only_machine(Facts facts, std::optional<bool> virtualization = std::nullopt);

// In the order of the report, without the unnamed one.
std::vector<std::string> names_of_hosts(const Diagnosis& diagnosis);

}  // namespace topotriage
