// PCIe errors, lost links and IOMMU faults as the kernel logs them.
#include <algorithm>
#include <map>
#include <set>

#include <fmt/ranges.h>

#include "analyzer/rules/core/gpu_losses.h"
#include "parsers/facts/origin.h"
#include "parsers/facts/text.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

// Both ends of a link report its errors. The card is blamed where the port has just one below it.
Address part_to_blame(const Machine& machine, Address address) {
  if (carries_gpu_work(role_of_device(machine, address))) {
    return address.function_zero();
  }
  const std::vector<Address> cards = cards_below_port(machine, address);
  return cards.size() == 1 ? cards.front() : address;
}

std::vector<Incident> incidents_by_link(const Machine& machine, const LogEvents& events) {
  const auto blame = [&](Address address) { return part_to_blame(machine, address); };
  std::vector<Incident> incidents = incidents_by_part(events, blame);
  for (Incident& incident : incidents) {
    if (!incident.devices.empty()) {
      const Address blamed = blame(incident.devices.front());
      std::erase(incident.devices, blamed);
      incident.devices.insert(incident.devices.begin(), blamed);
    }
  }
  return incidents;
}

// A port's "error received" line repeats what the details say, unless there are none for that link.
LogEvents aer_events(const Machine& machine, bool wants_corrected) {
  LogEvents events =
      machine.timeline.of_kind(wants_corrected ? event::aer_corrected : event::aer_uncorrected);
  std::set<std::pair<int, std::optional<Address>>> detailed;
  for (const LogEvent* event : events) {
    detailed.emplace(event->boot, event->device);
    const auto logged =
        event->device ? machine.timeline.devices.find(*event->device) : machine.timeline.devices.end();
    if (logged != machine.timeline.devices.end() && logged->second.port) {
      detailed.emplace(event->boot, *logged->second.port);
    }
  }
  for (const LogEvent* message : machine.timeline.of_kind(event::aer_message)) {
    if ((message->variant == "corrected") == wants_corrected &&
        !detailed.contains({message->boot, message->device})) {
      events.push_back(message);
    }
  }
  return events;
}

// The kernel's names for the bits have changed, so they are named here from the status word.
std::string name_aer_bits(const Incident& incident) {
  static const std::map<int, std::string> corrected = {{0, "receiver error"},  {6, "bad TLP"},
                                                       {7, "bad DLLP"},        {8, "replay rollover"},
                                                       {12, "replay timeout"}, {13, "advisory non-fatal"},
                                                       {14, "internal error"}};
  static const std::map<int, std::string> uncorrected = {{4, "data link protocol error"},
                                                         {5, "surprise down"},
                                                         {12, "poisoned TLP"},
                                                         {13, "flow control error"},
                                                         {14, "completion timeout"},
                                                         {15, "completer abort"},
                                                         {16, "unexpected completion"},
                                                         {17, "receiver overflow"},
                                                         {18, "malformed TLP"},
                                                         {19, "ECRC error"},
                                                         {20, "unsupported request"},
                                                         {21, "ACS violation"},
                                                         {22, "internal error"}};
  std::set<std::string> names;
  for (const LogEvent* event : incident.events) {
    const uint32_t bits = parse_hex(logged_detail(*event, "status")).value_or(0) &
                          ~parse_hex(logged_detail(*event, "mask")).value_or(0);
    for (const auto& [bit, name] : event->kind == event::aer_corrected ? corrected : uncorrected) {
      if (((bits >> bit) & 1) != 0) {
        names.insert(name);
      }
    }
  }
  return names.empty() ? "" : fmt::format(" ({})", fmt::join(names, ", "));
}

// Trouble on a disk's or a USB controller's link is not what this tool is asked about.
FindingBuilder report_pcie_incident(const Machine& machine, const Incident& incident, Severity severity,
                                    std::string_view message, Verdicts& out) {
  const bool is_aside = !incident.devices.empty() && is_off_gpu_paths(machine, incident.devices.front());
  const Severity milder = severity == Severity::error ? Severity::warning : Severity::info;
  return report_incident(machine, incident, is_aside ? milder : severity, out)
      .say("{}{}", message, is_aside ? " No GPU or RDMA NIC is involved." : "");
}

// Resets and hot-plug take links down too, and other kinds of card may come and go.
bool is_lasting_loss(const Machine& machine, const LogEvent& event, const LogEvents& ups_of_its_port) {
  const auto is_recovery = [&](const LogEvent* up) {
    return up->boot == event.boot && comes_after(up->last, event.last);
  };
  if (!event.device || std::ranges::any_of(ups_of_its_port, is_recovery)) {
    return false;
  }
  const std::string_view driver = logged_detail(event, "driver");
  // A device that vfio or no driver holds is taken for a GPU, unless the input says what it is.
  const bool may_be_gpu = (contains(driver, "vfio") || driver == "pci") &&
                          role_of_device(machine, *event.device) == DeviceRole::unknown;
  return driver == "nvidia" || driver == "nouveau" || driver == "mlx5_core" || may_be_gpu ||
         carries_gpu_work(role_of_device(machine, *event.device)) ||
         !cards_below_port(machine, *event.device).empty();
}

