#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/model/fabric/service_history.h"
#include "analyzer/model/platform/host.h"
#include "parsers/facts/facts.h"

namespace topotriage {

using ServiceSettings = std::map<std::string, Seen<std::string>>;

struct FabricManager {
  Fact<bool> is_installed;
  Fact<bool> is_active;
  Fact<std::string> version;  // the installed one, else the last that its log shows

  bool is_state_from_log = false;  // `is_active` is the log's last word, not a look at the machine
  Fact<std::string> installed_version;
  std::optional<UnitStatus> unit;
  ServiceSettings settings;

  std::string endpoint;  // its command port, or the socket path that replaces it
  std::optional<bool> is_listening;
};

struct Nvlsm {
  Fact<bool> is_installed;
  Fact<bool> is_active;
  Fact<std::string> version;
};

struct Imex {
  Fact<bool> is_installed;
  Fact<bool> is_active;
  Fact<std::string> version;
  std::optional<UnitStatus> unit;
  ServiceSettings settings;

  std::optional<ImexNodeFile> node_file;
  std::vector<std::string> nodes;  // in the file's order, which gives each node its id
  std::optional<ImexDomain> domain;
  Fact<bool> has_channel;
};

// The state of the fabric's services when the input was taken.
struct Services {
  FabricManager fabric_manager;
  Nvlsm nvlsm;
  Imex imex;
  ServiceHistory history;
};

Services assess_services(const Facts& facts, const Host& host, const Timeline& timeline,
                         const Platform& platform);

}  // namespace topotriage
