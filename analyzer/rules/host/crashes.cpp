// Where a crash or a stall happened, by its call trace. NVIDIA's driver is blamed only for a frame of its
// own.
#include <algorithm>

#include "analyzer/rules/core/incidents.h"
#include "analyzer/rules/core/log_findings.h"
#include "analyzer/rules/host/past_faults.h"
#include "parsers/facts/text.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

bool is_hung_task(const LogEvent& event) {
  return event.kind == event::hung_task || event.kind == event::blocked_task;
}

bool is_panic(const LogEvent& event) {
  return event.kind == event::panic || event.kind == event::lockup_panic;
}

bool waits_for_server(const LogEvent& event) {
  return is_hung_task(event) && event.details.contains("server_frame");
}

// A wait for a server goes through io_schedule too.
bool waits_for_disk(const LogEvent& event) {
  return is_hung_task(event) && event.details.contains("disk_frame") && !waits_for_server(event);
}

bool is_in_driver(const LogEvent& event) {
  return event.details.contains("driver_module") && !waits_for_server(event) && !waits_for_disk(event);
}

// The traces in the driver, and the panics that ended their boots.
LogEvents events_of_driver_crashes(const Machine& machine) {
  LogEvents events;
  for (const LogEvent& event : machine.timeline.events) {
    if (is_in_driver(event) || (is_panic(event) && !events.empty() && events.back()->boot == event.boot)) {
      events.push_back(&event);
    }
  }
  return events;
}

void withdraw_driver_crashes(const Machine& machine, Verdicts& out) {
  const LogEvents of_driver = events_of_driver_crashes(machine);
  withdraw_log_findings(out, [&](const Finding& finding) {
    return std::ranges::all_of(finding.events, [&](const LogEvent& event) {
      return is_in_driver(event) ||
             (is_panic(event) && std::ranges::count(of_driver, event.boot, &LogEvent::boot) > 0);
    });
  });
}

void say_where_it_happened(const LogEvent& event, const FindingBuilder& finding) {
  const std::string_view module = logged_detail(event, "module");
  if (const std::string_view function = logged_detail(event, "function"); !function.empty()) {
    finding.say("It was in {}{}.", function, module.empty() ? "" : fmt::format(" of the module {}", module));
  }
  if (const std::string_view guess = logged_detail(event, "guessed_driver_module");
      !guess.empty() && !is_in_driver(event)) {
    finding.say(
        "NVIDIA's module {} is possibly involved: it is only in frames that the kernel marks as guesses.",
        guess);
  }
}

// There is nothing left to reboot.
void advise_after_restart(const Machine& machine, Finding& finding, std::string_view fix) {
  if (recall_from_history(machine, finding) && finding.action == Action::reboot) {
    FindingBuilder(finding).advise(Action::collect_more,
                                   fmt::format("The machine has restarted since. {}", fix));
  }
}

bool has_in_same_boot(const Finding& finding, Event kind) {
  return std::ranges::any_of(finding.events, [&](const LogEvent& event) {
    return event.kind == kind && event.boot == finding.events.front().boot;
  });
}

void explain_hung_tasks(const FindingBuilder& builder) {
  const Finding& finding = builder.finding();
  if (std::ranges::any_of(finding.events, waits_for_server)) {
    builder.say("It waits for a network file system, not for a GPU or a local disk.")
        .blame(Blames::network)
        .advise(
            Action::collect_more,
            "Find the file server that does not answer, and check it and the network to it. The tasks go on "
            "when it is back.")
        .run("findmnt -t nfs,nfs4,lustre,gpfs,ceph,beegfs,fuse");
  } else if (std::ranges::any_of(finding.events, waits_for_disk)) {
    builder.say("It waits for local storage, which is slow or failing.")
        .mark(event::waits_for_disk)
        .blame(Blames::unknown)
        .advise(Action::collect_more,
                "See whether a disk is only overloaded, and read its own log for errors.")
        .run("iostat -x 5 3");
  }
}

