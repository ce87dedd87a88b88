// The logs of Fabric Manager, NVLSM and IMEX, and what CUDA and NCCL say about the fabric:
//
//   Mar 03 18:39:18 node1 nv-fabricmanager[912]: Connected to 1 node.
//   [Mar 03 2025 18:39:20] [ERROR] [tid 930] detected NVSwitch fatal error 24007 on fid 0 ...
//   Mar 03 18:39:21 123456 [85BA8640] 0x02 -> osm_spst_rcv_process: Switch 0xb1 ...
#include <algorithm>
#include <array>
#include <set>

#include "parsers/facts/text.h"
#include "parsers/formats/format.h"
#include "parsers/formats/log/event_reducer.h"
#include "parsers/formats/log/log_prefix.h"
#include "parsers/formats/log/service_matcher.h"

namespace topotriage {
namespace {

constexpr size_t longest_service_message = 4096;

// One message, which a paste may have wrapped over several lines.
struct ServiceMessage {
  std::string quote;  // as the input has it
  uint64_t first_number = 0;
  uint64_t last_number = 0;
  Moment when;
  std::string text;  // without prefixes
  std::optional<Service> writer;
  bool is_error = false;
  std::optional<ServiceMatch> match;
};

std::optional<Service> service_of_tag(std::string_view tag) {
  if (tag.starts_with("nv-fabricmanage") || tag.starts_with("nvidia-fabricmanager")) {
    return Service::fabric_manager;
  }
  if (tag.starts_with("nvidia-imex")) {
    return Service::imex;
  }
  if (tag == "OpenSM" || tag == "nvlsm") {
    return Service::nvlsm;
  }
  return std::nullopt;
}

// The journal holds Fabric Manager's errors without their level.
bool sounds_like_failure(std::string_view text) {
  constexpr std::array<std::string_view, 5> openings = {"failed to", "unable to", "cannot", "error", "fatal"};
  const std::string lower = to_lower(text);
  return contains(lower, "aborting") || contains(lower, "failed with") ||
         std::ranges::any_of(openings, [&](std::string_view opening) { return lower.starts_with(opening); });
}

// The words of a message without its numbers, so that repeats of one error make one event.
std::string wording_of(std::string_view text) {
  constexpr size_t most_words = 8;
  std::vector<std::string_view> words = split_words(text);
  std::erase_if(words, [](std::string_view word) { return std::ranges::any_of(word, is_digit); });
  words.resize(std::min(words.size(), most_words));
  return fmt::format("{}", fmt::join(words, " "));
}

class ServiceLogParser : public TextParser {
 public:
  explicit ServiceLogParser(TextContext& context)
      : context_(context), pending_context_(context), reducer_(pending_context_) {}

  bool read(const Line& line) override {
    const LogLine log = split_log_prefix(line.text.substr(0, longest_service_message));
    const bool is_adjacent = pending_ && pending_->last_number + 1 == line.number;
    if (is_adjacent && !log.has_prefix && !log.message.empty() && unwrap(log.message)) {
      pending_->last_number = line.number;
      return true;
    }
    const bool follows_ours = is_adjacent && is_ours(*pending_);
    finish();
    if (log.message.empty() || log.tag == "kernel" || contains(log.message, "NVRM:")) {
      return false;
    }
    if (pending_context_.section_number != context_.section_number) {
      pending_context_.section_number = context_.section_number;
      pending_context_.section = context_.section;
      last_writer_.reset();
    }
    pending_ = take_apart(line, log, follows_ours);
    return is_ours(*pending_);
  }

  void finish() override {
    if (pending_ && pending_->match) {
      record_match(*pending_);
    } else if (pending_ && pending_->is_error) {
      record_unknown_error(*pending_);
    }
    pending_.reset();
  }

 private:
  static bool is_ours(const ServiceMessage& message) { return message.match || message.writer; }

  // Fabric Manager and IMEX share one file format.
  Service writer_of_file() const {
    if (last_writer_) {
      return *last_writer_;
    }
    const bool is_imex = contains(base_name(context_.source), "imex") || contains(context_.section, "imex");
    return is_imex ? Service::imex : Service::fabric_manager;
  }

