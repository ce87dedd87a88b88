// Fabric Manager's settings, and the files that they name.
#include <array>

#include "analyzer/model/machine.h"
#include "analyzer/rules/core/verdicts.h"
#include "analyzer/rules/fabric/service_findings.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

struct SettingRange {
  std::string_view key;
  int lowest = 0;
  int highest = 0;
};

constexpr auto fm_setting_ranges = std::to_array<SettingRange>({
    {"FABRIC_MODE", 0, 2},
    {"FABRIC_MODE_RESTART", 0, 1},
    {"FM_STAY_RESIDENT_ON_FAILURES", 0, 1},
    {"FM_CMD_PORT_NUMBER", 0, 65535},
    {"STARTING_TCP_PORT", 0, 65535},
});

bool report_bad_fm_settings(const FabricManager& manager, Verdicts& out) {
  bool is_any_bad = false;
  for (const SettingRange& range : fm_setting_ranges) {
    const auto setting = manager.settings.find(std::string(range.key));
    if (setting == manager.settings.end() || setting->second.value.empty()) {
      continue;
    }
    const std::optional<int> value = parse_integer(setting->second.value);
    if (!value || *value < range.lowest || *value > range.highest) {
      // The file is read only at a start, so a running service is not harmed yet.
      const bool is_running = manager.is_active && manager.is_active->value;
      out.fail({.severity = is_running ? Severity::warning : Severity::error,
                .message = fmt::format("Fabric Manager's setting {} must be a number from {} to {}.",
                                       range.key, range.lowest, range.highest),
                .evidence = {setting->second.evidence}});
      is_any_bad = true;
    }
  }
  return is_any_bad;
}

}  // namespace

void check_fm_config(const Machine& machine, Verdicts& out) {
  static const std::vector<Situation> situations = {
      {{"fm-config-item-invalid"},
       "Fabric Manager rejects its setting {}.",
       "Set it in fabricmanager.cfg. A setting that is left out is rejected too, if its default path does "
       "not exist.",
       {fm_restart_command}},
      {{"fm-topology-file-missing"},
       "Fabric Manager cannot open its topology file.",
       "Point TOPOLOGY_FILE_PATH in fabricmanager.cfg at the folder that holds the topology files. The "
       "package "
       "puts them in /usr/share/nvidia/nvswitch.",
       {fm_restart_command}},
      {{"fm-socket-denied"},
       "A container runtime without root may not enter Fabric Manager's run directory.",
       "Check the directory's mode: the runtime's user must be able to search it.",
       {"ls -ld /run/nvidia-fabricmanager"},
       Severity::warning},
  };
  if (is_fabric_manager_unneeded(machine)) {
    return;
  }
  const bool is_logged = report_situations(machine, situations, out);
  if (!report_bad_fm_settings(machine.services.fabric_manager, out) && !is_logged) {
    pass_if_started(machine, out);
  }
}

}  // namespace topotriage
