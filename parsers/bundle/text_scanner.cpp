#include "parsers/bundle/text_scanner.h"

#include <algorithm>

#include "parsers/bundle/host_lanes.h"
#include "parsers/bundle/paste_marks.h"
#include "parsers/bundle/sections.h"
#include "parsers/bundle/unwrapping_reader.h"
#include "parsers/facts/text.h"
#include "parsers/formats/job/job_log_reader.h"
#include "parsers/formats/log/journal_json.h"
#include "parsers/formats/log/log_prefix.h"

namespace topotriage {
namespace {

class TextScanner {
 public:
  TextScanner(const std::string& source, Facts& facts, ReadObserver* observer)
      : context_{facts, source}, source_{source}, observer_(observer) {
    context_.job = &job_;
  }

  void scan(ByteStream& bytes) {
    const Limit& line_limit = context_.facts.limits.line_bytes;
    UnwrappingReader reader(bytes, context_.facts, source_);
    for (std::string_view lines = reader.next_lines(); !lines.empty(); lines = reader.next_lines()) {
      if (source_.lines == 0) {
        is_fan_out_ = looks_like_fan_out(lines);
      }
      while (!lines.empty()) {
        const size_t end = std::min(lines.find('\n'), lines.size() - 1);
        const Line line{trim_right(lines.substr(0, end)), ++source_.lines};
        const LineUse use = read_line(line);
        if (observer_ != nullptr) {
          observer_->on_line(line, use, use == LineUse::taken ? taker_ : nullptr);
        }
        lines.remove_prefix(end + 1);
      }
    }
    if (reader.has_cut_a_line()) {
      context_.facts.add_error(line_limit.exceeded_in(context_.source));
    }
    finish();
    reader.finish();
    context_.facts.sources.push_back(std::move(source_));
  }

 private:
  // Nearly every line of a long input has a plain time stamp, and skips the tests for marks and headings.
  bool is_plain_log_line(std::string_view text) const {
    constexpr size_t seventh_decimal = 26;  // kubectl's stamp has one
    return !sections_.expects_heading() && starts_with_time_stamp(text) &&
           !(text.size() > seventh_decimal && text[19] == '.' && is_digit(text[seventh_decimal]));
  }

  LineUse read_line(const Line& raw) {
    if (job_.is_watching() && !sections_.is_muted()) {
      if (const std::optional<bool> is_of_use = job_.read_if_own(raw)) {
        taker_ = &job_log_format();
        return *is_of_use ? LineUse::taken : LineUse::none;
      }
    }
    context_.host = {};
    if (is_plain_log_line(raw.text)) {
      return !sections_.is_muted() && offer(formats_for({}, raw), raw, true) ? LineUse::taken : LineUse::none;
    }
    const bool is_fan_out = is_fan_out_ || sections_.is_fan_out();
    const UnmarkedLine unmarked = remove_paste_marks(raw.text, is_fan_out);
    const Line line{unmarked.text, raw.number, unmarked.task};

    context_.host = unmarked.host;

    const int section_before = context_.section_number;
    const bool is_heading = sections_.read(line);
    if (context_.section_number != section_before) {
      lanes_.start_section(line.number);
    }
    if (is_heading || sections_.is_muted()) {
      return is_heading ? LineUse::heading : LineUse::none;
    }
    const bool is_stamped = starts_with_time_stamp(line.text);
    TextFormats& formats = formats_for(is_fan_out || is_stamped ? unmarked.host : "", line);
    if (is_journal_json(trim_left(line.text))) {
      return offer_journal_entry(formats, line) ? LineUse::journal_entry : LineUse::none;
    }
    return !is_first_person_prose(line.text) && offer(formats, line, is_stamped) ? LineUse::taken
                                                                                 : LineUse::none;
  }

  TextFormats& formats_for(std::string_view prefix, const Line& line) {
    return prefix.empty() ? lanes_.formats_for(sections_.prompt_host(), !sections_.is_under_banner(), line)
                          : lanes_.formats_for(prefix, /*is_prompt=*/false, line);
  }

  bool offer_journal_entry(TextFormats& formats, const Line& line) {
    if (!formats.may_want_log_line(line) && !context_.facts.window.is_set()) {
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
      is_taken |= offer(formats, {trim_right(part), line.number}, true);
    }
    return is_taken;
  }

  bool offer(TextFormats& formats, const Line& line, bool is_stamped) {
    if (TimeWindow& window = context_.facts.window;
        window.is_set() && window.excludes(split_log_prefix(line.text).when)) {
      ++window.lines_left_out;
      source_.formats.emplace("dated log");
      return false;
    }
    taker_ = formats.offer(line, is_stamped);
    if (taker_ != nullptr && !taker_->is_of_job) {
      lanes_.note_taken(line);
    }
    return taker_ != nullptr;
  }

  void finish() {
    lanes_.finish(source_.formats);
    job_.finish(source_.formats);
    sections_.finish();
    if (sections_.is_bug_report()) {
      source_.formats.emplace("nvidia-bug-report");
    }
    if (observer_ != nullptr) {
      observer_->on_text_end(source_);
    }
  }

  TextContext context_;
  Source source_;
  ReadObserver* observer_;
  Sections sections_{context_};
  JobLogReader job_{context_};
  HostLanes lanes_{context_};
  const Format* taker_ = nullptr;  // of the line last offered
  bool is_fan_out_ = false;
};

}  // namespace

void scan_text(ByteStream& bytes, const std::string& source, Facts& facts, ReadObserver* observer) {
  TextScanner(source, facts, observer).scan(bytes);
}

}  // namespace topotriage
