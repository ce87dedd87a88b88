#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/compare/fleet.h"
#include "analyzer/report/terminal.h"

namespace topotriage {

struct FleetSection {
  std::string title;
  std::vector<std::string> lines;
};

std::string fleet_text(const Fleet& fleet, TerminalStyle style, bool is_verbose);
std::string fleet_markdown(const Fleet& fleet);

// A row for each machine.
std::string fleet_csv(const Fleet& fleet);

// A case for each machine, which fails at a verdict of `failing` severity or more.
std::string fleet_junit(const Fleet& fleet, std::optional<Severity> failing);

// "512 machines: 1 fault, 511 clean"
std::string fleet_phrase(const Fleet& fleet);

// "mlx5_3 0000:4d:00.0: link width x8; 511 of 512 have x16", not yet escaped.
std::string outlier_phrase(const Outlier& outlier);

// Machines that are odd in the same way share a line.
std::vector<std::string> outlier_lines(const Fleet& fleet, size_t most_names);

// "driver version is 535.161.08; the baseline has 550.90.07", not yet escaped.
std::string departure_phrase(const Departure& departure);
std::vector<std::string> departure_lines(const Fleet& fleet, size_t most_names);

// What came, went and moved since the earlier runs; empty if none was given.
std::vector<FleetSection> history_sections(const Fleet& fleet, size_t most_names);

}  // namespace topotriage
