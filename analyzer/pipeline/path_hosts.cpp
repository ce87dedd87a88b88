#include "analyzer/pipeline/path_hosts.h"

#include <algorithm>
#include <string_view>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "parsers/facts/hostlist.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

bool tells_kind_of_file(std::string_view word) {
  static constexpr std::string_view words[] = {
      "dmesg",  "kern", "kernel", "syslog", "messages", "journal", "journalctl",    "log", "logs",   "lspci",
      "nvidia", "smi",  "topo",   "q",      "bug",      "report",  "fabricmanager", "fm",  "ibstat", "out"};
  return std::ranges::count(words, word) > 0;
}

// "node07" of "dmesg-node07.txt" and of "nvidia-smi.node07.log".
std::string name_in_path(std::string_view path) {
  std::string name = to_lower(base_name(path));
  std::ranges::replace(name, '_', '.');
  for (const std::string_view piece : split(name, '.')) {
    std::vector<std::string_view> words = split(piece, '-');
    std::erase_if(words, tells_kind_of_file);
    if (!words.empty() && !words.front().empty() && is_letter(words.front().front())) {
      return fmt::format("{}", fmt::join(words, "-"));
    }
  }
  return {};
}

// "rack#-node#" for "rack2-node07".
std::string without_numbers(std::string_view name) {
  std::string shape;
  for (const char c : name) {
    if (!is_digit(c)) {
      shape += c;
    } else if (!shape.ends_with('#')) {
      shape += '#';
    }
  }
  return shape;
}

// "gpu0.txt" is as likely to be about one GPU.
bool sounds_like_host(std::string_view name) {
  static constexpr std::string_view words[] = {"node", "host", "server", "srv",     "dgx",    "hgx",
                                               "gpu",  "nid",  "cn#",    "compute", "worker", "ip-#"};
  const std::string shape = without_numbers(name);
  const bool may_be_one_gpu = shape.starts_with("gpu") && shape.size() <= 5 && shape.size() == name.size();
  return !may_be_one_gpu &&
         std::ranges::any_of(words, [&](std::string_view word) { return contains(shape, word); });
}

}  // namespace

std::map<std::string, HostName> hosts_named_by_paths(const std::set<std::string>& paths,
                                                     const std::set<HostName>& known) {
  std::set<std::string> known_shapes;
  for (const HostName& host : known) {
    known_shapes.insert(without_numbers(short_host_name(host)));
  }
  std::map<std::string, HostName> named;
  std::map<std::string, std::set<HostName>> names_by_shape;
  for (const std::string& path : paths) {
    if (const std::string name = name_in_path(path); !name.empty()) {
      named[path] = name;
      names_by_shape[without_numbers(name)].insert(name);
    }
  }
  std::erase_if(named, [&](const auto& entry) {
    const std::string shape = without_numbers(entry.second);
    return !known_shapes.contains(shape) &&
           (names_by_shape[shape].size() < 2 || !sounds_like_host(entry.second));
  });
  return named;
}

}  // namespace topotriage
