#include "analyzer/model/nic_boards.h"

namespace topotriage {

std::vector<NicBoard> group_nic_boards(const PciTree&) { return {}; }

}  // namespace topotriage
