#include "parsers/redact/attribute_files.h"

#include <algorithm>

#include "parsers/facts/text.h"
#include "parsers/redact/device_data.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

// Numbers, versions and states, from the kernel or a device. They are most of a bundle.
bool is_plain_attribute(std::string_view path) {
  static const Pattern plain(R"(:\w\w\.\d/|/infiniband/|bus/pci/slots/|dmi/id/|kernel/osrelease$)");
  return plain.matches(path);
}

// Only the port of a listener counts.
std::string redact_tcp_socket(std::string_view line) {
  const std::vector<std::string_view> columns = split_words(line);
  if (columns.size() < 4 || columns[3] != "0A") {
    return std::string(removal_mark);
  }
  const std::string nowhere(before(columns[1], ":").size(), '0');
  return fmt::format("{0} {1}:{2} {1}:0000 0A", columns[0], nowhere, after(columns[1], ":"));
}

std::string redact_unix_socket(std::string_view line, Scrubber& scrubber) {
  const std::vector<std::string_view> columns = split_words(line);
  if (columns.size() < 8 || columns[3] != "00010000") {
    return std::string(removal_mark);
  }
  return fmt::format("0000000000000000: 0 0 00010000 {} {} 0 {}", columns[4], columns[5],
                     scrubber.scrub(columns[7]));
}

std::string redact_attribute_line(std::string_view path, std::string_view line, Scrubber& scrubber) {
  if (line.empty()) {
    return "";
  }
  if (contains(path, "proc/net/")) {
    return path.ends_with("unix") ? redact_unix_socket(line, scrubber) : redact_tcp_socket(line);
  }
  return path.ends_with("kernel/hostname") ? redact_node_entry(line, scrubber) : scrubber.scrub(line);
}

bool is_config_space(std::string_view path) {
  return base_name(path) == "config" || contains(path, "proc/bus/pci/");
}

}  // namespace

void learn_attribute_file(std::string_view path, std::string_view content, Scrubber& scrubber) {
  if (is_config_space(path) || is_plain_attribute(path)) {
    return;
  }
  for (const std::string_view line : split(content, '\n')) {
    scrubber.learn_line(line);
  }
}

std::string redact_attribute_file(std::string_view path, std::string_view content, Scrubber& scrubber) {
  if (is_config_space(path)) {
    return redact_config_space(content, scrubber.pseudonyms());
  }
  if (base_name(path) == "vpd") {
    return redact_vpd(content, scrubber);
  }
  content = content.substr(0, content.find('\0'));
  if (is_plain_attribute(path)) {
    return std::string(content);
  }
  std::string redacted;
  for (const std::string_view line : split(content, '\n')) {
    redacted.append(redact_attribute_line(path, line, scrubber)).append("\n");
  }
  redacted.pop_back();
  return redacted;
}

std::string redact_node_entry(std::string_view line, Scrubber& scrubber) {
  static const Pattern one_name(R"(^[[:alnum:]][\w.-]*$)");
  const std::string_view entry = trim(before(line, "#"));
  const std::string redacted = one_name.matches(entry)
                                   ? scrubber.pseudonyms().replace(Identifier::host, entry)
                                   : scrubber.scrub(entry);
  return contains(line, "#") ? fmt::format("{}{}# {}", redacted, entry.empty() ? "" : " ", removal_mark)
                             : redacted;
}

}  // namespace topotriage
