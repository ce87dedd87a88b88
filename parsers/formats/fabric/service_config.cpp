// fabricmanager.cfg and IMEX's config.cfg.
//
// Only the keys below are kept. Each belongs to one service, so it tells whose file this is, and none holds a
// secret.
#include <algorithm>
#include <array>

#include "parsers/facts/text.h"
#include "parsers/formats/format.h"

namespace topotriage {
namespace {

constexpr std::string_view service_config_sample = R"(
# The port of the command interface
FM_CMD_PORT_NUMBER=6666
)";

struct ConfigKey {
  std::string_view name;
  Service service;
};

constexpr auto config_keys = std::to_array<ConfigKey>({
    {"FABRIC_MODE", Service::fabric_manager},
    {"FABRIC_MODE_RESTART", Service::fabric_manager},
    {"FM_STAY_RESIDENT_ON_FAILURES", Service::fabric_manager},
    {"FM_CMD_PORT_NUMBER", Service::fabric_manager},
    {"FM_CMD_UNIX_SOCKET_PATH", Service::fabric_manager},
    {"STARTING_TCP_PORT", Service::fabric_manager},
    {"TOPOLOGY_FILE_PATH", Service::fabric_manager},
    {"IMEX_NODE_CONFIG_FILE", Service::imex},
    {"IMEX_CMD_ENABLED", Service::imex},
    {"IMEX_CMD_PORT", Service::imex},
});

class ServiceConfigParser : public TextParser {
 public:
  explicit ServiceConfigParser(TextContext& context) : context_(context) {}

  bool read(const Line& line) override {
    const std::string_view name = trim(before(line.text, "="));
    const auto* key = std::ranges::find(config_keys, name, &ConfigKey::name);
    if (key == config_keys.end() || !contains(line.text, "=")) {
      return false;
    }
    std::vector<ServiceSetting>& settings = context_.facts.services.settings;
    if (context_.facts.has_room_for_record(settings.size(), context_.source)) {
      const std::string_view value = trim(before(after(TextContext::excerpt(line), "="), "#"));
      settings.push_back({key->service, std::string(name), {std::string(value), context_.evidence(line)}});
    }
    return true;
  }

 private:
  TextContext& context_;
};

}  // namespace

Format service_config_format() {
  std::vector<std::string_view> cues;
  cues.reserve(config_keys.size());
  for (const ConfigKey& key : config_keys) {
    cues.push_back(key.name);
  }
  return {.name = "fabric service config",
          .sample = service_config_sample,
          .by_text = make_text_parser<ServiceConfigParser>,
          .opening = {.cues = cues, .is_in_logs = true}};
}

}  // namespace topotriage
