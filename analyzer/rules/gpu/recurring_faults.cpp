// Faults that a restart clears and that keep coming back: on one GPU, in one slot, or on several GPUs in
// turn.
#include <algorithm>
#include <map>
#include <set>

#include "analyzer/rules/core/gpu_losses.h"
#include "analyzer/rules/gpu/xids.h"
#include "parsers/facts/text.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

// Twice may be chance.
constexpr size_t times_that_recur = 3;
constexpr double seconds_in_day = 86'400;

struct RecurringKind {
  Event event;
  std::string_view happened;  // "The same GPU ..."
};

// One time that a fault struck, on one GPU or on several at once.
struct Occasion {
  std::vector<LogEvent> events;
  std::set<Address> places;

  const LogEvent& first() const { return events.front(); }
};

using Occasions = std::vector<Occasion>;

// A GPU stays off the bus, so a later Xid 79 in the same boot means a restart that the log does not show.
// Other faults repeat their lines until the reset, and count once in a boot.
Occasions occasions_of(const LogEvents& events) {
  Occasions occasions;
  for (LogEvent& event : each_occurrence(events)) {
    if (!event.device) {
      continue;
    }
    const LogEvent* last = occasions.empty() ? nullptr : &occasions.back().first();
    if (last == nullptr || last->boot != event.boot ||
        (event.code == 79 &&
         seconds_between(last->first.when, event.first.when) > in_seconds(pause_before_recurrence))) {
      occasions.emplace_back();
    }
    occasions.back().places.insert(event.device->function_zero());
    occasions.back().events.push_back(std::move(event));
  }
  return occasions;
}

// Which card sat at an address in a boot, by the serial or UUID that the driver logs before its first Xid.
class CardHistory {
 public:
  explicit CardHistory(const Machine& machine) {
    const LogEvents identities = machine.timeline.of_kind(event::gpu_identity);
    for (const LogEvent* identity : identities) {
      learn(logged_detail(*identity, "uuid"), logged_detail(*identity, "serial"));
    }
    for (const Gpu* gpu : machine.gpus.records()) {
      if (gpu->is_listed_by_driver) {
        learn(gpu->uuid.value_or(""), gpu->serial.value_or(""));
      }
    }
    for (const LogEvent* identity : identities) {
      place(identity->device, identity->boot, logged_detail(*identity, "uuid"),
            logged_detail(*identity, "serial"));
    }
    for (const Gpu* gpu : machine.gpus.records()) {
      if (gpu->is_listed_by_driver) {
        place(gpu->address, 0, gpu->uuid.value_or(""), gpu->serial.value_or(""));
      }
    }
  }

  // "serial 1650000000042" or a UUID. For a boot that names no card, the last one named before it, else the
  // next.
  std::string card_at(Address address, int boot) const {
    const auto boots = cards_.find(address);
    if (boots == cards_.end()) {
      return {};
    }
    const auto later = boots->second.upper_bound(boot);
    return (later == boots->second.begin() ? later : std::prev(later))->second;
  }

  // Where the card was last seen, unless another has taken its place.
  std::optional<Address> place_of(const std::string& card) const {
    std::optional<std::pair<int, Address>> latest;
    for (const auto& [address, boots] : cards_) {
      if (const auto& [boot, name] = *boots.rbegin(); name == card && (!latest || boot > latest->first)) {
        latest = {boot, address};
      }
    }
    return latest ? std::optional(latest->second) : std::nullopt;
  }

 private:
  void learn(std::string_view uuid, std::string_view serial) {
    if (!uuid.empty() && !serial.empty()) {
      serial_of_uuid_.emplace(uuid, serial);
    }
  }

  void place(std::optional<Address> address, int boot, std::string_view uuid, std::string_view serial) {
    if (const auto known = serial_of_uuid_.find(uuid); known != serial_of_uuid_.end()) {
      serial = known->second;
    }
    if (address && (!serial.empty() || !uuid.empty())) {
      std::string& card = cards_[address->function_zero()][boot];
      card = !serial.empty() ? fmt::format("serial {}", serial) : card.empty() ? std::string(uuid) : card;
    }
  }

  std::map<std::string, std::string, std::less<>> serial_of_uuid_;
  std::map<Address, std::map<int, std::string>> cards_;
};

