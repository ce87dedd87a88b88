#pragma once

#include "parsers/formats/log/log_message.h"

namespace topotriage {

// Tells the lines of Fabric Manager, IMEX and NVLSM, and takes off what their own logs put before a message:
//
//   Mar 03 18:39:18 node1 nv-fabricmanager[912]: Connected to 1 node.
//   [Mar 03 2025 18:39:20] [ERROR] [tid 930] detected NVSwitch fatal error 24007 on fid 0 ...
//   Mar 03 18:39:21 123456 [85BA8640] 0x02 -> osm_spst_rcv_process: Switch 0xb1 ...
void read_fabric_service_prefix(LogMessage& message);

}  // namespace topotriage
