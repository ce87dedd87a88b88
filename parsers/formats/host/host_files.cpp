// proc/cmdline, proc/modules and DMI attributes, as files of a bundle or a sosreport.
#include <algorithm>
#include <array>

#include "parsers/facts/text.h"
#include "parsers/formats/format.h"

namespace topotriage {
namespace {

constexpr std::string_view host_files_sample = "BOOT_IMAGE=/vmlinuz-6.8.0-45-generic ro iommu=pt\n";

struct HostAttribute {
  std::string_view path;
  std::vector<Seen<std::string>> HostClaims::* claims;
};

constexpr std::array host_attributes = {
    HostAttribute{"proc/cmdline", &HostFacts::kernel_command_lines},
    HostAttribute{"proc/sys/kernel/hostname", &HostFacts::names},
    HostAttribute{"proc/sys/kernel/osrelease", &HostFacts::kernel_releases},
    HostAttribute{"dmi/id/product_name", &HostFacts::products},
    HostAttribute{"dmi/id/bios_version", &HostFacts::bios_versions},
};

const HostAttribute* host_attribute_at(std::string_view path) {
  const auto found = std::ranges::find_if(
      host_attributes, [&](const HostAttribute& attribute) { return path_ends_with(path, attribute.path); });
  return found == host_attributes.end() ? nullptr : &*found;
}

class HostFilesParser : public PathParser {
 public:
  explicit HostFilesParser(Facts& facts) : host_(facts.host) {}

  Claim claim(const Member& member) override {
    const bool is_known =
        host_attribute_at(member.path) != nullptr || path_ends_with(member.path, "proc/modules");
    return member.type == Member::Type::file && is_known ? Claim::content : Claim::none;
  }

  void read(const Member& member, std::string_view content) override {
    const std::string value(attribute_value(content));
    if (value.empty()) {
      return;
    }
    if (const HostAttribute* attribute = host_attribute_at(member.path)) {
      (host_.*attribute->claims).push_back({value, {member.source, 1, value}});
      return;
    }
    std::vector<std::string> modules;
    for (const std::string_view line : split(value, '\n')) {
      modules.emplace_back(before(line, " "));
    }
    const std::string summary = count_of(modules.size(), "loaded module");
    host_.module_lists.push_back({std::move(modules), {member.source, 1, summary}});
  }

 private:
  HostFacts& host_;
};

}  // namespace

Format host_files_format() {
  return {.name = "host files",
          .sample = host_files_sample,
          .sample_path = "proc/cmdline",
          .by_path = make_path_parser<HostFilesParser>};
}

}  // namespace topotriage
