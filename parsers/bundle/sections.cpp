#include "parsers/bundle/sections.h"

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "parsers/facts/text.h"
#include "parsers/formats/cluster/container_signs.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

constexpr std::string_view bug_report_separator = "____________________________________________";

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return text.starts_with(prefix); });
}

// A bare "$ " or "# " also starts comments and Markdown headings, so the command has to be a known one.
bool is_known_command(std::string_view command) {
  consume(command, "sudo ");
  const std::string_view program = base_name(before(command, " "));
  static constexpr std::string_view programs[] = {"cat",
                                                  "check-fabric",
                                                  "clush",
                                                  "dkms",
                                                  "dmesg",
                                                  "docker",
                                                  "grep",
                                                  "ibstat",
                                                  "journalctl",
                                                  "kubectl",
                                                  "ls",
                                                  "lsmod",
                                                  "lspci",
                                                  "nv-fabricmanager",
                                                  "nvidia-imex-ctl",
                                                  "nvidia-smi",
                                                  "pdsh",
                                                  "podman",
                                                  "srun",
                                                  "systemctl",
                                                  "tail",
                                                  "uname"};
  return std::ranges::find(programs, program) != std::end(programs);
}

// Headings that a bug report prints with no separator above them.
bool is_inner_heading(std::string_view text) {
  if (text.ends_with(':')) {
    return text == "dmesg:" || text.starts_with("journalctl -b") ||
           (text.starts_with("/var/log/") && !contains(text, " "));
  }
  return text.starts_with("*** /") ||
         (starts_with_any(text, {"/usr/", "/bin/", "/sbin/"}) && is_known_command(text));
}

}  // namespace

bool is_muted_name(std::string_view name) {
  static constexpr std::string_view parts[] = {"nvidia-uninstall.log",
                                               "must-gather.stderr.log",
                                               "Xorg.",
                                               "_COMM=",
                                               "/etc/X11/",
                                               "xorg.conf",
                                               "base64 ",
                                               "nvidia-debugdump",
                                               "vulkaninfo",
                                               "glxinfo",
                                               "acpidump",
                                               "/proc/asound",
                                               "/proc/interrupts",
                                               "/proc/cpuinfo",
                                               "/proc/iomem",
                                               "nvidia-application-profiles"};
  return std::ranges::any_of(parts, [&](std::string_view part) { return contains(name, part); });
}

bool Sections::read(const Line& line) {
  const std::string_view text = trim_left(line.text);
  if (text.empty()) {
    return false;
  }
  if (text.starts_with("```") && !context_.section.empty()) {
    start("");
    return false;
  }
  return read_bug_report_line(text, line) ||
         (!is_bug_report_ && (read_host_banner(text) || read_prompt(text)));
}

bool Sections::read_bug_report_line(std::string_view text, const Line& line) {
  if (text == bug_report_separator) {
    start("");
    has_separators_ = true;
    expects_heading_ = true;
    return true;
  }
  const bool follows_separator = std::exchange(expects_heading_, false);
  if (text.starts_with("Start of NVIDIA bug report log file")) {
    std::vector<Evidence>& captures = context_.facts.host.captures;
    if (context_.facts.has_room_for_record(captures.size(), context_.source)) {
      captures.push_back(context_.evidence(line));
    }
    is_bug_report_ = true;
    expects_end_ = true;
    return true;
  }
  if (text.starts_with("End of NVIDIA bug report log file")) {
    start("");
    expects_end_ = false;
    return true;
  }
  if (!has_separators_) {
    // People paste only the part with the logs.
    return text.ends_with(':') && is_inner_heading(text) && read_heading(text);
  }
  return text.starts_with("*** ls:") || ((follows_separator || is_inner_heading(text)) && read_heading(text));
}

bool Sections::read_heading(std::string_view text) {
  const bool is_heading = starts_with_any(text, {"*** ", "/", "Scanning ", "Skipping", "base64 ", "ldd "}) ||
                          text == "dmesg:" || is_known_command(text);
  consume(text, "*** ");
  if (text.ends_with(':')) {
    text.remove_suffix(1);
  }
  start(text);
  is_muted_ = is_heading && is_muted_name(text);
  return is_heading;
}

bool Sections::read_prompt(std::string_view text) {
  std::string_view host;
  std::string_view command = text;
  if (consume(command, "$ ") || consume(command, "# ") || consume(command, "% ") || consume(command, "❯ ")) {
    if (!is_known_command(command)) {
      return false;
    }
  } else {
    static constexpr size_t longest_user = 48;
    if (!contains(text.substr(0, longest_user), "@")) {
      return false;
    }
    // "(env) user@host:~/dir$ command" or "[user@host dir]# command".
    static const Pattern prompt(
        R"(^(?:\(\S+\) )?\[?[\w.-]+@([\w.-]+)(?::[^\s$#]*| [^\s\]]+\]) ?[$#](?: +(.*))?$)");
    const auto match = prompt.find(text);
    if (!match) {
      return false;
    }
    host = (*match)[1];
    command = (*match)[2];
  }
  consume(command, "sudo ");
  start(command);
  is_fan_out_ = starts_with_any(command, {"pdsh ", "clush "});
  const bool runs_elsewhere = is_fan_out_ || starts_with_any(command, {"ssh ", "kubectl ", "srun "});
  prompt_host_ = runs_elsewhere ? "" : host;
  context_.is_in_container = is_container_id(host) || runs_in_container(command);
  return true;
}

// clush -b and dshbak put "node[1-3] (3)" between two lines of dashes. The last of the three is the heading.
bool Sections::read_host_banner(std::string_view text) {
  const bool is_dashes = text == "---------------" || text == "----------------";
  const bool follows_dashes = std::exchange(follows_dashes_, is_dashes);
  std::string host = std::exchange(banner_host_, "");
  if (is_dashes && !host.empty()) {
    start(std::string(context_.section));
    prompt_host_ = std::move(host);
    is_under_banner_ = true;
    follows_dashes_ = false;
    return true;
  }
  if (const std::string_view name = before(text, " (");
      follows_dashes && !contains(name, " ") && std::ranges::any_of(name, is_digit)) {
    banner_host_ = TextContext::excerpt({name});
  }
  return false;
}

void Sections::start(std::string_view name) {
  context_.section = TextContext::excerpt({name});
  ++context_.section_number;
  context_.is_in_container = false;
  prompt_host_.clear();
  is_under_banner_ = false;
  is_muted_ = false;
  is_fan_out_ = false;
}

void Sections::finish() {
  if (expects_end_) {
    const std::string place = context_.section.empty() ? "" : fmt::format(", in \"{}\"", context_.section);
    context_.report(
        ErrorType::input_truncated,
        fmt::format("the bug report ends early{}; if the script hung there, run it with --safe-mode", place));
  }
}

}  // namespace topotriage
