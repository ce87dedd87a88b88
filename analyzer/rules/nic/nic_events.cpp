// What the mlx5 driver logs of a ConnectX card's health, where its entries alone would mislead.
#include <algorithm>

#include "analyzer/rules/core/incidents.h"
#include "analyzer/rules/core/log_findings.h"
#include "analyzer/rules/nic/port_wording.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

bool shows_nic_event(const Finding& finding, Event kind) {
  return std::ranges::count(finding.events, kind, &LogEvent::kind) > 0;
}

}  // namespace

// Working servers log this for every card, when the platform advertises too low a limit for its slots.
void check_slot_power_of_platform(const Machine& /*machine*/, Verdicts& out) {
  constexpr size_t cards_of_a_platform_quirk = 3;
  for (Finding& finding : out.findings) {
    const size_t cards = Incident{.devices = finding.devices}.cards();
    if (finding.is_from_entry && cards >= cards_of_a_platform_quirk &&
        !shows_nic_event(finding, event::nic_port_unpowered)) {
      reword(finding)
          .say(
              "{} cards say that their slots offer too little power ({} W). On so many at once, this is what "
              "the platform advertises and not a bad card.",
              cards, logged_detail(finding.events.front(), "watts"))
          .rate(Severity::info)
          .advise(
              Action::none,
              "None while the ports come up. If one does not, ask the server's vendor for a BIOS update.");
    }
  }
}

// A syndrome's line does not say how grave it is, or how it ended. The lines around it do.
void check_firmware_outcome(const Machine& /*machine*/, Verdicts& out) {
  const auto is_of_mild_report = [](const LogEvent& event) {
    return event.kind == event::nic_health_warning || event.kind == event::nic_syndrome;
  };
  for (Finding& finding : out.findings) {
    const FindingBuilder builder(finding);
    if (shows_nic_event(finding, event::nic_health_warning) &&
        std::ranges::all_of(finding.events, is_of_mild_report)) {
      builder.rate(std::min(finding.severity, Severity::warning))
          .say("The firmware rates it as mild, and kept running.")
          .advise(Action::collect_more,
                  "Update the card's firmware. If it recurs, send the syndrome lines to the vendor.");
    } else if (finding.event != event::nic_recovery_failed &&
               shows_nic_event(finding, event::nic_recovery_failed)) {
      builder.say("The driver could not recover the card.");
    } else if (finding.event != event::nic_recovered && shows_nic_event(finding, event::nic_recovered)) {
      builder.say("The driver reset the card and it came back, but jobs that used it do not survive that.");
    }
  }
}

void check_place_of_logged_card(const Machine& machine, Verdicts& out) {
  for (Finding& finding : out.findings) {
    if (finding.is_from_entry && Incident{.devices = finding.devices}.cards() == 1) {
      say_where_adapter_is(machine, finding.devices.front(), "", FindingBuilder(finding));
    }
  }
}

}  // namespace topotriage
