#pragma once

#include <string>
#include <vector>

#include "analyzer/compare/fleet.h"
#include "analyzer/report/html/markup.h"

namespace topotriage {

// What the comparison with other machines says of one.
struct NodeNotes {
  std::vector<std::string> outliers;
  std::vector<std::string> departures;
};

// By the machines' positions.
std::vector<NodeNotes> notes_on_nodes(const Fleet& fleet);

// What a link to "#node-POSITION" opens: each finding's part, fix and evidence. It needs no script.
Markup html_node_panel(size_t position, const FleetMachine& machine, const NodeNotes& notes);

// The finding's own fix, or its code's where it has none.
std::string fix_of(const FleetFinding& finding);

Markup html_advice(Action action, const std::string& fix);

}  // namespace topotriage
