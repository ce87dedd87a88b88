#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/model/logs/timeline.h"
#include "analyzer/model/platform/host.h"
#include "parsers/facts/software_facts.h"

namespace topotriage {

// By its package manager and boot loader, so Rocky, Fedora and Amazon Linux are `red_hat`.
enum class Distribution { unknown, ubuntu, debian, red_hat, suse };

// The host's distribution, and how the driver is installed on it.
struct Software {
  Distribution distribution = Distribution::unknown;
  std::vector<Package> packages;
  std::vector<DkmsModule> dkms_modules;
  Fact<bool> is_locked_down;
  Fact<std::string> module_ban;        // a line that keeps the module nvidia from loading
  Fact<std::string> module_blacklist;  // a line that only keeps it from loading by itself

  // The first whose name starts so; null if there is none.
  const Package* package_starting(std::string_view name) const;
};

Software build_software(const SoftwareFacts& facts, const Host& host, const Timeline& timeline);

}  // namespace topotriage
