#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "parsers/facts/facts.h"

namespace topotriage {

// The machine as a whole.
struct Host {
  std::optional<std::string> name;
  std::optional<std::string> product;
  std::optional<std::string> bios_version;
  std::optional<std::string> kernel_release;
  Fact<std::string> kernel_command_line;
  Fact<std::string> driver_version;  // the loaded one: from /proc, else nvidia-smi, else the kernel log
  Fact<std::vector<std::string>> modules;
  std::optional<bool> is_guest;
  std::optional<Manifest> manifest;

  // Docker names a container by twelve hex digits, and Kubernetes a deployment's pod by two hashes.
  bool has_container_name() const;

  // A yes-or-no value of the collector's manifest, such as "fm_installed".
  Fact<bool> manifest_says(const std::string& key) const;

  // What the collector says of the file at this path in the bundle.
  const CollectedItem* collected(std::string_view path) const;
};

Host build_host(const Facts& facts);

}  // namespace topotriage
