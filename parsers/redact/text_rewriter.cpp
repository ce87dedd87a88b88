#include "parsers/redact/text_rewriter.h"

#include <limits>

#include "parsers/bundle/line_reader.h"
#include "parsers/bundle/paste_marks.h"
#include "parsers/facts/text.h"
#include "parsers/formats/pci/hex_dump.h"
#include "parsers/redact/attribute_files.h"
#include "parsers/redact/device_data.h"
#include "parsers/redact/json_lines.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

constexpr size_t bytes_in_hex_row = 16;

// A command whose output is of no use may be anything. After a bare prompt, its name has to stay.
std::string without_unused_command(std::string_view heading) {
  static const Pattern command(R"(^(.*?\w@.*?[$#]) +\S|^(.*?(?:[$#%]|❯) (?:sudo )?\S+) )");
  const std::optional<Captures> found = command.find(heading);
  return found ? fmt::format("{}{} {}", (*found)[1], (*found)[2], removal_mark) : std::string(heading);
}

class TextRewriter {
 public:
  TextRewriter(const KeptMember& file, Spool& output, Scrubber& scrubber, const IsKept& is_kept)
      : file_(file), output_(output), scrubber_(scrubber), is_kept_(is_kept) {}

  void add(LineKind kind, std::string_view line) {
    if (kind == LineKind::lspci && add_hex_row(line)) {
      return;
    }
    // Some pastes double every line break.
    if (!rows_.empty() && line.empty()) {
      ++rows_.back().blank_lines_after;
      return;
    }
    finish();
    output_.append(rewrite(kind, line).append("\n"));
  }

  // Where the serial number lies is known only from all the rows of a function.
  void finish() {
    if (rows_.empty()) {
      return;
    }
    const std::string config = redact_config_space(config_, scrubber_.pseudonyms());
    for (size_t row = 0; row < rows_.size(); ++row) {
      std::string line = rows_[row].start;
      for (const char byte : config.substr(row * bytes_in_hex_row, bytes_in_hex_row)) {
        line += fmt::format(" {:02x}", static_cast<uint8_t>(byte));
      }
      output_.append(line.append(1 + rows_[row].blank_lines_after, '\n'));
    }
    rows_.clear();
    config_.clear();
  }

 private:
  struct HexRow {
    std::string start;  // up to the colon after the offset
    size_t blank_lines_after = 0;
  };

  bool add_hex_row(std::string_view line) {
    const std::string_view row = trim_left(remove_paste_marks(line, true).text);
    if (row.starts_with("00:")) {
      finish();
    }
    if (row.empty() || !read_config_row(row, config_)) {
      return false;
    }
    const auto marks = static_cast<size_t>(row.data() - line.data());
    const std::string start = fmt::format("{}{}:", scrubber_.scrub(line.substr(0, marks)), before(row, ":"));
    if (config_.size() > rows_.size() * bytes_in_hex_row) {
      rows_.push_back({start});
      return true;
    }
    // Rows after a gap are not used, and there is no telling what they hold.
    finish();
    output_.append(start + " 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00\n");
    return true;
  }

  std::string rewrite(LineKind kind, std::string_view line) {
    switch (kind) {
      case LineKind::filler:
        return std::string(line);
      case LineKind::heading:
        return scrubber_.scrub(file_.used_headings.at(headings_++) ? std::string(line)
                                                                   : without_unused_command(line));
      case LineKind::journal_entry:
        return redact_journal_entry(line, scrubber_);
      case LineKind::dump:
        return redact_dump_line(line, scrubber_);
      case LineKind::lspci:
        return rewrite_lspci_line(line);
      case LineKind::manifest:
        return rewrite_manifest_line(line);
      case LineKind::node_list:
        return redact_node_entry(line, scrubber_);
      case LineKind::text:
        break;
    }
    return scrubber_.scrub(line);
  }

  std::string rewrite_lspci_line(std::string_view line) {
    static const Pattern vpd_field(R"(^(.*?\[([A-Z]\w)\] [^:]*: *)(.*))");
    const std::optional<Captures> field = contains(line, "] ") ? vpd_field.find(line) : std::nullopt;
    if (!field) {
      return scrubber_.scrub(line);
    }
    return scrubber_.scrub((*field)[1]) + redact_vpd_value((*field)[2], (*field)[3], scrubber_);
  }

  // A file that is left out has no line count, or the copy would seem to have lost it.
  std::string rewrite_manifest_line(std::string_view line) {
    static const Pattern item(R"(^(.*?\bitem\s+(\S+)\s+\S+\s+\S+\s+)\d+(.*))");
    static const Pattern host(R"(^(\W*host\s+)(\S+)$)");
    if (const auto found = item.find(line); found && !is_kept_((*found)[2])) {
      return scrubber_.scrub(fmt::format("{}-{}", (*found)[1], (*found)[3]));
    }
    if (const auto found = host.find(line)) {
      return std::string((*found)[1]) + scrubber_.pseudonyms().replace(Identifier::host, (*found)[2]);
    }
    return scrubber_.scrub(line);
  }

  const KeptMember& file_;
  Spool& output_;
  Scrubber& scrubber_;
  const IsKept& is_kept_;
  size_t headings_ = 0;
  std::vector<HexRow> rows_;
  std::string config_;
};

}  // namespace

void rewrite_text(const KeptMember& file, Spool& input, Spool& output, Scrubber& scrubber,
                  const IsKept& is_kept) {
  TextRewriter rewriter(file, output, scrubber, is_kept);
  SpoolStream records(input, file.content);
  LineReader reader(records, std::numeric_limits<size_t>::max());
  for (std::string_view lines = reader.next_lines(); !lines.empty(); lines = reader.next_lines()) {
    for (; !lines.empty(); lines = after(lines, "\n")) {
      rewriter.add(static_cast<LineKind>(lines.front()), before(lines, "\n").substr(1));
    }
  }
  rewriter.finish();
}

}  // namespace topotriage
