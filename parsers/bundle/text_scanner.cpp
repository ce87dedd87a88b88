#include "parsers/bundle/text_scanner.h"

#include <algorithm>
#include <bit>
#include <set>

#include "parsers/bundle/format_table.h"
#include "parsers/bundle/line_reader.h"
#include "parsers/bundle/paste_marks.h"
#include "parsers/bundle/sections.h"
#include "parsers/facts/text.h"
#include "parsers/formats/log/journal_json.h"
#include "parsers/formats/log/log_prefix.h"
#include "parsers/rulebook/literal_set.h"

namespace topotriage {
namespace {

// A bit for each row of text_formats().
using FormatSet = uint64_t;

// Which formats may want a line, worked out once from the table.
class CueIndex {
 public:
  CueIndex() {
    std::vector<std::string_view> cues;
    FormatSet bit = 1;
    for (const TextFormat& format : text_formats()) {
      (format.cues.empty() ? listings : logs) |= bit;
      cues.insert(cues.end(), format.cues.begin(), format.cues.end());
      format_of_cue_.resize(cues.size(), bit);
      bit <<= 1;
    }
    cues_.emplace(cues);
  }

  FormatSet cued_by(std::string_view text, std::vector<size_t>& scratch) const {
    scratch.clear();
    cues_->find_all(text, scratch);
    FormatSet formats = 0;
    for (const size_t cue : scratch) {
      formats |= format_of_cue_[cue];
    }
    return formats;
  }

  FormatSet listings = 0;
  FormatSet logs = 0;

 private:
  std::optional<LiteralSet> cues_;
  std::vector<FormatSet> format_of_cue_;
};

const CueIndex& cue_index() {
  static const CueIndex index;
  return index;
}

class TextScanner {
 public:
  TextScanner(const std::string& source, Facts& facts, ReadObserver* observer)
      : context_{facts, source}, source_{source}, observer_(observer) {}

  void scan(ByteStream& bytes) {
    const Limit& line_limit = context_.facts.limits.line_bytes;
    LineReader reader(bytes, line_limit.value);
    for (std::string_view lines = reader.next_lines(); !lines.empty(); lines = reader.next_lines()) {
      if (source_.lines == 0) {
        is_fan_out_ = looks_like_fan_out(lines);
      }
      while (!lines.empty()) {
        const size_t end = std::min(lines.find('\n'), lines.size() - 1);
        const Line line{trim_right(lines.substr(0, end)), ++source_.lines};
        const LineUse use = read_line(line);
        if (observer_ != nullptr) {
          observer_->on_line(line, use, use == LineUse::taken ? text_formats()[*last_taker_].name : "");
        }
        lines.remove_prefix(end + 1);
      }
    }
    if (reader.has_cut_a_line()) {
      context_.facts.add_error(line_limit.exceeded_in(context_.source));
    }
    finish();
  }

 private:
  static constexpr uint64_t opening_lines = 200;

  // Nearly every line of a long input has a plain time stamp, and skips the tests for marks and headings.
  bool is_plain_log_line(std::string_view text) const {
    constexpr size_t seventh_decimal = 26;  // kubectl's stamp has one
    return !sections_.expects_heading() && starts_with_time_stamp(text) &&
           !(text.size() > seventh_decimal && text[19] == '.' && is_digit(text[seventh_decimal]));
  }

