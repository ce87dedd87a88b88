// systemctl status, is-active and list-units, and systemctl's refusals.
#include "parsers/facts/text.h"
#include "parsers/formats/format.h"
#include "parsers/formats/log/log_prefix.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

constexpr std::string_view unit_status_sample = R"(
× nvidia-fabricmanager.service - NVIDIA fabric manager service
     Loaded: loaded (/lib/systemd/system/nvidia-fabricmanager.service; enabled; preset: enabled)
     Active: failed (Result: exit-code) since Mon 2025-03-03 18:39:18 UTC; 2h ago
)";

std::optional<Service> unit_named_in(std::string_view text) {
  const bool is_fabric_manager = contains(text, "nvidia-fabricmanager");
  if (is_fabric_manager == contains(text, "nvidia-imex")) {
    return std::nullopt;
  }
  return is_fabric_manager ? Service::fabric_manager : Service::imex;
}

class UnitStatusParser : public TextParser {
 public:
  explicit UnitStatusParser(TextContext& context) : context_(context) {}

  bool read(const Line& line) override {
    const std::string_view text = trim(line.text);
    if (line.number != next_line_) {
      finish();
    }
    const bool is_taken = read_opening(text, line) || (unit_ && read_field(text, line));
    if (!is_taken) {
      finish();
    }
    next_line_ = line.number + 1;
    return is_taken;
  }

  void finish() override {
    std::vector<UnitStatus>& units = context_.facts.services.units;
    const bool says_something = unit_ && !(unit_->load_state.empty() && unit_->active_state.empty());
    if (says_something && context_.facts.has_room_for_record(units.size(), context_.source)) {
      units.push_back(std::move(*unit_));
    }
    unit_.reset();
  }

 private:
  void open(Service service, const Line& line) {
    finish();
    unit_ = UnitStatus{.service = service, .evidence = context_.evidence(line)};
  }

  bool read_opening(std::string_view text, const Line& line) {
    const std::optional<Service> service = unit_named_in(text);
    if (!service) {
      return !unit_ && read_answer_to_command(text, line);
    }
    static const Pattern heading(
        R"(^(?:\S{1,4} )?nvidia-\w+\.service(?: - (.*)| +(loaded|not-found|masked) +(\w+) +([\w-]+).*)?$)");
    static const Pattern refusal(R"((?:^|: )Unit (?:file )?\S+\.service )"
                                 R"((could not be found|not found|does not exist|is masked))");
    if (const auto row = heading.find(text)) {
      open(*service, line);
      unit_->load_state = (*row)[2];
      unit_->active_state = (*row)[3];
      unit_->detail = (*row)[4];
      read_activity((*row)[1], line);
      return true;
    }
    if (const auto reason = refusal.find(text)) {
      open(*service, line);
      unit_->load_state = (*reason)[1] == "is masked" ? "masked" : "not-found";
      finish();
      return true;
    }
    if (!unit_ && text.starts_with("Loaded: ")) {
      open(*service, line);
    }
    return false;
  }

  // The output of "is-active" or "status | grep Active" names no unit, but the command above it does.
  bool read_answer_to_command(std::string_view text, const Line& line) {
    const std::optional<Service> service = unit_named_in(context_.section);
    if (!service) {
      return false;
    }
    const bool is_one_word = text == "active" || text == "inactive" || text == "failed";
    if (!consume(text, "Active: ") && !(is_one_word && contains(context_.section, "is-active"))) {
      return false;
    }
    open(*service, line);
    read_activity(text, line);
    return true;
  }

  bool read_field(std::string_view text, const Line& line) {
    if (consume(text, "Loaded: ")) {
      unit_->load_state = before(text, " ");
      unit_->is_disabled = contains(text, ".service; disabled");
      return true;
    }
    if (consume(text, "Active: ")) {
      read_activity(text, line);
      return true;
    }
    static const Pattern other_field(
        R"(^(?:Drop-In|Invocation|Duration|Condition|Docs|Process|Main PID|Cntrl PID|Status|Tasks|Memory|)"
        R"(Mem peak|IP|IO|CPU|CGroup): |^(?:└|├|`-|\|-))");
    // The long lines above "Active:" are often wrapped, and some pastes double every line break.
    static const Pattern wrapped_end(R"(^[^(]*abled\)$|^/\S+\.d$|^$)");
    return other_field.matches(text) || (unit_->active_state.empty() && wrapped_end.matches(text));
  }

  void read_activity(std::string_view text, const Line& line) {
    static const Pattern activity(
        R"(^[*_`]*(active|inactive|failed|activating|deactivating|reloading)\b[*`]*)"
        R"((?: \((?:Result: )?([\w-]+))?)");
    static const Pattern since(
        R"(since \S+ (\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(?: [A-Z]{3,4}\b| [+-]\d{2,4})?))");
    const auto state = activity.find(text);
    if (!state) {
      return;
    }
    unit_->active_state = (*state)[1];
    unit_->detail = (*state)[2];
    unit_->evidence = context_.evidence(line);
    if (const auto time = since.find(text)) {
      // Read as a log's time stamp, so that the two can be compared.
      unit_->since = split_log_prefix(fmt::format("[{}] since", (*time)[1])).when;
    }
  }

  TextContext& context_;
  std::optional<UnitStatus> unit_;
  uint64_t next_line_ = 0;
};

}  // namespace

Format unit_status_format() {
  return {.name = "systemctl status",
          .sample = unit_status_sample,
          .by_text = make_text_parser<UnitStatusParser>,
          .opening = {.cues = {"nvidia-fabricmanager.service", "nvidia-imex.service"}, .is_in_logs = true},
          .for_redact = {.context = {{1, "^Loaded: "}}}};
}

}  // namespace topotriage
