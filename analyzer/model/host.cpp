#include "analyzer/model/host.h"

#include <algorithm>

#include "parsers/facts/text.h"

namespace topotriage {
namespace {

// The last claim of the first source by name, so that the order of files does not matter.
template <typename Value>
Fact<Value> pick_claim(const std::vector<Seen<Value>>& claims) {
  Fact<Value> picked;
  for (const Seen<Value>& claim : claims) {
    if (!picked || claim.evidence.source <= picked->evidence.source) {
      picked = claim;
    }
  }
  return picked;
}

std::optional<std::string> pick_value(const std::vector<Seen<std::string>>& claims) {
  const Fact<std::string> picked = pick_claim(claims);
  return picked ? std::optional(picked->value) : std::nullopt;
}

bool is_hypervisor_product(std::string_view product) {
  static constexpr std::string_view products[] = {
      "Standard PC",    "KVM",      "QEMU",      "VMware",    "Virtual Machine",
      "Google Compute", "HVM domU", "OpenStack", "VirtualBox"};
  return std::ranges::any_of(products, [&](std::string_view name) { return product.starts_with(name); });
}

}  // namespace

Fact<bool> Host::manifest_says(const std::string& key) const {
  if (!manifest || !manifest->values.contains(key)) {
    return std::nullopt;
  }
  const Seen<std::string>& answer = manifest->values.at(key);
  if (answer.value != "yes" && answer.value != "no") {
    return std::nullopt;
  }
  return Seen<bool>{answer.value == "yes", answer.evidence};
}

const CollectedItem* Host::collected(std::string_view path) const {
  if (!manifest) {
    return nullptr;
  }
  const auto item = std::ranges::find(manifest->items, path, &CollectedItem::path);
  return item == manifest->items.end() ? nullptr : &*item;
}

Host build_host(const Facts& facts) {
  const HostFacts& claims = facts.host;
  Host host;
  for (const auto* names : {&claims.names, &claims.prefixed_names, &claims.logged_names}) {
    host.name = host.name ? host.name : pick_value(*names);
  }
  host.product = pick_value(claims.products);
  host.bios_version = pick_value(claims.bios_versions);
  host.kernel_release = pick_value(claims.kernel_releases);
  host.kernel_command_line = pick_claim(claims.kernel_command_lines);
  host.driver_version = pick_claim(claims.loaded_driver_versions);
  host.modules = pick_claim(claims.module_lists);
  if (!claims.is_guest.empty()) {
    host.is_guest = std::ranges::any_of(claims.is_guest, &Seen<bool>::value);
  } else if (host.product && is_hypervisor_product(*host.product)) {
    host.is_guest = true;
  }
  if (!claims.manifests.empty()) {
    host.manifest = *std::ranges::min_element(claims.manifests, {}, &Manifest::source);
  }
  return host;
}

}  // namespace topotriage
