#include "parsers/formats/host/host_files.h"

#include <algorithm>
#include <array>

#include "parsers/facts/text.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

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

class HostTextParser : public TextParser {
 public:
  explicit HostTextParser(TextContext& context) : context_(context), host_(context.facts.host) {}

  bool read(const Line& line) override {
    const std::string_view text = trim_left(line.text);
    if (text.empty()) {
      return false;
    }
    if (context_.section.ends_with("/proc/modules")) {
      return read_module(text, line);
    }
    if (context_.section.ends_with("/proc/cmdline") || text.starts_with("BOOT_IMAGE=")) {
      return claim(host_.kernel_command_lines, text, line);
    }
    return read_uname(text, line) || read_driver_version(text, line) || read_dmidecode(text, line) ||
           read_hypervisor(text, line);
  }

 private:
  bool claim(std::vector<Seen<std::string>>& claims, std::string_view value, const Line& line) {
    if (context_.facts.has_room_for_record(claims.size(), context_.source)) {
      claims.push_back({std::string(value), context_.evidence(line)});
    }
    return true;
  }

  // "nvidia_uvm 4751360 0 - Live 0xffffffffc1a00000 (OE)"
  bool read_module(std::string_view text, const Line& line) {
    if (!contains(text, " Live ")) {
      return false;
    }
    if (modules_section_ != context_.section_number) {
      modules_section_ = context_.section_number;
      host_.module_lists.push_back({{}, context_.evidence(line)});
    }
    std::vector<std::string>& modules = host_.module_lists.back().value;
    if (context_.facts.has_room_for_record(modules.size(), context_.source)) {
      modules.emplace_back(before(text, " "));
    }
    return true;
  }

  // "uname: Linux node2 6.8.0-45-generic #45-Ubuntu SMP ..."
  bool read_uname(std::string_view text, const Line& line) {
    consume(text, "uname: ");
    if (!text.starts_with("Linux ") || text.starts_with("Linux version ")) {
      return false;
    }
    static const Pattern uname(R"(^Linux (\S+) (\d+\.\d+\S*) #\d)");
    const auto match = uname.find(text);
    return match && claim(host_.names, (*match)[1], line) && claim(host_.kernel_releases, (*match)[2], line);
  }

  // "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  570.195.03  Release Build ..."
  bool read_driver_version(std::string_view text, const Line& line) {
    if (!text.starts_with("NVRM version: NVIDIA")) {
      return false;
    }
    static const Pattern version(R"( (\d{3}\.\d+(?:\.\d+)?) )");
    const auto match = version.find(text);
    return match && claim(host_.loaded_driver_versions, (*match)[1], line);
  }

  bool read_dmidecode(std::string_view text, const Line& line) {
    if (text == "BIOS Information" || text == "System Information") {
      dmi_table_ = text;
      return true;
    }
    if (dmi_table_.empty()) {
      return false;
    }
    if (dmi_table_ == "BIOS Information" && consume(text, "Version: ")) {
      dmi_table_.clear();
      return claim(host_.bios_versions, text, line);
    }
    if (dmi_table_ == "System Information" && consume(text, "Product Name: ")) {
      dmi_table_.clear();
      return claim(host_.products, text, line);
    }
    if (!text.starts_with("Vendor: ") && !text.starts_with("Manufacturer: ")) {
      dmi_table_.clear();
    }
    return false;
  }

  // From lscpu, which environment reports include.
  bool read_hypervisor(std::string_view text, const Line& line) {
    if (!text.starts_with("Hypervisor vendor:")) {
      return false;
    }
    if (context_.facts.has_room_for_record(host_.is_guest.size(), context_.source)) {
      host_.is_guest.push_back({true, context_.evidence(line)});
    }
    return true;
  }

  TextContext& context_;
  HostFacts& host_;
  int modules_section_ = -1;
  std::string dmi_table_;
};

}  // namespace

std::unique_ptr<PathParser> make_host_files_parser(Facts& facts) {
  return std::make_unique<HostFilesParser>(facts);
}

std::unique_ptr<TextParser> make_host_text_parser(TextContext& context) {
  return std::make_unique<HostTextParser>(context);
}

}  // namespace topotriage
