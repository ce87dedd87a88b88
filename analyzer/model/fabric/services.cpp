#include "analyzer/model/fabric/services.h"

#include <algorithm>

#include "parsers/facts/origin.h"
#include "parsers/facts/text.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

// Of several records in one file the last is the newest. Between files the choice only has to be stable.
template <typename Record>
std::optional<Record> last_service_record(const std::vector<Record>& records) {
  const auto last = std::ranges::max_element(records, {}, &Record::evidence);
  return last == records.end() ? std::nullopt : std::optional(*last);
}

std::optional<UnitStatus> last_unit_status(const ServiceFacts& facts, Service service) {
  std::vector<UnitStatus> units = facts.units;
  std::erase_if(units, [&](const UnitStatus& unit) { return unit.service != service; });
  std::ranges::sort(units, {}, &UnitStatus::evidence);
  std::optional<UnitStatus> last;
  for (const UnitStatus& unit : units) {
    const bool is_same_file = last && last->evidence.source == unit.evidence.source;
    // Where two files disagree and nothing orders them, the bad news stands.
    const bool wins_tie = !last || is_same_file || last->active_state == "active";
    const double seconds = last ? wall_seconds_between(last->since, unit.since).value_or(0) : 0;
    if (seconds > 0 || (seconds == 0 && wins_tie)) {
      last = unit;
    }
  }
  return last;
}

Fact<std::string> installed_service_version(const ServiceFacts& facts, Service service) {
  std::vector<Seen<std::string>> versions;
  for (const ServiceVersion& version : facts.versions) {
    if (version.service == service) {
      versions.push_back(version.version);
    }
  }
  return last_service_record(versions);
}

Fact<std::string> logged_service_version(const ServiceHistory& history, ServiceHistory::Kinds kinds) {
  const LogEvent* event = history.latest(kinds);
  if (event == nullptr || !event->details.contains("version")) {
    return std::nullopt;
  }
  return Seen<std::string>{event->details.at("version"), event->last.evidence};
}

ServiceSettings settings_of_service(const ServiceFacts& facts, Service service) {
  ServiceSettings settings;
  for (const ServiceSetting& setting : facts.settings) {
    const auto known = settings.find(setting.key);
    if (setting.service == service &&
        (known == settings.end() || known->second.evidence < setting.value.evidence)) {
      settings[setting.key] = setting.value;
    }
  }
  return settings;
}

Fact<bool> unit_is_active(const std::optional<UnitStatus>& unit) {
  if (!unit) {
    return std::nullopt;
  }
  if (unit->active_state == "active" && unit->detail != "exited") {
    return Seen<bool>{true, unit->evidence};
  }
  const bool is_down = unit->active_state == "inactive" || unit->active_state == "failed" ||
                       unit->detail == "auto-restart" || unit->load_state == "masked";
  // With no unit the service may still run in a container.
  if (is_down && unit->load_state != "not-found") {
    return Seen<bool>{false, unit->evidence};
  }
  return std::nullopt;
}

// A running process settles it, since a container's has no unit.
Fact<bool> observed_activity(const Fact<bool>& process, const std::optional<UnitStatus>& unit) {
  const Fact<bool> by_unit = unit_is_active(unit);
  return by_unit && !(process && process->value) ? by_unit : process;
}

Fact<bool> service_is_installed(const Fact<bool>& by_manifest, const Fact<bool>& is_active,
                                const Fact<std::string>& version, const std::optional<UnitStatus>& unit) {
  if (is_active && is_active->value) {
    return is_active;
  }
  if (version) {
    return Seen<bool>{true, version->evidence};
  }
  if (unit && unit->load_state == "loaded") {
    return Seen<bool>{true, unit->evidence};
  }
  if (by_manifest) {
    return by_manifest;
  }
  if (unit && unit->load_state == "not-found") {
    return Seen<bool>{false, unit->evidence};
  }
  return std::nullopt;
}

std::string fabric_manager_endpoint(const ServiceSettings& settings) {
  for (const char* key : {"FM_CMD_UNIX_SOCKET_PATH", "FM_CMD_PORT_NUMBER"}) {
    if (const auto setting = settings.find(key);
        setting != settings.end() && !setting->second.value.empty()) {
      return setting->second.value;
    }
  }
  return "6666";
}

Fact<bool> is_endpoint_listening(const ServiceFacts& facts, const std::string& endpoint) {
  const bool is_path = !parse_integer(endpoint);
  Fact<bool> is_listening;
  for (const SocketTable& table : facts.socket_tables) {
    if (table.is_unix != is_path) {
      continue;
    }
    const auto listener = table.listeners.find(endpoint);
    if (listener == table.listeners.end()) {
      is_listening = is_listening.value_or(Seen<bool>{false});
    } else if (!is_listening || !is_listening->value || listener->second < is_listening->evidence) {
      is_listening = {true, listener->second};
    }
  }
  return is_listening;
}

