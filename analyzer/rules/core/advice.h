#pragma once

#include <string>
#include <vector>

#include "analyzer/model/machine.h"
#include "analyzer/rules/core/finding.h"

// Advice that would fail or do harm on the machine at hand.
namespace topotriage {

// Every finding goes through this, so a check or an entry may write its fix as for bare metal. One whose
// action is a reset, and that has no command, gets one. A reset of all GPUs is said to be that. A guest is
// never asked to lay hands on its hardware.
void fit_advice_to_machine(const Machine& machine, Finding& finding);

// Resets these GPUs, given by address or index; or all, with a warning, where nvidia-smi refuses to take them
// singly or none is given.
std::vector<std::string> gpu_reset_commands(const Machine& machine, const std::vector<std::string>& ids);

}  // namespace topotriage
