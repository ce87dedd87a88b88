#include "parsers/facts/kernel_facts.h"

#include <algorithm>

#include "parsers/facts/text.h"

namespace topotriage {
namespace {

// journalctl takes "-b", "-b -1", "-b-1", "-kb -1" and "--boot=-1".
std::optional<int> boot_in_command(std::string_view command) {
  const std::vector<std::string_view> words = split_words(command);
  for (size_t i = 0; i < words.size(); ++i) {
    std::string_view word = words[i];
    if (!consume(word, "--boot") && !consume(word, "-b") && !consume(word, "-kb") && !consume(word, "-xb")) {
      continue;
    }
    consume(word, "=");
    if (word.empty() && i + 1 < words.size()) {
      word = words[i + 1];
    }
    if (word == "all") {
      return std::nullopt;
    }
    constexpr int earliest_boot = -100'000;
    return std::clamp(parse_integer(before(word, ":")).value_or(0), earliest_boot, 0);
  }
  return std::nullopt;
}

// Drops ".1", ".2.gz" or "-20250117" and returns its digits.
std::string_view remove_rotation_suffix(std::string_view& path) {
  for (const std::string_view packing : {".gz", ".xz", ".zst", ".bz2"}) {
    if (path.ends_with(packing)) {
      path.remove_suffix(packing.size());
    }
  }
  const size_t mark = path.find_last_not_of("0123456789");
  if (mark == std::string_view::npos || mark + 1 == path.size() || (path[mark] != '.' && path[mark] != '-')) {
    return {};
  }
  const std::string_view digits = path.substr(mark + 1);
  path = path.substr(0, mark);
  return digits;
}

// What pstore or kdump saved as the machine went down.
bool is_crash_log(std::string_view path) {
  const std::string_view file = base_name(path);
  const bool is_in_crash_folder = contains(path, "pstore/") || contains(path, "var/crash/");
  return contains(file, "vmcore-dmesg") || file.starts_with("dmesg-erst-") || file.starts_with("dmesg-efi") ||
         (is_in_crash_folder && file.starts_with("dmesg"));
}

}  // namespace

LogName read_log_name(std::string_view source, std::string_view section) {
  const bool heading_is_file = section.starts_with("/var/log/");
  std::string_view path = heading_is_file ? before(section, ":") : source;
  const std::string_view rotation = remove_rotation_suffix(path);
  const std::string_view file = base_name(path);

  LogName name;
  name.is_syslog = file == "kern.log" || file == "kernel.log" || file == "syslog" || file == "messages";
  name.is_rotated = name.is_syslog && !rotation.empty();
  name.is_boot_snapshot = path_ends_with(path, "var/log/dmesg");
  name.family = name.is_syslog ? std::string(path) : fmt::format("{}\n{}", source, section);

  if (contains(section, "journalctl")) {
    name.boot = boot_in_command(section);
  } else if (name.is_boot_snapshot) {
    name.boot = rotation.empty() ? 0 : -1 - parse_integer<uint8_t>(rotation).value_or(0);
  } else if (contains(file, "previous-boot") || is_crash_log(source) || is_crash_log(section)) {
    name.boot = -1;
  } else if (section.starts_with("dmesg") || file == "kernel-this-boot.txt") {
    name.boot = 0;
  }
  return name;
}

}  // namespace topotriage
