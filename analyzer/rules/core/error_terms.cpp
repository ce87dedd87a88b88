#include "analyzer/rules/core/error_terms.h"

#include <map>

namespace topotriage {

std::string_view meaning_of_class(ErrorClass error_class) {
  static const std::map<ErrorClass, std::string_view> meanings = {
      {ErrorClass::application, "A program made an illegal request."},
      {ErrorClass::driver, "The driver, or one of the engines that it runs, reported an error."},
      {ErrorClass::firmware, "Firmware on the device reported an error."},
      {ErrorClass::memory, "A memory or buffer on the device reported an error."},
      {ErrorClass::nvlink, "A link, or the logic that routes its traffic, reported an error."},
      {ErrorClass::bus, "The PCIe path to the device reported an error."},
      {ErrorClass::thermal_power, "The device reported a heat or power event."},
      {ErrorClass::follow_on, "This follows from another error."},
      {ErrorClass::informational, "This is a notice, not a fault."},
      {ErrorClass::unused, "Current drivers do not use this number."},
  };
  return meanings.at(error_class);
}

std::string_view to_string(ErrorClass error_class) {
  static const std::map<ErrorClass, std::string_view> names = {
      {ErrorClass::application, "application"},
      {ErrorClass::driver, "driver"},
      {ErrorClass::firmware, "firmware"},
      {ErrorClass::memory, "memory"},
      {ErrorClass::nvlink, "nvlink"},
      {ErrorClass::bus, "bus"},
      {ErrorClass::thermal_power, "thermal-power"},
      {ErrorClass::follow_on, "follow-on"},
      {ErrorClass::informational, "informational"},
      {ErrorClass::unused, "unused"},
  };
  return names.at(error_class);
}

std::string_view to_string(Fatality fatality) {
  static const std::map<Fatality, std::string_view> names = {
      {Fatality::unknown, "unknown"},
      {Fatality::non_fatal, "non-fatal"},
      {Fatality::potentially_fatal, "potentially fatal"},
      {Fatality::always_fatal, "always fatal"},
  };
  return names.at(fatality);
}

std::string_view to_string(ErrorAction action) {
  static const std::map<ErrorAction, std::string_view> instructions = {
      {ErrorAction::unstated, "NVIDIA states no action."},
      {ErrorAction::ignore, "Nothing needs doing at once."},
      {ErrorAction::restart_app, "Restart the program."},
      {ErrorAction::restart_vm, "Restart the guest, or on bare metal reset the GPUs involved."},
      {ErrorAction::reset_gpu, "Reset the GPU."},
      {ErrorAction::reset_fabric, "Reset all GPUs and NVSwitches."},
      {ErrorAction::reboot, "Reboot the host."},
      {ErrorAction::update_software, "Update the driver and the firmware."},
      {ErrorAction::check_cables, "Check the power cables and the seating of the card."},
      {ErrorAction::check_cooling, "Check the fans and the airflow."},
      {ErrorAction::check_uvm, "Reset the GPU if unified memory is in use; otherwise do nothing."},
      {ErrorAction::contact_support, "Contact the system's vendor."},
      {ErrorAction::procedure, "It depends on the line and on the errors around it."},
      {ErrorAction::as_printed, "Do what the line asks for."},
  };
  return instructions.at(action);
}

Action first_step_of(ErrorAction action) {
  static const std::map<ErrorAction, Action> steps = {
      {ErrorAction::ignore, Action::none},
      {ErrorAction::restart_app, Action::restart_job},
      {ErrorAction::restart_vm, Action::reboot},
      {ErrorAction::reset_gpu, Action::reset_gpu},
      {ErrorAction::reset_fabric, Action::reset_gpu},
      {ErrorAction::reboot, Action::reboot},
      {ErrorAction::update_software, Action::reconfigure},
      {ErrorAction::check_cables, Action::inspect_hardware},
      {ErrorAction::check_cooling, Action::inspect_hardware},
      {ErrorAction::check_uvm, Action::reset_gpu},
  };
  const auto found = steps.find(action);
  return found == steps.end() ? Action::collect_more : found->second;
}

Blames blames_of(ErrorClass error_class) {
  switch (error_class) {
    case ErrorClass::application:
      return Blames::application;
    case ErrorClass::driver:
      return Blames::software;
    case ErrorClass::follow_on:
    case ErrorClass::informational:
    case ErrorClass::unused:
      return Blames::unknown;
    default:
      return Blames::hardware;
  }
}

}  // namespace topotriage