std::set<Address> places_of_occasions(const Occasions& occasions) {
  std::set<Address> places;
  for (const Occasion& occasion : occasions) {
    places.insert(occasion.places.begin(), occasion.places.end());
  }
  return places;
}

std::optional<double> days_between_events(const LogEvent& earlier, const Moment& later) {
  const std::optional<double> seconds = wall_seconds_between(earlier.first.when, later);
  return seconds ? std::optional(*seconds / seconds_in_day) : std::nullopt;
}

// "4 times in 4 days".
std::string how_often(const Occasions& occasions) {
  const auto days = days_between_events(occasions.front().first(), occasions.back().first().first.when);
  return fmt::format("{} times{}", occasions.size(),
                     days >= 0.0 ? " in " + count_of(static_cast<size_t>(days.value_or(0)) + 1, "day") : "");
}

class RecurrenceJudge {
 public:
  RecurrenceJudge(const Machine& machine, RecurringKind kind, Verdicts& out)
      : machine_(machine), cards_(machine), kind_(kind), out_(out) {}

  // The occasions that struck one GPU alone, by that card; by its address if the input does not name it.
  std::map<std::string, Occasions> often_by_card(const Occasions& occasions) const {
    std::map<std::string, Occasions> by_card;
    for (const Occasion& occasion : occasions) {
      if (occasion.places.size() == 1) {
        const std::string card = cards_.card_at(*occasion.places.begin(), occasion.first().boot);
        by_card[card.empty() ? to_string(*occasion.places.begin()) : card].push_back(occasion);
      }
    }
    std::erase_if(by_card, [](const auto& entry) { return entry.second.size() < times_that_recur; });
    return by_card;
  }

  void report_card(const std::string& card, const Occasions& occasions) const {
    const std::set<Address> places = places_of_occasions(occasions);
    const bool is_named = !parse_address(card);
    const std::optional<Address> place = is_named ? cards_.place_of(card) : *places.begin();
    const FindingBuilder finding =
        start(occasions).say("The same GPU{} {} {}.", is_named ? fmt::format(" ({})", card) : "",
                             kind_.happened, how_often(occasions));
    if (!place) {
      finding.finding().devices.clear();
      finding.say("It sat at {}, where another GPU is now.", *occasions.back().places.begin())
          .rate(Severity::info)
          .advise(Action::none, "Nothing on this machine. Do not put that GPU back into service untested.");
      return;
    }
    std::vector<Address>& devices = finding.finding().devices;
    std::erase(devices, *place);
    devices.insert(devices.begin(), *place);
    if (places.size() > 1) {
      finding.say("The fault followed it to another slot, which rules out the slot.")
          .advise(
              Action::replace,
              "Take the GPU out of service and ask for a replacement. `topotriage rma` lists what the vendor "
              "will ask for.");
    } else if (kind_.event != event::recurring_loss) {
      finding.advise(
          Action::inspect_hardware,
          "Take the GPU out of service: another reset will not cure it. Run NVIDIA's field diagnostic, "
          "which decides on a return; `topotriage rma` lists what the vendor will ask for.");
    }
    settle_if_long_ago(occasions, finding);
  }

  void report_slot(const Occasions& occasions) const {
    const FindingBuilder finding =
        start(occasions)
            .say("A GPU in this slot {} {}, though the GPU was changed in between.", kind_.happened,
                 how_often(occasions))
            .advise(Action::inspect_hardware,
                    "Have the slot, its riser and its power feed checked. Another GPU will not cure it.");
    settle_if_long_ago(occasions, finding);
  }

  void report_board(const Occasions& occasions) const {
    const FindingBuilder finding =
        start(occasions)
            .say("{} different GPUs {}, {}, which points to what they share and not to any one of them.",
                 places_of_occasions(occasions).size(), kind_.happened, how_often(occasions))
            .advise(Action::inspect_hardware,
                    "Drain the node, and have its power supplies, baseboard or risers and cooling checked; "
                    "look in "
                    "the BMC's event log at those times. A new GPU or another power cycle will not cure it.");
    settle_if_long_ago(occasions, finding);
  }

