#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analyzer/model/machine.h"
#include "analyzer/rules/core/log_findings.h"
#include "rulegen/ids.h"

// What the fabric's rules share.
namespace topotriage {

inline constexpr std::string_view fm_unit = "nvidia-fabricmanager";
inline constexpr std::string_view imex_unit = "nvidia-imex";

inline constexpr std::string_view fm_start_command = "sudo systemctl enable --now nvidia-fabricmanager";
inline constexpr std::string_view fm_restart_command = "sudo systemctl restart nvidia-fabricmanager";
inline constexpr std::string_view fm_stop_command = "sudo systemctl stop nvidia-fabricmanager";
inline constexpr std::string_view gpu_reset_command = "sudo nvidia-smi -r";

// Takes back what Fabric Manager's log shows if the machine has no use for it, and says whether that is so.
bool withdraw_if_unneeded(const Machine& machine, Verdicts& out);

// For a fault that would have stopped Fabric Manager's start, when the logs do not show it.
void pass_if_started(const Machine& machine, Verdicts& out);

bool is_fabric_manager_unneeded(const Machine& machine);
bool is_fabric_manager_down(const Machine& machine);

// Whether it failed to start, for a known reason or not, as opposed to running and then ending.
bool has_failed_start(const Machine& machine);

// Whether its process was killed or crashed.
bool was_killed(const Machine& machine);

// Whether GPUs or jobs are seen to wait for a fabric, which proves that the machine has one.
bool is_fabric_awaited(const Machine& machine);

// The commands that install the package for the loaded driver; none if its version is unknown.
std::vector<std::string> fm_install_commands(const Machine& machine, std::string_view driver_version);

}  // namespace topotriage
