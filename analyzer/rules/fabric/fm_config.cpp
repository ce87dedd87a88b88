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
      out.fail(Subject::service(fm_unit))
          .rate(is_running ? Severity::warning : Severity::error)
          .say("Fabric Manager's setting {} must be a number from {} to {}.", range.key, range.lowest,
               range.highest)
          .cite(setting->second.evidence);
      is_any_bad = true;
    }
  }
  return is_any_bad;
}

}  // namespace

void check_fm_config(const Machine& machine, Verdicts& out) {
  if (withdraw_if_unneeded(machine, out)) {
    return;
  }
  const bool is_logged = standing_log_finding(out) != nullptr;
  if (!report_bad_fm_settings(machine.services.fabric_manager, out) && !is_logged) {
    pass_if_started(machine, out);
  }
}

}  // namespace topotriage