 private:
  FindingBuilder start(const Occasions& occasions) const {
    const std::set<Address> places = places_of_occasions(occasions);
    // As grave as the faults that it counts: only a whole log of the latest boot shows that they are past.
    const bool is_past = occasions.back().first().boot < 0 && !machine_.timeline.kernel_logs.empty();
    const FindingBuilder finding = out_.fail(std::vector(places.begin(), places.end()))
                                       .mark(kind_.event)
                                       .rate(is_past ? Severity::warning : Severity::error);
    // The latest first, since a long list is cut.
    for (auto occasion = occasions.rbegin(); occasion != occasions.rend(); ++occasion) {
      const auto xid = std::ranges::find(occasion->events, event::xid, &LogEvent::kind);
      finding.cite((xid == occasion->events.end() ? occasion->first() : *xid).first.evidence);
      std::ranges::copy(occasion->events, std::back_inserter(finding.finding().events));
    }
    return finding;
  }

  void settle_if_long_ago(const Occasions& occasions, const FindingBuilder& finding) const {
    constexpr double quiet_days = 90;
    const LogEvent& last = occasions.back().first();
    const std::optional<Origin>& load = machine_.timeline.driver_load;
    if (last.boot < 0 && load && days_between_events(last, load->when) > quiet_days) {
      finding.say("The last time was over {} days before the latest boot.", quiet_days)
          .rate(Severity::info)
          .advise(Action::none, "Nothing, unless it comes back.");
    }
  }

  const Machine& machine_;
  CardHistory cards_;
  RecurringKind kind_;
  Verdicts& out_;
};

// Different GPUs that fail years apart have nothing in common.
Occasions occasions_of_last_month(Occasions occasions) {
  constexpr double month = 31;
  const Moment latest = occasions.back().first().first.when;
  std::erase_if(occasions, [&](const Occasion& occasion) {
    return days_between_events(occasion.first(), latest) > month;
  });
  return occasions;
}

void judge_recurring_losses(const Machine& machine, Verdicts& out) {
  const Occasions occasions = occasions_of(gpu_losses(machine));
  if (occasions.size() < times_that_recur) {
    return;
  }
  const RecurrenceJudge judge(machine, {event::recurring_loss, "fell off the bus"}, out);
  const std::map<std::string, Occasions> by_card = judge.often_by_card(occasions);
  const size_t on_one_card = by_card.size() == 1 ? by_card.begin()->second.size() : 0;
  const Occasions recent = occasions_of_last_month(occasions);
  if (places_of_occasions(occasions).size() == 1 && on_one_card < occasions.size()) {
    judge.report_slot(occasions);
  } else if (2 * on_one_card <= occasions.size() && recent.size() >= times_that_recur &&
             places_of_occasions(recent).size() > 1) {
    judge.report_board(recent);
  } else {
    for (const auto& [card, its_occasions] : by_card) {
      judge.report_card(card, its_occasions);
    }
  }
}

void judge_recurring_on_cards(const Machine& machine, const LogEvents& events, RecurringKind kind,
                              Verdicts& out) {
  std::map<std::optional<Address>, LogEvents> by_place;
  for (const LogEvent* event : events) {
    by_place[event->device].push_back(event);
  }
  Occasions occasions;
  for (const auto& [place, its_events] : by_place) {
    std::ranges::move(occasions_of(its_events), std::back_inserter(occasions));
  }
  if (occasions.size() < times_that_recur) {
    return;
  }
  std::ranges::stable_sort(occasions, {}, [](const Occasion& occasion) { return occasion.first().boot; });
  const RecurrenceJudge judge(machine, kind, out);
  for (const auto& [card, its_occasions] : judge.often_by_card(occasions)) {
    judge.report_card(card, its_occasions);
  }
}

}  // namespace

// A quiet log of one boot says nothing of the others, so this never passes.
void check_for_recurring_faults(const Machine& machine, Verdicts& out) {
  judge_recurring_losses(machine, out);
  judge_recurring_on_cards(machine, xids_for_finding(machine, code::gpu_memory_uncorrectable),
                           {event::recurring_memory_error, "had uncorrectable memory errors"}, out);

  // The firmware comes with the driver, so the GPU is the suspect only if its neighbours are spared.
  const LogEvents hangs = xids_for_finding(machine, code::gpu_firmware_fault);
  if (machine.gpus.all.size() > 1 && places_of_occasions(occasions_of(hangs)).size() == 1) {
    judge_recurring_on_cards(machine, hangs, {event::recurring_firmware_fault, "had a firmware fault"}, out);
  }
}

}  // namespace topotriage
