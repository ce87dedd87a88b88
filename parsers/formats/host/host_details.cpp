// What a bug report or a paste says of the host: uname, the kernel's command line and modules, the loaded
// driver's version, and dmidecode.
#include "parsers/facts/text.h"
#include "parsers/formats/format.h"
#include "parsers/formats/log/time_stamp.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

constexpr std::string_view host_details_sample = R"(
uname: Linux node2 6.8.0-45-generic #45-Ubuntu SMP x86_64
BOOT_IMAGE=/vmlinuz-6.8.0-45-generic ro iommu=pt
NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  570.195.03  Release Build
System Information
    Manufacturer: Example
    Product Name: GPU Server 8
)";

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
           read_hypervisor(text, line) || read_report_date(text, line);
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

  // "Date: Tue Mar  3 18:39:18 UTC 2026", at the top of a bug report.
  bool read_report_date(std::string_view text, const Line& line) {
    const bool is_in_report = !host_.captures.empty() && host_.captures.back().source == context_.source;
    if (!is_in_report || !consume(text, "Date: ") || host_.capture_times.size() >= host_.captures.size()) {
      return false;
    }
    text = trim_left(after(text, " "));
    Moment when;
    if (!consume_syslog_time(text, when) || !when.has_year) {
      return false;
    }
    host_.capture_times.push_back({when, context_.evidence(line)});
    return true;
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

bool is_under_proc_heading(const TextContext& context, const Line& /*line*/) {
  return context.section.ends_with("/proc/modules") || context.section.ends_with("/proc/cmdline");
}

}  // namespace

Format host_details_format() {
  return {.name = "host details",
          .sample = host_details_sample,
          .by_text = make_text_parser<HostTextParser>,
          .opening = {.starts = {"BOOT_IMAGE=", "uname: ", "Linux ", "NVRM version: ", "BIOS Information",
                                 "System Information", "Hypervisor vendor:", "Date: "},
                      .test = is_under_proc_heading},
          .for_redact = {.context = {{2, "^(?:Vendor|Manufacturer): "}}}};
}

}  // namespace topotriage
