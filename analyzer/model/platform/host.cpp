#include "analyzer/model/platform/host.h"

#include <algorithm>

#include "parsers/facts/text.h"
#include "parsers/rulebook/pattern.h"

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

Fact<std::string> pick_direct_or_logged(const HostFacts& host,
                                        std::vector<Seen<std::string>> HostClaims::* claims) {
  return pick_claim((host.*claims).empty() ? host.logged.*claims : host.*claims);
}

std::optional<std::string> without_evidence(const Fact<std::string>& fact) {
  return fact ? std::optional(fact->value) : std::nullopt;
}

bool is_hypervisor_product(std::string_view product) {
  static constexpr std::string_view products[] = {
      "Standard PC",    "KVM",      "QEMU",      "VMware",    "Virtual Machine",
      "Google Compute", "HVM domU", "OpenStack", "VirtualBox"};
  return std::ranges::any_of(products, [&](std::string_view name) { return product.starts_with(name); });
}

}  // namespace

bool Host::has_container_name() const {
  static const Pattern generated(
      R"(^[0-9a-f]{12}$|-[b-df-hj-np-tv-xz24-9]{8,10}-[b-df-hj-np-tv-xz24-9]{5}$)");
  return name && generated.matches(*name);
}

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
  const bool has_only_prefix = claims.names.empty() && !claims.prefixed_names.empty();
  host.name = without_evidence(has_only_prefix ? pick_claim(claims.prefixed_names)
                                               : pick_direct_or_logged(claims, &HostClaims::names));
  host.product = without_evidence(pick_direct_or_logged(claims, &HostClaims::products));
  host.bios_version = without_evidence(pick_direct_or_logged(claims, &HostClaims::bios_versions));
  host.kernel_release = without_evidence(pick_direct_or_logged(claims, &HostClaims::kernel_releases));
  host.kernel_command_line = pick_direct_or_logged(claims, &HostClaims::kernel_command_lines);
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
