#pragma once

#include <string>

#include "analyzer/model/nic/rdma_ports.h"

namespace topotriage {

// What mlxlink's "Status Opcode" and "Recommendation", or ethtool's reason, come to.
enum class LinkTrouble {
  none,
  turned_off,
  no_partner,  // negotiation or training failed, or there is no signal
  unplugged,
  bad_signal,
  bad_module,
  speed,
  heat,
  power,
  unknown,
};

LinkTrouble trouble_of(const RdmaPort& port);

// `"Cable is unplugged" (status 1024)`. The port must have a status.
std::string quote_status(const RdmaPort& port);

}  // namespace topotriage
