#include "analyzer/rules/root_cause.h"

namespace topotriage {

std::vector<Finding> order_by_cause(const Machine&, std::vector<Finding> findings) { return findings; }

}  // namespace topotriage
