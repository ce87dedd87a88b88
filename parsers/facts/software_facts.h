#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "parsers/facts/evidence.h"
#include "parsers/facts/log_event.h"
#include "parsers/facts/text.h"

// How the driver is installed.
namespace topotriage {

// One of NVIDIA's, or a kernel's headers.
struct Package {
  enum class Manager { dpkg, rpm };

  Manager manager = Manager::dpkg;
  std::string name;
  std::string version;
  bool is_configured = true;  // false if its set-up script failed or has yet to run
  Evidence evidence;
};

// A line of `dkms status` about NVIDIA's driver.
struct DkmsModule {
  std::string version;
  std::string kernel;       // empty if it is built for none
  std::string state;        // added, built or installed
  bool is_damaged = false;  // its files are missing, or are not the ones that were built
  Evidence evidence;
};

struct SoftwareFacts {
  std::vector<Seen<std::string>> distribution_names;  // from os-release
  std::vector<Package> packages;
  std::vector<DkmsModule> dkms_modules;
  std::vector<Seen<bool>> is_locked_down;       // by Secure Boot or otherwise
  std::vector<Seen<std::string>> module_rules;  // "alias", "install" or "blacklist", for the module nvidia
};

// Whether a file or a section of this name is the log of a past attempt to install or build a module.
constexpr bool is_install_log(std::string_view name) {
  return contains(name, "nvidia-installer.log") || contains(name, "make.log");
}

inline bool is_from_install_log(const LogEvent& event) {
  return is_install_log(base_name(event.first.evidence.source)) || is_install_log(event.section);
}

}  // namespace topotriage
