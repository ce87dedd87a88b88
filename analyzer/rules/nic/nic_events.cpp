// What the mlx5 driver logs of a ConnectX card's health, where its entries alone would mislead.
#include "analyzer/rules/core/incidents.h"
#include "analyzer/rules/core/log_findings.h"

namespace topotriage {

// Working servers log this for every card, when the platform advertises too low a limit for its slots.
void check_slot_power_of_platform(const Machine& /*machine*/, Verdicts& out) {
  constexpr size_t cards_of_a_platform_quirk = 3;
  for (Finding& finding : out.findings) {
    const size_t cards = Incident{.devices = finding.devices}.cards();
    if (finding.is_from_entry && cards >= cards_of_a_platform_quirk) {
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

}  // namespace topotriage
