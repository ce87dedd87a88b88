#include "parsers/formats/log/kernel_log.h"

#include <optional>
#include <string>
#include <vector>

#include "parsers/facts/text.h"
#include "parsers/formats/log/log_prefix.h"
#include "parsers/formats/log/signatures.h"
#include "parsers/rulebook/literal_set.h"

namespace topotriage {
namespace {

std::vector<std::string_view> signature_cues() {
  std::vector<std::string_view> cues;
  for (const Signature& signature : kernel_signatures()) {
    cues.push_back(signature.cue);
  }
  return cues;
}

// Compiled at first use, since most logs need only a few.
const Pattern& pattern_of_row(size_t row) {
  thread_local std::vector<std::optional<Pattern>> patterns(kernel_signatures().size());
  if (!patterns[row]) {
    patterns[row].emplace(kernel_signatures()[row].pattern);
  }
  return *patterns[row];
}

constexpr std::string_view journal_boot_mark = "-- Boot ";
constexpr std::string_view older_journal_boot_mark = "-- Reboot --";

class KernelLogParser : public TextParser {
 public:
  explicit KernelLogParser(TextContext& context) : context_(context), log_(context) {}

  bool read(const Line& line) override {
    if (line.text.starts_with(journal_boot_mark) || line.text.starts_with(older_journal_boot_mark)) {
      log_.boots().see_reboot_mark({.line = line});
      return false;  // services' journals have these too
    }
    if (read_message(line) || read_wrapped_message(line)) {
      return true;
    }
    unread_text_ = TextContext::excerpt(line);
    unread_number_ = line.number;
    return read_quiet_line(line);
  }

  void finish() override { log_.boots().finish(); }

 private:
  bool read_message(const Line& line) {
    static const LiteralSet cues(signature_cues());
    const auto hit = cues.find_any(line.text);
    if (!hit) {
      return false;
    }
    if (signatures_[*hit].read == read_aer_status && !log_.is_new() && !log_.boots().wants_more_lines()) {
      return true;  // only an event's first status is kept
    }
    const std::optional<KernelLine> kernel_line = read_kernel_line(line);
    return kernel_line &&
           (read_storm_line(signatures_[*hit], *kernel_line) || read_by_patterns(*kernel_line));
  }

  // A terminal or a mail program breaks a long message between words or inside one.
  bool read_wrapped_message(const Line& rest) {
    if (unread_text_.empty() || unread_number_ + 1 != rest.number || rest.text.empty() ||
        split_log_prefix(rest.text).has_prefix) {
      return false;
    }
    const auto read_joined = [&](std::string_view gap) {
      const std::string joined =
          fmt::format("{}{}{}", unread_text_, gap, trim_left(TextContext::excerpt(rest)));
      return read_message({joined, unread_number_});
    };
    return read_joined(" ") || read_joined("");
  }

  // Taking a line brings the next one, so quiet lines are taken only until they show a real log.
  bool read_quiet_line(const Line& line) {
    if (!log_.boots().wants_more_lines()) {
      return false;
    }
    const std::optional<KernelLine> kernel_line = read_kernel_line(line);
    if (!kernel_line || !looks_like_kernel(*kernel_line)) {
      return false;
    }
    log_.boots().see(*kernel_line);
    return true;
  }

  bool read_storm_line(const Signature& signature, const KernelLine& line) {
    static const Captures no_groups;
    if (!signature.pattern.empty()) {
      return false;
    }
    log_.boots().see(line);
    return signature.read({signature, line, no_groups}, log_);
  }

  bool read_by_patterns(const KernelLine& line) {
    bool is_seen = false;
    bool is_read = false;
    for (size_t row = 0; row < signatures_.size(); ++row) {
      const Signature& signature = signatures_[row];
      if (signature.pattern.empty() || !contains(line.message, signature.cue)) {
        continue;
      }
      const auto groups = pattern_of_row(row).find(line.message);
      if (!groups || is_copy_of_banner(signature, line)) {
        continue;
      }
      if (!is_seen) {
        log_.boots().see(line);
        is_seen = true;
      }
      is_read = signature.read({signature, line, *groups}, log_) || is_read;
    }
    return is_read;
  }

  // /proc/version holds the line that a boot starts with.
  bool is_copy_of_banner(const Signature& signature, const KernelLine& line) const {
    return signature.read == read_kernel_start && line.message.size() == trim(line.line.text).size() &&
           !contains(context_.section, "dmesg") && !contains(base_name(context_.source), "dmesg");
  }

  const std::vector<Signature>& signatures_ = kernel_signatures();
  TextContext& context_;
  KernelLogState log_;
  std::string unread_text_;  // the last line that no signature fitted
  uint64_t unread_number_ = 0;
};

}  // namespace

Format kernel_log_format() {
  std::vector<std::string_view> cues = signature_cues();
  cues.push_back(journal_boot_mark);
  cues.push_back(older_journal_boot_mark);
  return {.name = "kernel log",
          .sample = "[ 1451.785035] NVRM: Xid (PCI:0000:3b:00): 79, pid=812, GPU has fallen off the bus.\n",
          .by_text = make_text_parser<KernelLogParser>,
          .opening = {.cues = cues, .is_in_logs = true},
          .for_redact = {.layout = LineLayout::kernel_log}};
}

}  // namespace topotriage
