#pragma once

#include "analyzer/model/machine.h"
#include "analyzer/rules/core/finding.h"

namespace topotriage {

// What stops the machine always lies in an earlier boot than a capture, and a reboot mends no part. So a good
// boot since does not make such a finding history for a month. Says whether it was taken back from there.
bool recall_from_history(const Machine& machine, Finding& finding);

}  // namespace topotriage
