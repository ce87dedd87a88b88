// How the driver is installed: os-release, dpkg -l, rpm -qa, dkms status, mokutil --sb-state, the kernel's
// lockdown and modprobe.d.
#include <utility>

#include <fmt/format.h>

#include "parsers/facts/text.h"
#include "parsers/formats/format.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

constexpr std::string_view driver_setup_sample = R"(
ID=ubuntu
ii  nvidia-dkms-570  570.86.15-0ubuntu1  amd64  NVIDIA DKMS package
kmod-nvidia-open-dkms-570.86.15-1.el9.noarch
nvidia/570.86.15, 6.8.0-45-generic, x86_64: installed
SecureBoot enabled
none [integrity] confidentiality
blacklist nouveau
alias nvidia off
)";

bool is_under_uname_r(const TextContext& context, const Line& /*line*/) {
  return context.section == "uname -r";
}

class DriverSetupParser : public TextParser {
 public:
  explicit DriverSetupParser(TextContext& context) : context_(context), facts_(context.facts.software) {}

  bool read(const Line& line) override {
    const std::string_view text = trim_left(line.text);
    return !text.empty() &&
           (read_distribution(text, line) || read_package(text, line) || read_dkms(text, line) ||
            read_lockdown(text, line) || read_module_rule(text, line) || read_kernel_release(text, line));
  }

 private:
  template <typename Item>
  bool keep(std::vector<Item>& list, Item item, const Line& line) {
    if (context_.facts.has_room_for_record(list.size(), context_.source)) {
      item.evidence = context_.evidence(line);
      list.push_back(std::move(item));
    }
    return true;
  }

  bool read_distribution(std::string_view text, const Line& line) {
    static const Pattern name(
        R"(^(?:ID=|ID_LIKE=|DISTRIB_ID=|Distributor ID:\s*)["]?((?i:ubuntu|debian|rhel|redhat|centos|fedora|rocky|)"
        R"(almalinux|amzn|ol\b|sles|suse|opensuse))[\w .-]*"?$)");
    const auto found = name.find(text);
    // The driver container's tree has an os-release of its own.
    return found && (contains(context_.source, "run/nvidia/driver/") ||
                     keep(facts_.distribution_names, {.value = to_lower((*found)[1])}, line));
  }

  bool read_package(std::string_view text, const Line& line) {
    static const Pattern dpkg(
        R"(^[ih]([iUFHWt])R? +([\w.+-]*(?:nvidia|linux-headers|cuda-drivers)[\w.+-]*)(?::\w+)? +(\d\S*))");
    static const Pattern rpm(
        R"(^((?:[a-z-]*nvidia|kernel-devel|kernel-default-devel)[\w+-]*?)-(\d[\w.]*-[\w.+]+)\.(?:x86_64|aarch64|noarch)\b)");
    Package package;
    if (const auto row = dpkg.find(text)) {
      package = {.name = std::string((*row)[2]),
                 .version = std::string((*row)[3]),
                 .is_configured = (*row)[1] != "U" && (*row)[1] != "F" && (*row)[1] != "H"};
    } else if (const auto name = rpm.find(text)) {
      package = {Package::Manager::rpm, std::string((*name)[1]), std::string((*name)[2])};
    } else {
      return false;
    }
    keep(facts_.packages, package, line);
    // The format of the fabric's versions needs that row too.
    return !contains(package.name, "nvidia-fabric");
  }

  // "nvidia/570.86.15, 6.8.0-45-generic, x86_64: installed"; an older dkms has a comma for the slash.
  bool read_dkms(std::string_view text, const Line& line) {
    static const Pattern status(R"(^nvidia(?:-current|-srv|-open|-tesla(?:-\d+)?|-\d+)*(?:/|, )(\d[\w.-]*))"
                                R"((?:, ([^ ,]+), \w+)?: (added|built|installed|broken)(.*))");
    const auto found = status.find(text);
    if (!found) {
      return false;
    }
    const std::string remark = to_lower((*found)[4]);
    return keep(
        facts_.dkms_modules,
        {.version = std::string((*found)[1]),
         .kernel = std::string((*found)[2]),
         .state = std::string((*found)[3]),
         .is_damaged = contains(remark, "missing") || contains(remark, "between built and installed")},
        line);
  }

  bool read_lockdown(std::string_view text, const Line& line) {
    const bool is_on = text == "SecureBoot enabled" || text == "none [integrity] confidentiality" ||
                       text == "none integrity [confidentiality]";
    const bool is_off = text == "SecureBoot disabled" || text == "[none] integrity confidentiality" ||
                        text == "This system doesn't support Secure Boot";
    return (is_on || is_off) && keep(facts_.is_locked_down, {.value = is_on}, line);
  }

  // grep -r puts the file's name in front.
  bool read_module_rule(std::string_view text, const Line& line) {
    static const Pattern rule(
        R"(^(?:\S+\.conf:)?(?:(alias) +nvidia +(?:off|null)|(install) +nvidia +/\S*bin/(?:false|true))"
        R"(|(blacklist) +nvidia|blacklist +(?:nouveau|nova\w*)|options +(?:nouveau|nvidia)\w* .*)$)");
    const auto found = rule.find(text);
    if (!found) {
      return false;
    }
    const std::string keyword = fmt::format("{}{}{}", (*found)[1], (*found)[2], (*found)[3]);
    return keyword.empty() || keep(facts_.module_rules, {.value = keyword}, line);
  }

  bool read_kernel_release(std::string_view text, const Line& line) {
    static const Pattern release(R"(^\d+\.\d+\.\d+[\w.+-]*$)");
    return is_under_uname_r(context_, line) && release.matches(text) &&
           keep(context_.facts.host.kernel_releases, {.value = std::string(text)}, line);
  }

  TextContext& context_;
  SoftwareFacts& facts_;
};

}  // namespace

Format driver_setup_format() {
  return {.name = "driver set-up",
          .sample = driver_setup_sample,
          .by_text = make_text_parser<DriverSetupParser>,
          .opening = {.starts = {"ID=",
                                 "ID_LIKE=",
                                 "DISTRIB_ID=",
                                 "Distributor ID:",
                                 "ii ",
                                 "hi ",
                                 "iU ",
                                 "iF ",
                                 "iH",
                                 "nvidia/",
                                 "nvidia, ",
                                 "nvidia-",
                                 "kmod-nvidia",
                                 "akmod-nvidia",
                                 "kernel-devel-",
                                 "kernel-default-devel-",
                                 "SecureBoot ",
                                 "This system doesn't",
                                 "none ",
                                 "[none] ",
                                 "blacklist ",
                                 "alias nvidia",
                                 "install nvidia",
                                 "options n"},
                      .cues = {"modprobe.d/"},
                      .test = is_under_uname_r}};
}

}  // namespace topotriage
