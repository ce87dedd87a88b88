#include "parsers/bundle/text_formats.h"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "parsers/facts/text.h"
#include "parsers/rulebook/literal_set.h"

namespace topotriage {

// The formats' openings, arranged once for quick search. A format is its position in all_formats().
struct OpeningIndex {
  struct Start {
    std::string_view text;
    size_t format = 0;
  };

  OpeningIndex() {
    std::vector<std::string_view> all_cues = builtin_rulebook().cues();
    for (size_t format = 0; format < formats.size(); ++format) {
      const Opening& opening = formats[format].opening;
      all_cues.insert(all_cues.end(), opening.cues.begin(), opening.cues.end());
      format_of_cue.resize(all_cues.size() - rule_cues, format);
      for (const std::string_view start : opening.starts) {
        starts_by_first_byte.at(static_cast<uint8_t>(start.front())).push_back({start, format});
      }
      if (opening.test != nullptr) {
        tested.push_back(format);
      }
    }
    cues.emplace(all_cues);
  }

  const std::vector<Format>& formats = all_formats();
  const size_t rule_cues = builtin_rulebook().cues().size();
  std::optional<LiteralSet> cues;  // those of the built-in rules first, so that one search serves both
  std::vector<size_t> format_of_cue;
  std::array<std::vector<Start>, 256> starts_by_first_byte;
  std::vector<size_t> tested;
};

namespace {

const OpeningIndex& opening_index() {
  static const OpeningIndex index;
  return index;
}

bool wants_every_line(const Format& format) {
  const Opening& opening = format.opening;
  return format.by_text != nullptr && opening.starts.empty() && opening.cues.empty() &&
         opening.test == nullptr;
}

}  // namespace

TextFormats::TextFormats(TextContext& context)
    : index_(opening_index()), context_(context), log_(context), readers_(all_formats().size()) {
  for (size_t format = 0; format < readers_.size(); ++format) {
    if (wants_every_line(all_formats()[format])) {
      wake(format, std::numeric_limits<uint64_t>::max());
    }
  }
  start_section(0);
}

void TextFormats::start_section(uint64_t line_number) {
  for (size_t format = 0; format < readers_.size(); ++format) {
    if (all_formats()[format].opening.is_in_logs) {
      wake(format, line_number + opening_lines);
    }
  }
}

void TextFormats::pass_over(uint64_t lines) {
  const auto extend = [&](uint64_t& until) { until = std::max(until, until + lines); };
  for (Reader& reader : readers_) {
    extend(reader.offered_until);
  }
  extend(logs_offered_until_);
  extend(listings_offered_until_);
}

const Format* TextFormats::offer(const Line& line, bool is_stamped) {
  if (is_stamped && !last_taker_ && line.number > logs_offered_until_) {
    if (const Format* log = log_.read_if_storm_goes_on(line)) {
      return log;
    }
  }
  wake_by_cues(line, is_stamped);
  const bool may_be_taken = !is_stamped || last_taker_ || line.number <= logs_offered_until_;
  const Format* taker = may_be_taken ? offer_to_formats(line, is_stamped) : nullptr;
  const Format* log = log_.read(line, cues_found_, is_stamped, taker != nullptr);
  return taker != nullptr ? taker : log;
}

const Format* TextFormats::offer_to_formats(const Line& line, bool is_stamped) {
  const std::vector<Format>& formats = index_.formats;
  const std::optional<size_t> last_taker = std::exchange(last_taker_, std::nullopt);
  if (last_taker && read(*last_taker, line)) {
    return &formats[*last_taker];
  }
  if (line.text.empty()) {
    return nullptr;
  }
  if (!is_stamped) {
    wake_by_start(line);
  }
  if (line.number > logs_offered_until_ && (is_stamped || line.number > listings_offered_until_)) {
    return nullptr;
  }
  for (size_t format = 0; format < readers_.size(); ++format) {
    const bool is_offered = line.number <= readers_[format].offered_until && format != last_taker &&
                            (!is_stamped || formats[format].opening.is_in_logs);
    if (is_offered && read(format, line)) {
      return &formats[format];
    }
  }
  return nullptr;
}

bool TextFormats::may_want_log_line(const Line& line) {
  wake_by_cues(line, true);
  return line.number <= logs_offered_until_ || log_.may_want(line);
}

void TextFormats::wake_by_cues(const Line& line, bool is_stamped) {
  cues_found_.clear();
  constexpr size_t shortest_date = 15;
  const bool starts_with_date = is_stamped && line.text.size() > shortest_date && line.text.front() != '[';
  index_.cues->find_all(line.text.substr(starts_with_date ? shortest_date : 0), cues_found_);
  if (cues_found_.empty()) {
    return;
  }
  for (const size_t cue : cues_found_) {
    if (cue < index_.rule_cues) {
      continue;
    }
    const size_t format = index_.format_of_cue[cue - index_.rule_cues];
    if (index_.formats[format].opening.is_in_logs) {
      wake(format, line.number);
    } else if (!is_stamped) {
      wake(format, line.number + listing_reach);
    }
  }
  std::erase_if(cues_found_, [&](size_t cue) { return cue >= index_.rule_cues; });
}

void TextFormats::wake_by_start(const Line& line) {
  const Line unindented{trim_left(line.text), line.number};
  if (unindented.text.empty()) {
    return;
  }
  for (const auto& start : index_.starts_by_first_byte[static_cast<uint8_t>(unindented.text.front())]) {
    if (unindented.text.starts_with(start.text)) {
      wake(start.format, line.number + listing_reach);
    }
  }
  for (const size_t format : index_.tested) {
    if (index_.formats[format].opening.test(context_, unindented)) {
      wake(format, line.number + listing_reach);
    }
  }
}

void TextFormats::wake(size_t format, uint64_t until) {
  uint64_t& of_its_kind =
      index_.formats[format].opening.is_in_logs ? logs_offered_until_ : listings_offered_until_;
  of_its_kind = std::max(of_its_kind, until);
  readers_[format].offered_until = std::max(readers_[format].offered_until, until);
}

bool TextFormats::read(size_t format, const Line& line) {
  const Format& described = index_.formats[format];
  Reader& reader = readers_[format];
  if (!reader.parser) {
    reader.parser = described.by_text(context_);
  }
  if (!reader.parser->read(line)) {
    return false;
  }
  last_taker_ = format;
  reader.has_taken = true;
  if (!described.opening.is_in_logs) {
    wake(format, line.number + listing_reach);
  }
  return true;
}

void TextFormats::finish(std::set<std::string>& recognized) {
  log_.finish(recognized);
  for (size_t format = 0; format < readers_.size(); ++format) {
    if (readers_[format].parser) {
      readers_[format].parser->finish();
    }
    if (readers_[format].has_taken) {
      recognized.emplace(all_formats()[format].name);
    }
  }
}

}  // namespace topotriage