void report_iommu_fault(const Machine& machine, const Incident& incident, Verdicts& out) {
  const LogEvent* named = &incident.first();
  for (const LogEvent* event : incident.events) {
    named = named->device ? named : event;
  }
  const std::string access = to_lower(logged_detail(*named, "access"));
  const std::string_view reason = logged_detail(*named, "reason");
  const bool is_on_gpu_path = named->device && carries_gpu_work(role_of_device(machine, *named->device));
  report_pcie_incident(
      machine, incident, is_on_gpu_path ? Severity::error : Severity::warning,
      fmt::format("The IOMMU blocked a DMA {} by {} device{}{}.", access.empty() ? "access" : access,
                  named->device ? "this" : "a", times_if_repeated(named->count),
                  reason.empty() ? "" : fmt::format(" ({})", reason)),
      out)
      .brief("IOMMU faults");
}

}  // namespace

// Where firmware owns AER the kernel logs nothing, so the AER checks never pass on a quiet log.
void check_log_for_corrected_errors(const Machine& machine, Verdicts& out) {
  constexpr uint64_t too_many = 5;
  for (const Incident& incident : incidents_by_link(machine, aer_events(machine, true))) {
    report_pcie_incident(machine, incident, incident.count() >= too_many ? Severity::warning : Severity::info,
                         fmt::format("The kernel logged {} on this link{}.",
                                     count_of(incident.count(), "corrected error"), name_aer_bits(incident)),
                         out)
        .brief("corrected PCIe errors");
  }
}

void check_log_for_uncorrected_errors(const Machine& machine, Verdicts& out) {
  LogEvents events = aer_events(machine, false);
  std::ranges::copy(machine.timeline.of_kind(event::dpc), std::back_inserter(events));
  for (const Incident& incident : incidents_by_link(machine, without_lost_gpus(machine, events))) {
    const bool is_contained = incident.find(event::dpc) != nullptr;
    const bool is_fatal = std::ranges::count(incident.events, "fatal", &LogEvent::variant) > 0;
    report_pcie_incident(
        machine, incident, Severity::error,
        fmt::format("The kernel logged {} PCIe error{}{}.{}", is_fatal ? "a fatal" : "an uncorrected",
                    name_aer_bits(incident), times_if_repeated(incident.first().count),
                    is_contained ? " The port shut its link to contain it (DPC)." : ""),
        out)
        .brief("uncorrected PCIe errors");
  }
}

void check_log_for_silent_devices(const Machine& machine, Verdicts& out) {
  LogEvents events =
      without_lost_gpus(machine, machine.timeline.of_kinds({event::link_down, event::inaccessible}));
  std::map<std::optional<Address>, LogEvents> ups;
  for (const LogEvent* up : machine.timeline.of_kind(event::link_up)) {
    ups[up->device].push_back(up);
  }
  std::erase_if(events,
                [&](const LogEvent* event) { return !is_lasting_loss(machine, *event, ups[event->device]); });
  for (const Incident& incident : incidents_by_link(machine, events)) {
    const LogEvent* down = incident.find(event::link_down);
    const FindingBuilder finding = report_incident(machine, incident, Severity::error, out);
    if (down != nullptr) {
      finding.say("The link at port {} went down, and the log does not show it coming back.", *down->device)
          .brief("link down");
    } else {
      finding.say("The kernel could not wake or reset the device.").brief("an unreachable device");
    }
  }
}

// With no PCI tree, a link that stays down may have led to a GPU, or to a disk that someone pulled.
void check_log_for_unplaced_links(const Machine& machine, Verdicts& out) {
  if (!machine.pci.devices.empty()) {
    return;
  }
  std::map<std::optional<Address>, const LogEvent*> last_downs;
  for (const LogEvent* down : without_lost_gpus(machine, machine.timeline.of_kind(event::link_down))) {
    if (down->boot == 0 && down->device && !is_lasting_loss(machine, *down, {})) {
      last_downs[down->device] = down;
    }
  }
  for (const LogEvent* up : machine.timeline.of_kind(event::link_up)) {
    const auto down = last_downs.find(up->device);
    if (down != last_downs.end() && up->boot == 0 && comes_after(up->last, down->second->last)) {
      last_downs.erase(down);
    }
  }
  if (!last_downs.empty()) {
    const LogEvent& down = *last_downs.begin()->second;
    out.fail(down.device)
        .say(
            "The link at port {} went down and did not come back. The input does not show what was behind "
            "it.",
            *down.device)
        .cite(down.last.evidence)
        .advise(Action::collect_more,
                "See which card belongs in that slot, and whether it was taken out on purpose.")
        .run("lspci -tv");
  }
}

void check_log_for_iommu_faults(const Machine& machine, Verdicts& out) {
  const std::vector<Incident> incidents = incidents_by_card(machine.timeline.of_kind(event::iommu_fault));
  report_each(machine, DeviceRole::unknown, incidents, report_iommu_fault, out);
}

}  // namespace topotriage