uint64_t count_of_stalls(const Finding& finding) {
  uint64_t count = 0;
  for (const LogEvent& event : finding.events) {
    count += event.kind == event::soft_lockup && event.boot == finding.events.front().boot ? event.count : 0;
  }
  return count;
}

std::string describe_driver_trace(const LogEvent& event) {
  if (is_hung_task(event)) {
    return fmt::format("The task {} hangs", logged_detail(event, "task"));
  }
  if (event.kind == event::oops) {
    const std::string_view what = logged_detail(event, "what");
    return fmt::format("The kernel crashed ({})", what.empty() ? "an oops" : what);
  }
  if (event.kind == event::driver_trace) {
    return "A call trace, whose first lines the input lacks, shows the kernel";
  }
  return event.kind == event::panic ? "The kernel panicked" : "A CPU was stuck";
}

void report_driver_crash(const Machine& machine, const Incident& incident, Verdicts& out) {
  const LogEvent& first = incident.first();
  const FindingBuilder finding =
      report_incident(machine, incident,
                      first.kind == event::driver_trace ? Severity::warning : Severity::error, out)
          .brief(std::string(out.definition->brief))
          .say("{} inside NVIDIA's driver, in {} of the module {}.", describe_driver_trace(first),
               logged_detail(first, "driver_function"), logged_detail(first, "driver_module"))
          .cite(Evidence{std::string(logged_detail(first, "driver_frame_source")),
                         parse_integer<uint64_t>(logged_detail(first, "driver_frame_line")),
                         std::string(logged_detail(first, "driver_frame"))});
  if (first.kind != event::panic && is_panic(*incident.events.back())) {
    finding.say("Then it panicked.");
  }
  if (is_hung_task(first)) {
    finding.say("Such a task cannot be killed, and a GPU reset would hang too.")
        .brief("a hang in the driver");
  }
  advise_after_restart(
      machine, finding.finding(),
      "Send NVIDIA the call trace and the output of nvidia-bug-report.sh, and move to another "
      "release of the driver if it comes back.");
}

}  // namespace

void check_kernel_crashes(const Machine& machine, Verdicts& out) {
  withdraw_driver_crashes(machine, out);
  for (Finding& finding : out.findings) {
    if (!finding.is_from_entry) {
      continue;
    }
    const FindingBuilder builder(finding);
    if (finding.event == event::oops || finding.event == event::panic) {
      say_where_it_happened(finding.events.front(), builder);
    }
    if (finding.event == event::oops && has_in_same_boot(finding, event::panic)) {
      builder.say("Then it panicked.");
    }
    advise_after_restart(
        machine, finding,
        "Keep the crash's log. Crashes in one place on many machines call for another kernel; in "
        "different places on one machine, for a memory test.");
  }
}

void check_lockups(const Machine& machine, Verdicts& out) {
  withdraw_driver_crashes(machine, out);
  for (Finding& finding : out.findings) {
    if (!finding.is_from_entry) {
      continue;
    }
    const FindingBuilder builder(finding);
    const LogEvent& first = finding.events.front();
    if (finding.event == event::hard_lockup && first.kind == event::soft_lockup) {
      builder.say("It began with a soft lockup of {}.", logged_detail(first, "task"));
    }
    say_where_it_happened(first, builder);
    if (finding.event == event::hung_task || finding.event == event::blocked_task) {
      explain_hung_tasks(builder);
    } else if (machine.host.is_guest == true) {
      builder.say("In a virtual machine it can also mean that the host paused or starved it.");
    } else if (count_of_stalls(finding) > 1) {
      builder.rate(finding.is_history ? Severity::warning : Severity::error);
    }
    advise_after_restart(machine, finding,
                         "Keep the first report with its call trace for the kernel's vendor.");
  }
}

void check_traces_for_driver(const Machine& machine, Verdicts& out) {
  for (const Incident& incident : incidents_by_card(events_of_driver_crashes(machine))) {
    report_driver_crash(machine, incident, out);
  }
}

}  // namespace topotriage