// Fabric Manager's own file never shows its end, so only systemd's lines can say that it is up.
void follow_fabric_manager_log(FabricManager& manager, const ServiceHistory& history) {
  const LogEvent* last =
      history.latest({event::fm_starting, event::fm_configured, event::fm_started, event::fm_stopped,
                      event::fm_killed, event::fm_exited, event::fm_start_timeout, event::fm_restart_loop});
  if (last == nullptr || last->kind == event::fm_starting) {
    return;
  }
  const bool is_up = last->kind == event::fm_started || last->kind == event::fm_configured;
  if (manager.is_active) {
    // A status that was taken before the log's last line is out of date.
    const bool is_outdated = manager.unit && manager.is_active->evidence == manager.unit->evidence &&
                             wall_seconds_between(manager.unit->since, last->last.when) >= 1;
    if (!is_outdated || manager.is_active->value == is_up) {
      return;
    }
  } else if (last->kind == event::fm_configured) {
    return;
  }
  manager.is_active = {is_up, last->last.evidence};
  manager.is_state_from_log = true;
}

void decide_fabric_manager_activity(FabricManager& manager, const ServiceFacts& facts, const Host& host,
                                    const ServiceHistory& history) {
  const Fact<bool> process = host.manifest_says("fm_process");
  const Fact<bool> listening = is_endpoint_listening(facts, manager.endpoint);
  if (listening) {
    manager.is_listening = listening->value;
  }
  manager.is_active = observed_activity(process, manager.unit);
  if (!process) {
    follow_fabric_manager_log(manager, history);
  }
  // Any program may hold the port, so it counts only where nothing better is known.
  if (!manager.is_active && listening && listening->value) {
    manager.is_active = listening;
  }
}

void assess_fabric_manager(FabricManager& manager, const ServiceFacts& facts, const Host& host,
                           const ServiceHistory& history) {
  manager.settings = settings_of_service(facts, Service::fabric_manager);
  manager.endpoint = fabric_manager_endpoint(manager.settings);
  decide_fabric_manager_activity(manager, facts, host, history);

  manager.installed_version = installed_service_version(facts, Service::fabric_manager);
  manager.version = manager.installed_version
                        ? manager.installed_version
                        : logged_service_version(history, {event::fm_launched, event::fm_version_mismatch});
  manager.is_installed = service_is_installed(host.manifest_says("fm_installed"), manager.is_active,
                                              manager.installed_version, manager.unit);
  if (manager.is_installed) {
    return;
  }
  const LogEvent* sign =
      history.latest({event::fm_program_missing, event::fm_starting, event::fm_launched, event::fm_configured,
                      event::fm_exited, event::fm_version_mismatch, event::fm_nothing_to_do});
  if (sign != nullptr) {
    manager.is_installed = {sign->kind != event::fm_program_missing, sign->last.evidence};
  }
}

Fact<bool> has_imex_channel(const ServiceFacts& facts, const Host& host) {
  if (!facts.imex_channels.empty()) {
    return Seen<bool>{true, std::ranges::min(facts.imex_channels)};
  }
  const CollectedItem* folder = host.collected("dev/nvidia-caps-imex-channels");
  if (folder != nullptr && (folder->outcome == "absent" || folder->outcome == "ok")) {
    return Seen<bool>{false, folder->evidence};
  }
  return std::nullopt;
}

Imex assess_imex(const ServiceFacts& facts, const Host& host, const ServiceHistory& history) {
  Imex imex;
  imex.unit = last_unit_status(facts, Service::imex);
  imex.settings = settings_of_service(facts, Service::imex);
  imex.is_active = observed_activity(host.manifest_says("imex_process"), imex.unit);
  imex.version = installed_service_version(facts, Service::imex);
  imex.is_installed =
      service_is_installed(host.manifest_says("imex_installed"), imex.is_active, imex.version, imex.unit);
  if (!imex.version) {
    imex.version = logged_service_version(history, {event::imex_launched});
  }
  imex.domain = last_service_record(facts.imex_domains);
  imex.has_channel = has_imex_channel(facts, host);
  imex.node_file = last_service_record(facts.imex_node_files);
  if (imex.node_file) {
    for (const Seen<std::string>& line : imex.node_file->lines) {
      if (const std::string_view node = trim(before(line.value, "#")); !node.empty()) {
        imex.nodes.emplace_back(node);
      }
    }
  }
  return imex;
}

}  // namespace

Services assess_services(const Facts& facts, const Host& host, const Timeline& timeline,
                         const Platform& platform) {
  Services services;
  services.fabric_manager.unit = last_unit_status(facts.services, Service::fabric_manager);
  services.history = build_service_history(timeline, platform, services.fabric_manager.unit);
  assess_fabric_manager(services.fabric_manager, facts.services, host, services.history);
  services.imex = assess_imex(facts.services, host, services.history);

  Nvlsm& nvlsm = services.nvlsm;
  nvlsm.is_active = host.manifest_says("nvlsm_process");
  nvlsm.version = installed_service_version(facts.services, Service::nvlsm);
  nvlsm.is_installed = service_is_installed(host.manifest_says("nvlsm_installed"), nvlsm.is_active,
                                            nvlsm.version, std::nullopt);
  return services;
}

}  // namespace topotriage
