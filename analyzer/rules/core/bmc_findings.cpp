#include "analyzer/rules/core/bmc_findings.h"

#include <algorithm>
#include <map>
#include <utility>

#include "parsers/facts/text.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

// The log spans years, so only a date says which boot it was. A state is of the present one.
int boot_of_bmc_fault(const Machine& machine, const BmcFault& fault) {
  const std::optional<Origin>& load = machine.timeline.driver_load;
  const bool is_earlier =
      load && wall_seconds_between(fault.records.back().when, boot_time_of(load->when)) > 0.0;
  return is_earlier && !fault.is_state() && !fault.is_old ? -1 : 0;
}

LogEvent event_of_bmc_fault(const Machine& machine, const BmcFault& fault, const Rule& entry) {
  const BmcRecord& first = fault.records.front();
  const BmcRecord& last = fault.records.back();
  return {.kind = event::bmc_event,
          .rule = &entry,
          .variant = fault.part,
          .boot = boot_of_bmc_fault(machine, fault),
          .count = fault.records.size(),
          .first = {.when = first.when, .evidence = first.evidence},
          .last = {.when = last.when, .evidence = last.evidence},
          .details = {{"sensor", last.sensor}, {"text", last.text}}};
}

template <typename TextOf>
std::string list_each_once(const BmcFaults& faults, size_t most, TextOf text_of) {
  constexpr size_t most_looked_at = 100;
  std::vector<std::string> texts;
  for (const BmcFault* fault : faults) {
    std::string text = text_of(*fault);
    if (!text.empty() && texts.size() < most_looked_at && std::ranges::count(texts, text) == 0) {
      texts.push_back(std::move(text));
    }
  }
  return list_in_words(texts, most);
}

const BmcRecord* last_logged_record(const BmcFault& fault) {
  const auto last = std::find_if(fault.records.rbegin(), fault.records.rend(),
                                 [](const BmcRecord& record) { return !record.is_reading; });
  return last == fault.records.rend() ? nullptr : &*last;
}

// As the log has it, so that the reader finds the row.
std::string bmc_time_phrase(const Moment& when) {
  std::string phrase = iso_time({.local = when.local, .has_year = true}).value_or("");
  std::ranges::replace(phrase, 'T', ' ');
  return when.offset == std::chrono::minutes(0) ? phrase + " UTC" : phrase;
}

void say_what_was_logged(const BmcFaults& faults, const FindingBuilder& finding) {
  const std::string quoted = list_each_once(faults, 2, [](const BmcFault& fault) {
    const std::string_view text = fault.records.back().text;
    return fmt::format("\"{}\"", text.substr(0, text.size() - (text.ends_with('.') ? 1 : 0)));
  });
  const BmcRecord* latest = nullptr;
  ptrdiff_t times = 0;
  for (const BmcFault* fault : faults) {
    times = std::max(times, std::ranges::count(fault->records, false, &BmcRecord::is_reading));
    const BmcRecord* record = last_logged_record(*fault);
    if (record != nullptr && (latest == nullptr || record->when.local > latest->when.local)) {
      latest = record;
    }
  }
  if (latest == nullptr) {
    finding.say("The BMC's sensor reads {}.", quoted);
    return;
  }
  finding.say("The BMC logged {}{}{} {}.", quoted,
              faults.size() != 1 || times < 2 ? ""
              : times == 2                    ? " twice"
                                              : fmt::format(" {} times", times),
              times > 1 ? ", last" : "",
              latest->when.local ? "on " + bmc_time_phrase(latest->when) : "while its clock was not set");
}

void say_whether_it_holds(const BmcFaults& faults, const FindingBuilder& finding) {
  const auto any = [&](auto test) { return std::ranges::any_of(faults, test); };
  if (faults.front()->is_history()) {
    finding.say("{}", any([](const BmcFault* fault) { return !fault->ending; }) ? "That was long ago."
                                                                                : "It has ended since.");
  } else if (any([](const BmcFault* fault) { return fault->is_state() && fault->keeps_returning; })) {
    finding.say("It keeps coming back.");
  } else if (any([](const BmcFault* fault) { return fault->records.back().is_reading; })) {
    finding.say("The fault is still present.");
  } else if (any([](const BmcFault* fault) { return fault->is_state(); }) &&
             faults.front()->meaning->code != code::unexplained_error) {
    finding.say("The log shows no recovery.");
  }
}

}  // namespace

std::vector<BmcFaults> bmc_faults_by_part(const Machine& machine,
                                          const std::function<bool(const BmcFault&)>& is_wanted) {
  std::map<std::string, BmcFaults> by_part;
  BmcFaults history;
  for (const BmcFault& fault : machine.server.bmc_faults) {
    if (is_wanted(fault)) {
      (fault.is_history() ? history : by_part[to_lower(fault.part)]).push_back(&fault);
    }
  }
  std::erase_if(history, [&](const BmcFault* fault) { return by_part.contains(to_lower(fault->part)); });
  std::vector<BmcFaults> groups;
  groups.reserve(by_part.size() + 1);
  for (auto& [part, faults] : by_part) {
    groups.push_back(std::move(faults));
  }
  if (!history.empty()) {
    groups.push_back(std::move(history));
  }
  return groups;
}

std::optional<int> number_in_bmc_fault(const BmcFault& fault, std::string_view kind) {
  const bool is_of_kind = fault.meaning->topic == BmcTopic::driver_error && before(fault.level, " ") == kind;
  return is_of_kind ? parse_integer(after(fault.level, " ")) : std::nullopt;
}

FindingBuilder report_bmc_faults(const Machine& machine, const BmcFaults& faults, std::string_view words,
                                 Severity severity, Verdicts& out) {
  const std::string parts = list_each_once(faults, 4, [](const BmcFault& fault) { return fault.part; });
  const FindingBuilder builder =
      out.fail(Subject::host()).rate(severity).brief(std::string(out.definition->brief));
  builder.say("{}{}.", words, parts.empty() ? "" : fmt::format(" ({})", parts));
  say_what_was_logged(faults, builder);
  say_whether_it_holds(faults, builder);

  Finding& finding = builder.finding();
  finding.part = faults.front()->part;
  finding.is_history = faults.front()->is_history();
  for (const BmcFault* fault : faults) {
    finding.events.push_back(event_of_bmc_fault(machine, *fault, *out.definition));
    builder.cite(fault->records.back().evidence).cite(fault->records.front().evidence);
    if (fault->ending) {
      builder.cite(fault->ending->evidence);
    }
  }
  if (finding.is_history || (severity == Severity::info && finding.code != code::unexplained_error)) {
    builder.rate(Severity::info).advise(Action::none, "Nothing, unless it comes back.");
  }
  return builder;
}

void add_advice_of_bmc(const BmcFaults& faults, Finding& finding) {
  const std::string& advice = faults.front()->records.back().advice;
  if (finding.action != Action::none && !advice.empty() && advice != "None.") {
    finding.fix += fmt::format(" The BMC advises: {}", advice);
  }
}

}  // namespace topotriage
