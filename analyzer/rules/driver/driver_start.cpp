// What keeps the driver from bringing a GPU up.
#include <algorithm>
#include <array>
#include <iterator>
#include <utility>

#include "analyzer/rules/core/gpu_access.h"
#include "analyzer/rules/core/xid_events.h"
#include "analyzer/rules/driver/driver_state.h"
#include "parsers/facts/origin.h"
#include "parsers/facts/text.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

using NumberedWords = std::pair<int, std::string_view>;

// The first two fields of "RmInitAdapter failed! (stage:status:line)". Stage 0x26 differs by release.
constexpr auto start_stages = std::to_array<NumberedWords>({
    {0x11, "while it checked the system's set-up"},
    {0x22, "while it attached the GPU"},
    {0x23, "before it set up the GPU's state"},
    {0x24, "while it set up the GPU's state"},
    {0x25, "while it loaded the GPU's state"},
    {0x30, "while it read the VBIOS"},
    {0x31, "while it read the VBIOS"},
    {0x61, "while it loaded the GSP firmware"},
    {0x62, "while it started the GSP firmware"},
    {0x63, "while it started the GSP firmware"},
});

constexpr int interrupt_status = 0x45;
constexpr int no_memory_status = 0x51;
constexpr int unsupported_status = 0x56;
constexpr auto start_statuses = std::to_array<NumberedWords>({
    {0x40, "the GPU is in an invalid state"},
    {interrupt_status, "the GPU's interrupt does not arrive"},
    {no_memory_status, "memory ran out"},
    {unsupported_status, "not supported"},
    {0x65, "the GPU did not answer in time"},
    {0x72, "a memory error"},
});

std::string_view words_for_number(std::span<const NumberedWords> table, std::optional<int> number) {
  const auto found = std::ranges::find(table, number.value_or(-1), &NumberedWords::first);
  return found == table.end() ? std::string_view() : found->second;
}

FindingBuilder report_failed_start(const Machine& machine, const Incident& incident, std::string_view message,
                                   Verdicts& out) {
  const bool is_over = incident.first().boot == 0 && have_come_up(machine, incident.devices);
  return report_incident(machine, incident, is_over ? Severity::warning : Severity::error, out)
      .say("{}{}", message, is_over ? " nvidia-smi shows that it has come up since." : "");
}

// Such a line names no GPU, so it goes with the failure that follows it closely.
const LogEvent* find_clue(const Machine& machine, const Incident& incident, Event kind) {
  constexpr uint64_t most_lines_between = 40;
  const auto is_just_before = [](const Origin& clue, const Origin& failure) {
    return clue.evidence.source == failure.evidence.source &&
           failure.evidence.line.value_or(0) - clue.evidence.line.value_or(0) <= most_lines_between;
  };
  for (const LogEvent* clue : machine.timeline.of_kind(kind)) {
    const bool is_its = std::ranges::any_of(incident.events, [&](const LogEvent* failure) {
      return clue->device
                 ? clue->device == failure->device
                 : is_just_before(clue->first, failure->first) || is_just_before(clue->last, failure->last);
    });
    if (is_its) {
      return clue;
    }
  }
  return nullptr;
}

std::string describe_failed_start(const Incident& incident, std::string_view gpus) {
  const LogEvent* failure = incident.find(event::init_failed);
  if (const LogEvent* refusal = incident.find(event::gpu_unsupported)) {
    return fmt::format(
        "The driver calls {} unsupported, although this release supports its PCI ID, 10de:{}. The chip's ID "
        "registers gave a wrong answer, so another driver will not help.",
        gpus, logged_detail(*refusal, "id"));
  }
  if (failure != nullptr && failure->code) {
    const std::string_view stage =
        words_for_number(start_stages, parse_hex<int>(logged_detail(*failure, "stage")));
    const std::string_view status = words_for_number(start_statuses, failure->code);
    return fmt::format("The driver failed to start {}{}{}{}{} (RmInitAdapter {}{}).", gpus,
                       stage.empty() ? "" : ", ", stage, status.empty() ? "" : ": ", status,
                       logged_detail(*failure, "where"), times_if_repeated(failure->count));
  }
  if (incident.find(event::xid) != nullptr) {
    return fmt::format("The GPU's firmware did not finish starting ({}).", cite_xids(incident));
  }
  if (const LogEvent* probe = incident.find(event::probe_failed); probe != nullptr && failure == nullptr) {
    return fmt::format("The driver refused {} when it probed it (error {}).", gpus,
                       logged_detail(*probe, "error"));
  }
  return fmt::format("The driver could not start {}, and the log does not show the status of RmInitAdapter.",
                     gpus);
}

