#include "parsers/bundle/router.h"

#include <algorithm>
#include <cstdint>

#include "parsers/bundle/manifest_check.h"
#include "parsers/bundle/sections.h"
#include "parsers/bundle/text_end.h"
#include "parsers/bundle/text_scanner.h"
#include "parsers/facts/text.h"
#include "parsers/formats/format.h"

namespace topotriage {
namespace {

// On a live machine, reading an arbitrary file below these can block, or touch hardware.
bool is_kernel_attribute(std::string_view path) {
  if (contains(path, "sys/fs/pstore/") || path.ends_with("sys/kernel/security/lockdown")) {
    return false;  // plain text that the kernel holds in memory
  }
  static constexpr std::string_view folders[] = {
      "sys/devices/",  "sys/bus/",    "sys/class/", "sys/kernel/", "sys/fs/",
      "sys/firmware/", "sys/module/", "sys/block/", "sys/dev/",    "sys/hypervisor/",
      "sys/power/",    "proc/sys/",   "proc/irq/",  "proc/bus/"};
  for (const std::string_view folder : folders) {
    const size_t start = path.find(folder);
    if (start == 0 || (start != std::string_view::npos && path[start - 1] == '/')) {
      return true;
    }
  }
  const std::string_view name = base_name(path);
  const bool is_device_memory =
      name == "rom" || (name.starts_with("resource") && name.size() > 8 && is_digit(name[8]));
  return is_device_memory ||
         (path.starts_with("/proc/") && !path.starts_with("/proc/driver/") && !contains(path, "/fd/"));
}

constexpr std::string_view sysfs_devices = "sys/devices/";

// The manifest counts the attributes of a sysfs copy as the lines of its item "sys".
void count_attribute(const Member& member, std::map<std::string, uint64_t>& line_counts) {
  if (member.type != Member::Type::directory && contains(member.source, sysfs_devices)) {
    ++line_counts[std::string(before(member.source, sysfs_devices)) + "sys"];
  }
}

// The kernel ends each text attribute with a newline, and the AER counters with their total.
bool is_whole_attribute(std::string_view name, std::string_view bytes) {
  if (name == "config" || name == "vpd") {
    return !bytes.empty();
  }
  return bytes.ends_with('\n') && (!name.starts_with("aer_dev_") || contains(bytes, "TOTAL_ERR_"));
}

bool looks_binary(std::string_view head) {
  const auto is_control = [](char c) { return c > 0 && c < ' ' && !is_space(c) && c != '\x1b' && c != '\b'; };
  constexpr size_t one_in = 20;
  return static_cast<size_t>(std::ranges::count_if(head, is_control)) > head.size() / one_in + 2;
}

void narrow_to_common_folder(std::optional<std::string>& common, std::string_view source) {
  if (!common) {
    common = source;
  }
  const auto holds_source = [&] {
    return source.starts_with(*common) && (source.size() == common->size() || source[common->size()] == '/');
  };
  while (!common->empty() && !holds_source()) {
    const size_t slash = common->rfind('/');
    common->resize(slash == std::string::npos ? 0 : slash);
  }
}

// By its first key, as written or as sorted by a tool such as jq.
bool is_saved_report(std::string_view head) {
  consume(head, "\ufeff");
  head = trim_left(head);
  if (!consume(head, "{")) {
    return false;
  }
  const std::string_view key = before(trim_left(head), ":");
  if (key == "\"action\"") {  // which a ticket system's events start with too
    return contains(head, "\"checks\"");
  }
  return key == "\"schema\"" || key == "\"checks\"" || key == "\"causes\"" ||
         key == "\"topotriage_record\"" || key == "\"boards\"";
}

// The name of a packing that is not read here; empty for anything else.
std::string_view foreign_packing(std::string_view head) {
  using namespace std::string_view_literals;
  static constexpr std::pair<std::string_view, std::string_view> magics[] = {
      {"7z\xbc\xaf", "7z"}, {"Rar!\x1a", "RAR"}, {"\x04\x22\x4d\x18", "lz4"}, {"]\0\0"sv, "lzma"}};
  for (const auto& [magic, name] : magics) {
    if (head.starts_with(magic)) {
      return name;
    }
  }
  return {};
}

}  // namespace

Router::Router(Facts& facts, ReadObserver* observer, OnSavedReport on_saved_report)
    : facts_(facts), observer_(observer), on_saved_report_(std::move(on_saved_report)) {
  for (const Format& format : all_formats()) {
    if (format.by_path != nullptr) {
      readers_.push_back({format.name, format.by_path(facts)});
    }
  }
}

bool Router::route_by_path(const Member& member, ByteStream& content) {
  for (PathReader& reader : readers_) {
    const Claim claim = reader.parser->claim(member);
    if (claim == Claim::none) {
      continue;
    }
    ++claimed_members_;
    narrow_to_common_folder(reader.common_source, member.source);
    if (claim == Claim::content && member.type == Member::Type::file) {
      read_claimed(reader, member, content);
      return true;
    }
    count_attribute(member, line_counts_);
    if (observer_ != nullptr) {
      observer_->on_claimed(member, std::nullopt);
    }
    return true;
  }
  count_attribute(member, line_counts_);
  if (member.type == Member::Type::link && !is_kernel_attribute(member.path)) {
    pass_over(member, "a link, which is not followed");
  }
  return member.type != Member::Type::file || is_kernel_attribute(member.path);
}

void Router::read_claimed(PathReader& reader, const Member& member, ByteStream& content) {
  const Limit& limit = facts_.limits.line_bytes;
  std::string_view bytes = content.peek(limit.value + 1);
  if (bytes.size() > limit.value) {
    facts_.add_error(limit.exceeded_in(member.source));
    bytes = bytes.substr(0, limit.value);
  }
  reader.parser->read(member, bytes);
  if (observer_ != nullptr) {
    observer_->on_claimed(member, bytes);
  }

  if (!contains(member.path, sysfs_devices)) {
    line_counts_[member.source] = static_cast<uint64_t>(std::ranges::count(bytes, '\n'));
  } else if (is_whole_attribute(base_name(member.path), bytes)) {
    count_attribute(member, line_counts_);
  }
  link_targets_.remember(member.source, bytes);
}

// Text needs no second reading, but an attribute means something else at each of its paths.
void Router::route_hard_link(const Member& member, const std::string& target_source) {
  if (const auto lines = line_counts_.find(target_source); lines != line_counts_.end()) {
    line_counts_[member.source] = lines->second;
  }
  if (const auto target = link_targets_.find(target_source)) {
    MemoryStream content(*target);
    route_by_path(member, content);
  } else {
    count_attribute(member, line_counts_);
  }
}

void Router::route_by_content(const Member& member, ByteStream& content) {
  constexpr size_t head_size = 1024;
  const std::string_view head = content.peek(head_size).substr(0, head_size);
  if (head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff")) {
    facts_.add_error({ErrorType::input_unrecognized, member.source,
                      "it is UTF-16 text; convert it with: iconv -f UTF-16 -t UTF-8"});
    pass_over(member, "UTF-16");
  } else if (const std::string_view packing = foreign_packing(head); !packing.empty()) {
    facts_.add_error({ErrorType::input_unrecognized, member.source,
                      fmt::format("it is packed with {}; unpack it first", packing)});
    pass_over(member, std::string(packing));
  } else if (head.starts_with(std::string_view("\0\5\x16\7", 4))) {
    pass_over(member, "macOS's attributes of another file");
  } else if (is_saved_report(head)) {
    const bool is_record = contains(head, "\"topotriage_record\"");
    if (on_saved_report_) {
      on_saved_report_(member, content);
    }
    pass_over(member, is_record ? "a result recorded by regress"
                                : "a saved report, which diff, fleet and --baseline take");
  } else if (looks_binary(head)) {
    pass_over(member, std::string(binary_content));
  } else if (is_muted_name(base_name(member.path))) {
    pass_over(member, "a log with nothing to diagnose, such as a display server's");
    line_counts_[member.source] = UINT64_MAX;  // it is there, and its length does not matter
  } else {
    read_text(member, content);
  }
}

void Router::read_text(const Member& member, ByteStream& content) {
  TextEndWatcher text(content);
  scan_text(text, member.source, facts_, observer_);
  line_counts_[member.source] = facts_.sources.back().lines;
  if (text.ends_inside_line()) {
    unfinished_texts_.insert(member.source);
  }
  if (text.looks_cut_by_full_disk() && !facts_.sources.back().formats.empty()) {
    facts_.add_error({ErrorType::input_truncated, member.source,
                      "it ends inside a line, at a multiple of 4096 bytes, as a file on a full disk does"});
  }
}

void Router::pass_over(const Member& member, std::string reason) {
  facts_.sources.push_back({.name = member.source, .why_passed_over = std::move(reason)});
}

void Router::finish() {
  for (PathReader& reader : readers_) {
    reader.parser->finish();
    if (reader.common_source) {
      const std::string name = reader.common_source->empty() ? "." : *reader.common_source;
      facts_.sources.push_back({.name = name, .formats = {std::string(reader.format)}});
    }
  }
  check_against_manifests(line_counts_, unfinished_texts_, facts_);
}

}  // namespace topotriage
