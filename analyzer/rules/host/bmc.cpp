// The faults in the BMC's log and sensors, and whether one came just as a GPU fell or the kernel stopped.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <functional>
#include <optional>
#include <string>
#include <tuple>

#include "analyzer/rules/core/bmc_findings.h"
#include "analyzer/rules/core/gpu_losses.h"
#include "parsers/facts/text.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

// A fault of the BMC's and the kernel's event that came with it.
struct Coincidence {
  const BmcFault* fault = nullptr;
  const BmcRecord* record = nullptr;
  const LogEvent* victim = nullptr;
  double lead = 0;  // of the record, in seconds
};

// A time with no zone may be the host's local time or UTC.
std::optional<double> lead_of_bmc_record(const BmcRecord& record, const Moment& later) {
  Moment in_utc = record.when;
  in_utc.offset = in_utc.offset.value_or(std::chrono::minutes(0));
  const auto as_printed = wall_seconds_between(record.when, later);
  const auto as_utc = wall_seconds_between(in_utc, later);
  return as_printed && as_utc && std::abs(*as_utc) < std::abs(*as_printed) ? as_utc : as_printed;
}

// A BMC polls its sensors, and its clock drifts, so it may also seem to come a little late. Heat and a lack
// of power may take a while to strike, for as long as they hold.
bool came_in_time(const BmcFault& fault, const BmcRecord& record, double lead, const Moment& struck) {
  constexpr double latest = -120;
  constexpr double earliest = 300;
  constexpr double earliest_if_it_holds = 3600;
  const bool holds = fault.is_state() && &record == &fault.records.back() &&
                     (!fault.ending || lead_of_bmc_record(*fault.ending, struck).value_or(0) <= 0);
  return lead >= latest && lead <= (holds ? earliest_if_it_holds : earliest);
}

std::optional<Coincidence> find_coincidence(const BmcFault& fault, const LogEvents& victims) {
  if (fault.meaning->severity == Severity::info) {
    return std::nullopt;
  }
  std::optional<Coincidence> latest;
  for (const LogEvent* victim : victims) {
    for (const BmcRecord& record : fault.records) {
      const auto lead = lead_of_bmc_record(record, victim->first.when);
      if (lead && came_in_time(fault, record, *lead, victim->first.when)) {
        latest = {&fault, &record, victim, *lead};
      }
    }
  }
  return latest;
}

bool is_power_or_heat(Code finding_code) {
  return finding_code == code::host_power_fault || finding_code == code::host_cooling_fault;
}

LogEvents possible_victims(const Machine& machine, Code finding_code) {
  constexpr size_t most_victims = 100;
  LogEvents victims = is_power_or_heat(finding_code)
                          ? gpu_losses(machine)
                          : machine.timeline.of_kinds({event::oops, event::panic, event::hardware_panic,
                                                       event::machine_check, event::poisoned_page});
  victims.erase(victims.begin(),
                victims.end() - static_cast<ptrdiff_t>(std::min(victims.size(), most_victims)));
  return victims;
}

std::string lead_in_words(double lead) {
  const double size = std::abs(lead);
  if (size < 1) {
    return "just as";
  }
  return fmt::format("{} {}",
                     size < 120 ? fmt::format("{:.0f} s", size) : fmt::format("{:.0f} min", size / 60),
                     lead > 0 ? "before" : "after");
}

// Puts the finding in the victim's boot and on its clock, so that the rows of causes join the two.
void tie_to_victim(const Coincidence& found, const FindingBuilder& builder) {
  Finding& finding = builder.finding();
  LogEvent event = *std::ranges::find(finding.events, found.fault->part, &LogEvent::variant);
  event.boot = found.victim->boot;
  event.first = {.when = found.victim->first.when, .evidence = found.record->evidence};
  const auto lead = std::chrono::round<std::chrono::microseconds>(std::chrono::duration<double>(found.lead));
  *event.first.when.local -= lead;
  event.first.when.uptime.reset();
  event.last = event.first;
  finding.events = {event};
  builder.cite(found.record->evidence);
}

void blame_for_gpu_loss(const Machine& machine, const Coincidence& found, Verdicts& out,
                        const FindingBuilder& builder) {
  const bool is_recent = found.victim->boot == 0;
  builder.finding().is_history = false;
  builder.rate(is_recent ? Severity::error : Severity::warning)
      .mark(event::bmc_fault_at_gpu_loss)
      .say("It began {} a GPU fell off the bus, and is the likely cause.", lead_in_words(found.lead));
  const std::string fix(builder.finding().action == Action::none ? out.definition->fix
                                                                 : builder.finding().fix);
  builder.advise(Action::inspect_hardware,
                 is_recent ? fix + " Then power-cycle the node, which brings the GPU back." : fix);
  for (const std::string_view command : out.definition->commands) {
    builder.run(command);
  }
  if (const double lead = machine.server.bmc_clock_lead; lead != 0) {
    builder.say("The BMC's clock is {:.0f} min {}, which these times allow for.", std::abs(lead) / 60,
                lead > 0 ? "ahead" : "behind");
  }
}

