#pragma once

#include "parsers/facts/facts.h"

namespace topotriage {

// kubectl's output is about the nodes that it names, wherever it was run. This gives each node its own
// record, its pods, and the files that a must-gather holds of it and of those pods. It also drops what a pod
// logged on its way up, if it is up now or has only just started.
void give_cluster_facts_to_nodes(Facts& facts);

}  // namespace topotriage