  ServiceMessage take_apart(const Line& line, const LogLine& log, bool follows_ours) {
    ServiceMessage message{.quote = std::string(TextContext::excerpt(line)),
                           .first_number = line.number,
                           .last_number = line.number,
                           .when = log.when,
                           .writer = service_of_tag(log.tag)};
    std::string_view text = log.message;
    if (const std::string_view marker = "] [tid "; contains(text, marker)) {
      const std::string_view level = before(text, marker);
      message.is_error =
          level.ends_with("[ERROR") || level.ends_with("[FATAL") || level.ends_with("[CRITICAL");
      message.writer = message.writer.value_or(writer_of_file());
      text = after(after(text, marker), "]");
    } else if ((follows_ours || message.writer) && consume(text, "[ERROR]")) {
      message.is_error = true;
      message.writer = message.writer.value_or(writer_of_file());
    } else if (contains(text, "] 0x0") && contains(text, " -> ")) {
      message.writer = Service::nvlsm;
    } else if (message.writer == Service::fabric_manager) {
      message.is_error = sounds_like_failure(text);
    }
    message.text = trim(text);
    message.match = match_service_message(message.text, {.is_logged = message.writer.has_value()});
    return message;
  }

  // Joins a line to the pending message if a signature runs across the break, between words or inside one.
  bool unwrap(std::string_view rest) {
    if (pending_->text.size() + rest.size() > longest_service_message) {
      return false;
    }
    for (const std::string_view gap : {" ", ""}) {
      std::string joined = fmt::format("{}{}{}", pending_->text, gap, rest);
      const size_t seam = pending_->text.size() + gap.size();
      auto match = match_service_message(joined, {.is_logged = pending_->writer.has_value(), .seam = seam});
      // A message that ends in a number would otherwise run on into a line that starts with an address.
      const bool runs_on =
          match && gap.empty() && std::string_view(joined).substr(match->end).starts_with(':');
      if (match && !runs_on) {
        pending_->text = std::move(joined);
        pending_->quote.append(gap).append(rest);
        pending_->match = std::move(match);
        return true;
      }
    }
    return false;
  }

  void record_match(ServiceMessage& message) {
    const ServiceSignature& signature = *message.match->signature;
    if (signature.kind.empty()) {
      return;
    }
    if (signature.kind.starts_with("imex-")) {
      last_writer_ = Service::imex;
    } else if (signature.kind.starts_with("fm-")) {
      last_writer_ = Service::fabric_manager;
    }

    std::map<std::string, std::string>& fields = message.match->fields;
    EventKey key{.kind = signature.kind, .variant = signature.variant};
    if (const auto code = fields.extract("code")) {
      key.code = parse_integer(code.mapped());
    }
    if (const auto device = fields.extract("device")) {
      key.device = parse_address(device.mapped());
    }
    if (key.variant.empty()) {
      std::vector<std::string_view> values;
      for (const auto& field : fields) {
        values.emplace_back(field.second);
      }
      key.variant =
          keep_variant(fmt::format("{}", fmt::join(values, " ")), context_.facts.limits.events.value);
    }
    record(key, message, std::move(fields));
  }

  void record_unknown_error(const ServiceMessage& message) {
    constexpr size_t most_wordings = 50;
    const std::string_view kind = message.writer == Service::imex ? "imex-error" : "fm-error";
    const std::string_view variant = keep_variant(wording_of(message.text), most_wordings);
    record({.kind = kind, .variant = variant}, message, {});
  }

  // Past `most` variants, new ones are counted together.
  std::string_view keep_variant(std::string variant, size_t most) {
    if (variants_.size() >= most && !variants_.contains(variant)) {
      return {};
    }
    return *variants_.insert(std::move(variant)).first;
  }

  void record(const EventKey& key, const ServiceMessage& message,
              std::map<std::string, std::string> details) {
    LogEvent* event = reducer_.record(key, {message.quote, message.first_number}, message.when);
    if (event != nullptr && event->count == 1) {
      event->details = std::move(details);
    }
  }

  TextContext& context_;
  TextContext pending_context_;  // still in the pending message's section when the scanner has left it
  EventReducer reducer_;
  std::optional<ServiceMessage> pending_;  // recorded once the next line shows that it is whole
  std::optional<Service> last_writer_;
  std::set<std::string> variants_;  // the reducer's keys point into it
};

}  // namespace

Format service_log_format() {
  std::vector<std::string_view> cues = service_signature_cues();
  // Errors that no signature knows, and the first halves of wrapped lines.
  cues.insert(cues.end(), {"[ERROR] [tid", "[FATAL] [tid", "[CRITICAL] [tid", "nv-fabricmanage",
                           "nvidia-imex[", "detected NVSwitch"});
  return {.name = "fabric service log",
          .sample = "Mar 03 18:39:18 node1 nv-fabricmanager[912]: Connected to 1 node.\n",
          .by_text = make_text_parser<ServiceLogParser>,
          .opening = {.cues = cues, .is_in_logs = true},
          .for_redact = {.layout = LineLayout::service_log}};
}

}  // namespace topotriage