// The gravest first, and a part before the redundancy that it took. A supply that loses its input also says
// that it has failed.
void sort_bmc_faults(BmcFaults& faults) {
  std::ranges::stable_sort(faults, std::greater<>(), [](const BmcFault* fault) {
    const BmcTopic topic = fault->meaning->topic;
    return std::tuple(fault->meaning->severity, topic < BmcTopic::power_redundancy,
                      topic == BmcTopic::supply_input);
  });
}

Severity severity_of_bmc_fault(const BmcFault& fault) {
  constexpr size_t many_errors = 10;
  const bool is_piling_up = !fault.is_state() && fault.records.size() >= many_errors;
  return is_piling_up ? std::max(fault.meaning->severity, Severity::warning) : fault.meaning->severity;
}

void fit_to_bmc_fault(const BmcFault& lead, const FindingBuilder& builder) {
  const Finding& finding = builder.finding();
  const BmcTopic topic = lead.meaning->topic;
  if (topic == BmcTopic::power_redundancy || topic == BmcTopic::fan_redundancy) {
    builder.mark(event::redundancy_lost).brief("lost redundancy");
  } else if (finding.code == code::host_cooling_fault && to_lower(lead.part).starts_with("ps")) {
    builder.mark(event::supply_fan_stopped);
  }
  if (finding.action == Action::none) {
    return;
  }
  if (topic == BmcTopic::supply_input) {
    builder.advise(
        Action::inspect_hardware,
        "Check that supply's cord, its outlet and the rack's feed. The supply itself is probably good.");
  } else if (finding.code == code::host_memory_uncorrectable) {
    builder.advise(Action::replace,
                   "Drain the node and replace the DIMM. ipmitool has been known to name the wrong "
                   "slot, so confirm it in the BMC's own interface.");
  } else if (finding.code == code::unexplained_error) {
    builder.advise(
        Action::collect_more,
        "Look it up in the server's manual, or ask its vendor. If the log is full, save it and clear it.");
  } else if (finding.code == code::gpu_power_fault) {
    builder.advise(Action::power_cycle,
                   "Power-cycle the node. If it recurs, have the GPU baseboard replaced.");
  } else if (finding.code == code::host_kernel_crash || finding.code == code::host_lockup) {
    builder
        .advise(Action::collect_more, "Read the kernel's log of that time, and what pstore or kdump saved.")
        .run("sudo journalctl -k -b -1");
  }
}

FindingBuilder report_bmc_group(const Machine& machine, BmcFaults faults, Verdicts& out) {
  sort_bmc_faults(faults);
  const BmcFault& lead = *faults.front();
  const FindingBuilder builder =
      report_bmc_faults(machine, faults, lead.meaning->words, severity_of_bmc_fault(lead), out);
  fit_to_bmc_fault(lead, builder);
  add_advice_of_bmc(faults, builder.finding());
  return builder;
}

// All that came with a victim make one finding, even if they have ended since.
void report_coincidences(const Machine& machine, BmcFaults faults, const LogEvents& victims, Verdicts& out) {
  sort_bmc_faults(faults);
  const std::optional<Coincidence> found =
      faults.empty() ? std::nullopt : find_coincidence(*faults.front(), victims);
  if (!found) {
    return;
  }
  const FindingBuilder builder = report_bmc_group(machine, faults, out);
  tie_to_victim(*found, builder);
  if (is_power_or_heat(out.definition->code)) {
    blame_for_gpu_loss(machine, *found, out, builder);
  }
}

}  // namespace

void check_bmc_log(const Machine& machine, Verdicts& out) {
  const Code finding_code = out.definition->code;
  const auto is_of_code = [&](const BmcFault& fault) {
    return fault.meaning->code == finding_code &&
           !(finding_code == code::unexplained_error && fault.is_history());
  };
  if (std::ranges::none_of(machine.server.bmc_faults, is_of_code)) {
    out.pass(machine.server.is_bmc_read && is_power_or_heat(finding_code) ? 1 : 0);
    return;
  }
  const LogEvents victims = possible_victims(machine, finding_code);
  BmcFaults with_victim;
  const auto is_by_itself = [&](const BmcFault& fault) {
    return is_of_code(fault) && !find_coincidence(fault, victims);
  };
  for (const BmcFault& fault : machine.server.bmc_faults) {
    if (is_of_code(fault) && !is_by_itself(fault)) {
      with_victim.push_back(&fault);
    }
  }
  report_coincidences(machine, with_victim, victims, out);

  const bool is_loss_undated =
      is_power_or_heat(finding_code) && !victims.empty() && !victims.back()->first.when.local;
  for (const BmcFaults& faults : bmc_faults_by_part(machine, is_by_itself)) {
    const FindingBuilder builder = report_bmc_group(machine, faults, out);
    if (is_loss_undated && !faults.front()->is_old) {
      builder.say("The kernel's log has no dates, so it does not show whether the GPU fell at that time.")
          .run("sudo journalctl -k -o short-iso");
    }
  }
}

}  // namespace topotriage
