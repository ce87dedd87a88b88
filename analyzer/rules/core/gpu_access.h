#pragma once

#include "analyzer/model/machine.h"
#include "analyzer/rules/core/verdicts.h"

// Whether programs reach the GPUs: what the checks of the driver and of containers share.
namespace topotriage {

// Null if nvidia-smi did not fail in that way.
const NvmlError* find_nvml_error(const Machine& machine, NvmlFailure failure);

bool has_smi_answered(const Machine& machine);

// Whether a bundle or a bug report shows the host itself, and not what a user saw somewhere on it.
bool is_capture_of_host(const Machine& machine);

// Whether it is how NVML fails in a container: "Unknown Error" or "Insufficient Permissions", outside a
// capture of the host.
bool may_be_of_container(const Machine& machine, const NvmlError& error);

// A system log holds the failures of every program that anyone has started since the boot. Where nvidia-smi
// works, they say little of the host, so the findings of entries that come from there get this severity.
void soften_failures_in_system_log(const Machine& machine, Severity severity, Verdicts& out);

}  // namespace topotriage
