// What the mlx5 driver logs of a ConnectX card's health.
#include <algorithm>

#include "analyzer/rules/core/incidents.h"

namespace topotriage {
namespace {

constexpr int overheat_syndrome = 0x10;
constexpr int all_ones_syndrome = 0xff;

bool is_overheat_syndrome(const LogEvent* event) {
  return event->kind == "nic-syndrome" && event->code == overheat_syndrome;
}

Finding describe_nic_overheat(const Machine& machine, const Incident& incident) {
  const bool has_stopped = incident.find("nic-syndrome") != nullptr;
  Finding finding =
      finding_for_incident(machine, incident, has_stopped ? Severity::error : Severity::warning);
  if (has_stopped) {
    finding.message = "The card overheated and its firmware stopped (syndrome 0x10).";
  } else if (incident.first().variant == "module") {
    finding.message = "The transceiver in the card's port overheated.";
  } else {
    finding.message =
        fmt::format("The card warned of a high temperature{}.", times_if_repeated(incident.first().count));
  }
  return finding;
}

// The first syndrome is the cause; later ones come from a card that is already down.
std::string explain_nic_failure(const Incident& incident) {
  if (const LogEvent* syndrome = incident.find("nic-syndrome")) {
    return syndrome->code == all_ones_syndrome
               ? "The card stopped answering: its health registers read all ones."
               : fmt::format("The card's firmware reported syndrome {:#x}: {}.", syndrome->code.value_or(0),
                             logged_detail(*syndrome, "meaning"));
  }
  const LogEvent& first = incident.first();
  if (first.kind == "nic-command-timeout") {
    return fmt::format("The card's firmware did not answer the command {}.", logged_detail(first, "command"));
  }
  if (first.kind == "probe-failed") {
    return fmt::format("The driver could not start the card (error {}).", logged_detail(first, "error"));
  }
  return first.kind == "nic-firmware-stuck" ? "The card's firmware did not finish starting."
                                            : "The card's firmware stopped showing signs of life.";
}

Finding describe_nic_failure(const Machine& machine, const Incident& incident) {
  Finding finding = finding_for_incident(machine, incident, Severity::error);
  finding.message = explain_nic_failure(incident);
  finding.brief = "firmware errors";
  return finding;
}

// Working servers log this for every card, when the platform advertises too low a limit for its slots.
Finding describe_slot_power(const Machine& machine, const Incident& incident) {
  constexpr size_t cards_of_a_platform_quirk = 3;
  const bool is_platform_wide = incident.cards() >= cards_of_a_platform_quirk;
  Finding finding =
      finding_for_incident(machine, incident, is_platform_wide ? Severity::info : Severity::warning);
  const std::string_view watts = logged_detail(incident.first(), "watts");
  if (is_platform_wide) {
    finding.message = fmt::format(
        "{} cards say that their slots offer too little power ({} W). On so many at once, "
        "this is what the platform advertises and not a bad card.",
        incident.cards(), watts);
    finding.fix = "None while the ports come up. If one does not, ask the server's vendor for a BIOS update.";
  } else {
    finding.message = fmt::format("The card says that its slot offers too little power ({} W).", watts);
  }
  return finding;
}

}  // namespace

void check_log_for_nic_overheat(const Machine& machine, Verdicts& out) {
  LogEvents events = machine.timeline.of_kind("nic-hot");
  std::ranges::copy_if(machine.timeline.of_kind("nic-syndrome"), std::back_inserter(events),
                       is_overheat_syndrome);
  report_from_log(machine, DeviceRole::nic,
                  describe_incidents(machine, incidents_by_card(events), describe_nic_overheat), out);
}

void check_log_for_nic_failures(const Machine& machine, Verdicts& out) {
  LogEvents events = machine.timeline.of_kinds(
      {"nic-unhealthy", "nic-syndrome", "nic-command-timeout", "nic-firmware-stuck", "probe-failed"});
  std::erase_if(events, [](const LogEvent* event) {
    return event->variant == "nvidia" || is_overheat_syndrome(event);
  });
  report_from_log(machine, DeviceRole::nic,
                  describe_incidents(machine, incidents_by_card(events), describe_nic_failure), out);
}

void check_log_for_slot_power(const Machine& machine, Verdicts& out) {
  const std::vector<Incident> incidents = incidents_by_moment(machine.timeline.of_kind("nic-slot-power"));
  report_from_log(machine, DeviceRole::nic, describe_incidents(machine, incidents, describe_slot_power), out);
}

}  // namespace topotriage