void advise_on_status(const Machine& machine, const Incident& incident, const FindingBuilder& finding) {
  const LogEvent* failure = incident.find(event::init_failed);
  const int status = failure == nullptr ? 0 : failure->code.value_or(0);
  const LogEvent* interrupts = find_clue(machine, incident, event::interrupts_unavailable);
  if (interrupts != nullptr) {
    finding.say("It could not set up the GPU's interrupts.").cite(interrupts->first.evidence);
  }
  if (status == interrupt_status || interrupts != nullptr) {
    finding.blame(Blames::software)
        .advise(
            Action::reconfigure,
            "Check that MSI is on: no pci=nomsi on the kernel's command line, and interrupt remapping on in "
            "the "
            "BIOS. In a guest, check that nouveau is blacklisted, and ask whoever runs the host about the "
            "passthrough's interrupts.")
        .run("cat /proc/cmdline");
  } else if (status == no_memory_status) {
    finding.blame(Blames::software)
        .advise(Action::reboot,
                "Free host memory or reboot, and keep the GPUs started with nvidia-persistenced.");
  } else if (status == unsupported_status && logged_detail(*failure, "stage") == "0x22") {
    finding.blame(Blames::unknown)
        .say(
            "That follows both from a GPU that needs the open kernel modules and from one that cannot be "
            "reached.")
        .advise(
            Action::collect_more,
            "Read the NVRM lines just before it. If none asks for the open modules, power-cycle the node.")
        .run("sudo dmesg | grep -B5 RmInitAdapter");
  }
}

void advise_on_clues(const Machine& machine, const Incident& incident, const FindingBuilder& finding) {
  if (const LogEvent* interrupted = find_clue(machine, incident, event::gsp_load_interrupted)) {
    finding.say("A signal interrupted the loading of its firmware; the file is not missing.")
        .cite(interrupted->first.evidence)
        .blame(Blames::software)
        .advise(Action::restart_job,
                "Run nvidia-smi again, and keep the GPUs started with nvidia-persistenced.");
  }
  if (const LogEvent* fsp = find_clue(machine, incident, event::fsp_did_not_start)) {
    finding.say("The GPU's own boot firmware did not finish.").cite(fsp->first.evidence);
  } else if (const LogEvent* wpr2 = find_clue(machine, incident, event::wpr2_already_up)) {
    finding
        .say(
            "Its protected memory (WPR2) is still set up from an earlier start that failed, or from a missed "
            "reset.")
        .cite(wpr2->first.evidence)
        .advise(Action::reset_gpu,
                "Reset the GPU, and power-cycle the node if that fails. Then look for the first failure, "
                "which this "
                "one only repeats.");
  }
  if (const LogEvent* gsp = find_clue(machine, incident, event::gsp_did_not_start)) {
    finding.cite(gsp->first.evidence);
  }
}

size_t known_gpu_count(const Machine& machine) {
  return std::max(machine.gpus.all.size(), machine.pci.of_kind(DeviceKind::gpu).size());
}

void report_init_failure(const Machine& machine, const Incident& incident, Verdicts& out) {
  const size_t cards = incident.cards();
  const std::string gpus = cards < 2    ? "the GPU"
                           : cards == 2 ? "either GPU"
                                        : fmt::format("all {} GPUs", cards);
  const FindingBuilder finding =
      report_failed_start(machine, incident, describe_failed_start(incident, gpus), out)
          .brief("a failed start");
  if (cards > 1) {
    finding.say("They fail in the same way, which points to the driver or the platform, not to the GPUs.")
        .blame(Blames::unknown)
        .advise(Action::power_cycle,
                "Power-cycle the node once. If that does not help, undo what changed last: the driver, the "
                "kernel, "
                "the firmware, or the settings of the BIOS or the hypervisor.");
  } else if (incident.find(event::gpu_unsupported) != nullptr) {
    finding.advise(
        Action::power_cycle,
        "Power-cycle the node. For a guest, have its host reset the GPU, and check the passthrough and "
        "the GPU's confidential-computing mode.");
  }
  advise_on_status(machine, incident, finding);
  advise_on_clues(machine, incident, finding);
}

