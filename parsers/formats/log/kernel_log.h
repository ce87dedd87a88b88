#pragma once

#include "parsers/formats/format.h"

namespace topotriage {

// Kernel messages from dmesg, the journal, syslog or /dev/kmsg, under any prefix or none:
//   [ 1451.785035] NVRM: Xid (PCI:0000:3b:00): 79, pid=812, name=train, GPU has fallen off the bus.
Format kernel_log_format();

}  // namespace topotriage
