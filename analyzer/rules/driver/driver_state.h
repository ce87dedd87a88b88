#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/rules/core/incidents.h"

// How far the driver has come, which decides what its old messages still mean.
namespace topotriage {

// On a host that passes all its GPUs to guests, or has none, nvidia-smi is meant to fail.
bool needs_driver(const Machine& machine);

// Whether the state of the machine, and not merely a log, shows NVIDIA's module in the kernel.
bool is_module_loaded(const Machine& machine);

// nvidia-smi lists only the GPUs that the driver has brought up.
bool have_come_up(const Machine& machine, const std::vector<Address>& gpus);

// An installer's or a build's log stays for years. A working driver outranks it, and this boot's kernel log
// outranks the kernel messages that it quotes.
bool is_outranked_install_line(const Machine& machine, const LogEvent& event);

bool has_install_completed_since(const Machine& machine, const LogEvent& event);

// "Not supported by this release" is chosen by the chip's ID registers. If the PCI ID is one that the release
// does support, the GPU gave wrong answers, and another driver will not help.
bool is_wrongly_called_unsupported(const Machine& machine, const LogEvent& event);

// Whether the event is the driver's own word on why it turned a GPU down, and can be believed.
bool is_believed_refusal(const Machine& machine, const LogEvent& event);

// "570", from the loaded module or else from what is installed.
std::optional<std::string> driver_branch(const Machine& machine);

}  // namespace topotriage