  LineUse read_line(const Line& raw) {
    if (is_plain_log_line(raw.text)) {
      if (sections_.is_muted() || !offer(raw, 0)) {
        return LineUse::none;
      }
      note_host(sections_.prompt_host(), raw);
      return LineUse::taken;
    }
    const bool is_fan_out = is_fan_out_ || sections_.is_fan_out();
    const UnmarkedLine unmarked = remove_paste_marks(raw.text, is_fan_out);
    const Line line{unmarked.text, raw.number};

    const int section_before = context_.section_number;
    const bool is_heading = sections_.read(line);
    if (context_.section_number != section_before) {
      opening_ends_at_ = line.number + opening_lines;
    }
    if (is_heading || sections_.is_muted()) {
      return is_heading ? LineUse::heading : LineUse::none;
    }
    if (is_journal_json(trim_left(line.text))) {
      return offer_journal_entry(line) ? LineUse::journal_entry : LineUse::none;
    }
    if (is_first_person_prose(line.text) ||
        !offer(line, starts_with_time_stamp(line.text) ? 0 : index_.listings)) {
      return LineUse::none;
    }
    note_host(is_fan_out && !unmarked.host.empty() ? unmarked.host : sections_.prompt_host(), raw);
    return LineUse::taken;
  }

  bool offer_journal_entry(const Line& line) {
    if (line.number > opening_ends_at_ && index_.cued_by(line.text, cues_found_) == 0) {
      return false;
    }
    const std::optional<std::string> text = journal_json_as_text(line.text);
    if (!text) {
      context_.report(
          ErrorType::dump_malformed,
          fmt::format("line {}: a journal entry is not valid JSON, or far too long", line.number));
      return false;
    }
    bool is_taken = false;
    for (const std::string_view part : split(*text, '\n')) {
      is_taken |= offer({trim_right(part), line.number}, 0);
    }
    return is_taken;
  }

  bool offer(const Line& line, FormatSet candidates) {
    FormatSet declined = 0;
    if (last_taker_) {
      if (parsers_[*last_taker_]->read(line)) {
        return true;
      }
      declined = FormatSet{1} << *last_taker_;
      last_taker_.reset();
    }
    if (line.text.empty()) {
      return false;
    }
    candidates |= line.number <= opening_ends_at_ ? index_.logs : index_.cued_by(line.text, cues_found_);
    for (candidates &= ~declined; candidates != 0; candidates &= candidates - 1) {
      const int format = std::countr_zero(candidates);
      if (parser(format).read(line)) {
        last_taker_ = format;
        recognized_ |= FormatSet{1} << format;
        return true;
      }
    }
    return false;
  }

  TextParser& parser(size_t format) {
    if (!parsers_[format]) {
      parsers_[format] = text_formats()[format].make_parser(context_);
    }
    return *parsers_[format];
  }

  void note_host(std::string_view host, const Line& line) {
    constexpr size_t most_hosts = 1000;
    if (!host.empty() && !hosts_.contains(host) && hosts_.size() < most_hosts) {
      hosts_.emplace(host);
      context_.facts.host.prefixed_names.push_back({std::string(host), context_.evidence(line)});
    }
  }

  void finish() {
    for (size_t format = 0; format < parsers_.size(); ++format) {
      if (parsers_[format]) {
        parsers_[format]->finish();
      }
      if ((recognized_ >> format & 1) != 0) {
        source_.formats.emplace(text_formats()[format].name);
      }
    }
    sections_.finish();
    if (sections_.is_bug_report()) {
      source_.formats.emplace("nvidia-bug-report");
    }
    if (observer_ != nullptr) {
      observer_->on_text_end(source_);
    }
    context_.facts.sources.push_back(std::move(source_));
  }

  const CueIndex& index_ = cue_index();
  TextContext context_;
  Source source_;
  ReadObserver* observer_;
  Sections sections_{context_};
  std::vector<std::unique_ptr<TextParser>> parsers_{text_formats().size()};
  std::optional<size_t> last_taker_;
  FormatSet recognized_ = 0;
  uint64_t opening_ends_at_ = opening_lines;
  bool is_fan_out_ = false;
  std::set<std::string, std::less<>> hosts_;
  std::vector<size_t> cues_found_;
};

}  // namespace

void scan_text(ByteStream& bytes, const std::string& source, Facts& facts, ReadObserver* observer) {
  TextScanner(source, facts, observer).scan(bytes);
}

}  // namespace topotriage
