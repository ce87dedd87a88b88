#include "analyzer/rules/core/advice.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include <fmt/ranges.h>

#include "analyzer/model/platform/logged_devices.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

constexpr std::string_view reset_of_all = "sudo nvidia-smi --gpu-reset";
constexpr std::string_view reset_warning = "# This resets all GPUs of the host, so stop every GPU job first.";

bool has_nvlink_from_before_ampere(const Machine& machine, const std::string& id) {
  const std::optional<Address> address = parse_address(id);
  const Gpu* gpu =
      address ? machine.gpus.at_address(*address) : machine.gpus.at_index(parse_integer(id).value_or(-1));
  if (machine.platform.mount == GpuMount::mesh && !machine.platform.has_one_gpu) {
    return true;
  }
  if (gpu == nullptr) {
    return false;
  }
  constexpr std::array<std::string_view, 6> old_models = {"P100",   "V100",      "SXM3",
                                                          "RTX 20", "TITAN RTX", "Quadro RTX"};
  const PciDevice* device = address ? machine.pci.find(*address) : nullptr;
  const std::string name = gpu->name.value_or(device == nullptr ? "" : device->model);
  const bool is_linked = machine.platform.is_switched ||
                         (machine.matrix && machine.matrix->max_nvlinks > 0) || gpu->active_nvlinks() > 0;
  return is_linked &&
         std::ranges::any_of(old_models, [&](std::string_view model) { return contains(name, model); });
}

// Why nvidia-smi would refuse to reset one GPU by itself; empty if it would not.
std::string_view obstacle_to_single_reset(const Machine& machine, const std::string& id) {
  if (has_nvlink_from_before_ampere(machine, id)) {
    return "# A GPU from before Ampere can be reset only together with its NVLink peers.";
  }
  const Fact<bool>& is_active = machine.services.fabric_manager.is_active;
  if (machine.platform.needs_fabric_manager == true && is_active && !is_active->value) {
    return "# While Fabric Manager is not running, a GPU can be reset only together with its NVLink peers.";
  }
  return {};
}

void add_reset_command(const Machine& machine, Finding& finding) {
  std::vector<std::string> ids;
  for (const Address device : finding.devices) {
    const DeviceRole role = role_of_device(machine, device);
    if (role == DeviceRole::gpu || role == DeviceRole::unknown) {
      ids.push_back(to_string(device));
    }
  }
  finding.commands = gpu_reset_commands(machine, ids);
}

void warn_of_whole_reset(std::vector<std::string>& commands) {
  const auto reset = std::ranges::find_if(commands, [](const std::string& command) {
    return command.ends_with("nvidia-smi --gpu-reset") || command.ends_with("nvidia-smi -r");
  });
  if (reset != commands.end() && std::ranges::count(commands, reset_warning) == 0) {
    commands.emplace(reset, reset_warning);
  }
}

void leave_hardware_to_host(Finding& finding) {
  constexpr std::string_view escalation = "send this report to whoever runs its host";
  const bool blames_parts = finding.blames != Blames::software && finding.blames != Blames::application;
  if (blames_parts && finding.action == Action::power_cycle) {
    finding.fix = fmt::format(
        "This is a virtual machine: stop it and start it again, which resets its devices or moves it to "
        "another "
        "host. If the fault stays or returns, {}.",
        escalation);
  } else if (blames_parts && finding.action > Action::power_cycle) {
    finding.fix = fmt::format(
        "This is a virtual machine, so the hardware is out of its reach. Move the work elsewhere, and {}, "
        "who can "
        "have the part {}.",
        escalation, finding.action == Action::replace ? "replaced" : "checked");
  } else if (const size_t step = to_lower(finding.fix).find("reseat"); step != std::string::npos) {
    const size_t sentence = finding.fix.rfind(". ", step);
    finding.fix.resize(sentence == std::string::npos ? 0 : sentence + 2);
    finding.fix += fmt::format("This is a virtual machine: if the fault stays or returns, {}.", escalation);
  }
}

}  // namespace

std::vector<std::string> gpu_reset_commands(const Machine& machine, const std::vector<std::string>& ids) {
  std::string_view reason = obstacle_to_single_reset(machine, ids.empty() ? "" : ids.front());
  if (reason.empty() && !ids.empty()) {
    return {fmt::format("{} -i {}", reset_of_all, fmt::join(ids, ","))};
  }
  if (reason.empty()) {
    reason = "# The input does not show which GPU it is. If you know, add -i and its index.";
  }
  return {std::string(reason), std::string(reset_warning), std::string(reset_of_all)};
}

void fit_advice_to_machine(const Machine& machine, Finding& finding) {
  if (finding.action == Action::reset_gpu && finding.commands.empty() && !finding.is_history) {
    add_reset_command(machine, finding);
  }
  warn_of_whole_reset(finding.commands);
  if (machine.host.is_guest == true) {
    leave_hardware_to_host(finding);
  }
}

}  // namespace topotriage
