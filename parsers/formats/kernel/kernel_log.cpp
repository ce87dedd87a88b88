#include "parsers/formats/kernel/kernel_log.h"

#include <optional>
#include <vector>

#include "parsers/facts/text.h"
#include "parsers/formats/kernel/signatures.h"
#include "parsers/formats/literal_set.h"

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
    static const LiteralSet cues(signature_cues());
    if (line.text.starts_with(journal_boot_mark) || line.text.starts_with(older_journal_boot_mark)) {
      log_.boots().see_reboot_mark({.line = line});
      return false;  // services' journals have these too
    }
    const auto hit = cues.find_any(line.text);
    if (!hit && !log_.boots().wants_more_lines()) {
      return false;
    }
    if (hit && signatures_[*hit].read == read_aer_status && !log_.is_new() &&
        !log_.boots().wants_more_lines()) {
      return true;  // only an event's first status is kept
    }
    const std::optional<KernelLine> kernel_line = read_kernel_line(line);
    if (!kernel_line) {
      return false;
    }
    if (hit && (read_storm_line(signatures_[*hit], *kernel_line) || read_by_patterns(*kernel_line))) {
      return true;
    }
    // Taking a line brings the next one, so quiet lines are taken only until they show a real log.
    if (log_.boots().wants_more_lines() && looks_like_kernel(*kernel_line)) {
      log_.boots().see(*kernel_line);
      return true;
    }
    return false;
  }

  void finish() override { log_.boots().finish(); }

 private:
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
};

}  // namespace

TextFormat kernel_log_format() {
  std::vector<std::string_view> cues = signature_cues();
  cues.push_back(journal_boot_mark);
  cues.push_back(older_journal_boot_mark);
  return {"kernel log", make_text_parser<KernelLogParser>, cues};
}

}  // namespace topotriage
