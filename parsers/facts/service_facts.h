#pragma once

#include <map>
#include <string>
#include <vector>

#include "parsers/facts/evidence.h"
#include "parsers/facts/log_event.h"

namespace topotriage {

enum class Service { fabric_manager, nvlsm, imex };

// What systemctl says of one unit. Its words are systemd's, and empty where the input lacks them.
struct UnitStatus {
  Service service = Service::fabric_manager;
  std::string load_state;    // loaded, not-found, masked
  std::string active_state;  // active, inactive, failed, activating
  std::string detail;        // running, dead, auto-restart; for a failed unit exit-code, signal, timeout
  bool is_disabled = false;  // it does not start at boot
  Moment since;
  Evidence evidence;
};

// The version of the installed program, from --version or a package list.
struct ServiceVersion {
  Service service = Service::fabric_manager;
  Seen<std::string> version;
};

// One KEY=value line of fabricmanager.cfg or IMEX's config.cfg.
struct ServiceSetting {
  Service service = Service::fabric_manager;
  std::string key;
  Seen<std::string> value;
};

// nodes_config.cfg.
struct ImexNodeFile {
  std::vector<Seen<std::string>> lines;  // trimmed; comments and blank lines too
  Evidence evidence;
};

// nvidia-imex-ctl -N.
struct ImexDomain {
  struct Node {
    std::string address;
    std::string state;  // READY, UNAVAILABLE
    Evidence evidence;
  };
  struct Connection {
    int from = 0;
    int to = 0;
    Seen<std::string> state;  // C, N, D, !V!, ...
  };

  std::map<int, Node> nodes;
  std::vector<Connection> connections;
  Fact<std::string> state;  // UP, DEGRADED, DOWN
  Evidence evidence;
};

// The listening sockets in /proc/net/tcp, tcp6 or unix.
struct SocketTable {
  std::string source;
  bool is_unix = false;
  std::map<std::string, Evidence> listeners;  // by decimal port, or by path
};

// What is known of Fabric Manager, NVLSM and IMEX, besides the events in their logs.
struct ServiceFacts {
  std::vector<UnitStatus> units;
  std::vector<ServiceVersion> versions;
  std::vector<ServiceSetting> settings;
  std::vector<SocketTable> socket_tables;
  std::vector<ImexNodeFile> imex_node_files;
  std::vector<ImexDomain> imex_domains;
  std::vector<Evidence> imex_channels;
};

}  // namespace topotriage