// One incident, if every GPU that the input shows fails with one stage and status in one boot.
std::vector<Incident> join_if_all_fail_alike(const Machine& machine, std::vector<Incident> incidents,
                                             const LogEvents& events) {
  const auto manner = [](const Incident& incident) {
    const LogEvent* failure = incident.find(event::init_failed);
    const std::string_view where = failure == nullptr ? "" : logged_detail(*failure, "where");
    return std::pair(incident.first().boot, where.substr(0, where.rfind(':')));
  };
  const auto is_like_first = [&](const Incident& incident) {
    return manner(incident) == manner(incidents.front());
  };
  if (incidents.size() < std::max<size_t>(2, known_gpu_count(machine)) ||
      manner(incidents.front()).second.empty() || !std::ranges::all_of(incidents, is_like_first)) {
    return incidents;
  }
  return incidents_by_part(events, [](Address /*device*/) { return Address{}; });
}

// With these, the finding is that of the refusal or of the missing power.
bool has_own_finding(const Machine& machine, const LogEvent& failure) {
  return std::ranges::any_of(machine.services.history.current, [&](const LogEvent& reason) {
    const bool is_of_same_gpu = !reason.device || !failure.device || reason.device == failure.device;
    return reason.boot == failure.boot && is_of_same_gpu &&
           (reason.kind == event::power_cables_missing || is_believed_refusal(machine, reason));
  });
}

// The kernel tries several times, so its failure counts only if no success follows, and the log is whole or
// shows that the driver then failed too.
bool is_bar_still_unassigned(const Machine& machine, const LogEvent& failure) {
  const auto is_failed_start = [&](const LogEvent* start) {
    return start->boot == failure.boot && start->device == failure.device;
  };
  const auto is_later_success = [&](const LogEvent* success) {
    return success->boot == failure.boot && success->device == failure.device &&
           success->code == failure.code && comes_after(success->last, failure.last);
  };
  if (!failure.device || failure.boot != 0) {
    return false;
  }
  const bool would_show_success =
      !machine.timeline.kernel_logs.empty() && carries_gpu_work(role_of_device(machine, *failure.device));
  return (would_show_success ||
          std::ranges::any_of(machine.timeline.of_kinds({event::init_failed, event::probe_failed}),
                              is_failed_start)) &&
         std::ranges::none_of(machine.timeline.of_kind(event::bar_assigned), is_later_success);
}

void report_unassigned_bar(const Machine& machine, const Incident& incident, Verdicts& out) {
  const std::string owners = incident.cards() > 1 ? fmt::format(" on {} devices", incident.cards()) : "";
  report_failed_start(machine, incident,
                      fmt::format("BAR{} got no address space{}, so the driver cannot start there.",
                                  incident.first().code.value_or(0), owners),
                      out);
}

}  // namespace

void check_log_for_init_failures(const Machine& machine, Verdicts& out) {
  LogEvents events =
      machine.timeline.of_kinds({event::init_failed, event::init_abandoned, event::probe_failed});
  std::erase_if(events, [](const LogEvent* event) { return event->variant == "mlx5_core"; });
  std::ranges::copy(xids_numbered(machine, 143), std::back_inserter(events));
  std::ranges::copy_if(machine.timeline.of_kind(event::gpu_unsupported), std::back_inserter(events),
                       [&](const LogEvent* event) {
                         return is_wrongly_called_unsupported(machine, *event) &&
                                !is_outranked_install_line(machine, *event);
                       });
  // A paste may end before the failure itself.
  if (events.empty() && !has_smi_answered(machine)) {
    events = machine.timeline.of_kinds({event::wpr2_already_up, event::fsp_did_not_start,
                                        event::gsp_did_not_start, event::interrupts_unavailable});
  }
  const bool has_failures = !events.empty();
  std::erase_if(events, [&](const LogEvent* event) { return has_own_finding(machine, *event); });
  if (!has_failures || !events.empty()) {
    report_each(machine, DeviceRole::gpu, join_if_all_fail_alike(machine, incidents_by_card(events), events),
                report_init_failure, out);
  }
}

void check_log_for_unassigned_bars(const Machine& machine, Verdicts& out) {
  LogEvents events = machine.timeline.of_kinds({event::bar_invalid, event::bar_failed});
  std::erase_if(events, [&](const LogEvent* event) {
    return is_outranked_install_line(machine, *event) ||
           (event->kind == event::bar_failed && !is_bar_still_unassigned(machine, *event));
  });
  report_each(machine, DeviceRole::gpu, incidents_by_moment(events), report_unassigned_bar, out);
}

}  // namespace topotriage
