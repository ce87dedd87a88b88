#include "analyzer/model/platform/software.h"

#include <algorithm>

#include "parsers/facts/text.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

Distribution distribution_of_name(std::string_view name) {
  if (name == "ubuntu" || name == "debian") {
    return name == "ubuntu" ? Distribution::ubuntu : Distribution::debian;
  }
  return contains(name, "suse") || name == "sles" ? Distribution::suse : Distribution::red_hat;
}

Distribution distribution_of_kernel(std::string_view release) {
  static const Pattern red_hat(R"(\.(?:el|fc|amzn)\d)");
  static const Pattern suse(R"(-(?:default|64kb)$|-\d{6}\.[\d.]+-azure$)");
  static const Pattern ubuntu(
      R"(-(?:generic|aws|azure|gcp|gke|oracle|nvidia|oem|kvm|lowlatency|ibm)(?:-\w+)?$)");
  static const Pattern debian(R"(-(?:amd64|arm64|pve)$)");
  if (red_hat.matches(release)) {
    return Distribution::red_hat;
  }
  if (suse.matches(release)) {
    return Distribution::suse;
  }
  if (ubuntu.matches(release)) {
    return Distribution::ubuntu;
  }
  return debian.matches(release) ? Distribution::debian : Distribution::unknown;
}

Distribution distribution_of_packages(const std::vector<Package>& packages) {
  if (packages.empty()) {
    return Distribution::unknown;
  }
  const auto any_has = [&](std::string Package::* field, std::string_view part) {
    return std::ranges::any_of(packages,
                               [&](const Package& package) { return contains(package.*field, part); });
  };
  if (packages.front().manager == Package::Manager::rpm) {
    const bool is_suse = any_has(&Package::name, "-G0") || any_has(&Package::name, "-default");
    return is_suse ? Distribution::suse : Distribution::red_hat;
  }
  // NVIDIA's own repository for Ubuntu does not say so in its versions, but puts the branch in the name.
  return any_has(&Package::version, "deb") ? Distribution::debian : Distribution::ubuntu;
}

// modprobe, DKMS and the kernel name the release when they fail.
std::string known_kernel_release(const Host& host, const Timeline& timeline) {
  const auto logged = std::ranges::find_if(
      timeline.events, [](const LogEvent& event) { return event.details.contains("kernel"); });
  return host.kernel_release.value_or(logged == timeline.events.end() ? "" : logged->details.at("kernel"));
}

// The kernel comes first, since a pasted os-release may be a container's.
Distribution find_distribution(const Software& software, const SoftwareFacts& facts,
                               std::string_view release) {
  if (const Distribution of_kernel = distribution_of_kernel(release); of_kernel != Distribution::unknown) {
    return of_kernel;
  }
  if (!facts.distribution_names.empty()) {
    return distribution_of_name(
        std::ranges::min(facts.distribution_names, {}, &Seen<std::string>::evidence).value);
  }
  return distribution_of_packages(software.packages);
}

void find_module_rules(const SoftwareFacts& facts, const Host& host, Software& software) {
  for (const Seen<std::string>& rule : facts.module_rules) {
    Fact<std::string>& found = rule.value == "blacklist" ? software.module_blacklist : software.module_ban;
    if (!found || rule.evidence < found->evidence) {
      found = rule;
    }
  }
  static const Pattern banned(R"((?:^| )module_blacklist=(?:\S*,)?nvidia(?:,| |$))");
  if (host.kernel_command_line && banned.matches(host.kernel_command_line->value)) {
    software.module_ban = {"module_blacklist", host.kernel_command_line->evidence};
  }
}

}  // namespace

const Package* Software::package_starting(std::string_view name) const {
  const auto found =
      std::ranges::find_if(packages, [&](const Package& package) { return package.name.starts_with(name); });
  return found == packages.end() ? nullptr : &*found;
}

Software build_software(const SoftwareFacts& facts, const Host& host, const Timeline& timeline) {
  Software software{.packages = facts.packages, .dkms_modules = facts.dkms_modules};
  std::ranges::sort(software.packages, {}, &Package::evidence);
  std::ranges::sort(software.dkms_modules, {}, &DkmsModule::evidence);
  software.distribution = find_distribution(software, facts, known_kernel_release(host, timeline));
  if (!facts.is_locked_down.empty()) {
    software.is_locked_down = std::ranges::max(facts.is_locked_down, {}, [](const Seen<bool>& state) {
      return std::pair(state.value, state.evidence);
    });
  }
  find_module_rules(facts, host, software);
  return software;
}

}  // namespace topotriage
