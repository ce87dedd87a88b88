#pragma once

#include <vector>

#include "analyzer/rules/core/diagnosis.h"

namespace topotriage {

// One diagnosis over several hosts, each judged by itself. No finding of one is the cause of another's.
// `sources` and `errors` are those of the whole input, of which some may belong to no host.
Diagnosis join_hosts(std::vector<Diagnosis> hosts, std::vector<Source> sources,
                     std::vector<InputError> errors);

}  // namespace topotriage
