// What perftest and the verbs tools report, where a line needs the rest of the input.
#include <algorithm>
#include <map>

#include "analyzer/rules/core/incidents.h"
#include "analyzer/rules/core/log_findings.h"
#include "analyzer/rules/nic/port_wording.h"
#include "parsers/facts/text.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

const RdmaPort* active_port_named(const Machine& machine, const std::string& adapter) {
  const auto found = std::ranges::find_if(machine.rdma_ports, [&](const RdmaPort& port) {
    return !adapter.empty() && port.adapter == adapter && port.is_up() && port.rate;
  });
  return found == machine.rdma_ports.end() ? nullptr : &*found;
}

double one_way_rate(const PerftestRun& run) {
  return run.best_rate->value / (run.is_bidirectional ? 2 : 1);
}

// The output does not show the link's rate, and loopback never crosses the cable.
void judge_perftest_rate(const Machine& machine, const PerftestRun& run, Verdicts& out) {
  constexpr double least_share = 0.7;
  constexpr double least_of_any_connectx = 5;
  const RdmaPort* port = run.is_loopback ? nullptr : active_port_named(machine, run.adapter);
  const double rate = one_way_rate(run);
  const bool is_low = port != nullptr ? rate < least_share * port->rate->value
                                      : run.adapter.starts_with("mlx5") && rate < least_of_any_connectx;
  if (!is_low && port == nullptr) {
    out.skip(missing::port_rate);
    return;
  }
  if (!is_low) {
    out.pass();
    return;
  }
  const FindingBuilder finding =
      (port != nullptr ? fail_port(*port, out) : out.fail(Subject::port(std::nullopt, run.adapter, 1)))
          .say("perftest reached {:.1f} Gb/s{} on {}{}, {}.", rate, run.is_bidirectional ? " each way" : "",
               run.adapter, run.uses_gpu_memory ? " from GPU memory" : "",
               port != nullptr ? fmt::format("where the link runs at {} Gb/s", port->rate->value)
                               : "far below what any ConnectX does")
          .cite(run.best_rate->evidence)
          .mark(event::perftest_slow)
          .advise(Action::collect_more,
                  "Check the PCIe link of the card at both ends, ACS and the IOMMU, and that the test runs "
                  "on the "
                  "card's NUMA node. A bundle from each end shows the first three.");
  if (port != nullptr) {
    say_where_port_is(machine, *port, finding.cite(port->rate->evidence));
  }
}

bool has_rdma_nic(const Machine& machine) {
  return std::ranges::any_of(machine.pci.devices,
                             [](const auto& entry) { return entry.second.is_rdma_nic(); });
}

bool shows_working_verbs(const Machine& machine) {
  return !machine.probes.perftests.empty() || std::ranges::any_of(machine.sources, [](const Source& source) {
    return source.formats.contains("ibv_devinfo");
  });
}

// Programs warn of every provider that is missing, also while they use another.
void judge_missing_provider(const Machine& machine, Verdicts& out) {
  constexpr uint64_t longest_paste = 200;
  const LogEvents warnings = machine.timeline.of_kind(event::verbs_provider_missing);
  if (warnings.empty() || shows_working_verbs(machine)) {
    return;
  }
  const Evidence& line = warnings.front()->first.evidence;
  const auto source = std::ranges::find(machine.sources, line.source, &Source::name);
  Finding* known = standing_log_finding(out);
  if (known == nullptr && (source == machine.sources.end() || source->lines > longest_paste ||
                           source->formats.contains("job log"))) {
    return;
  }
  (known != nullptr ? FindingBuilder(*known) : out.fail(Subject::host()).rate(Severity::warning))
      .say("libibverbs lacks the provider library for an adapter.")
      .cite(line)
      .advise(
          Action::reconfigure,
          "Install rdma-core's providers (ibverbs-providers, or libibverbs on RHEL) where the program runs.");
}

}  // namespace

void check_perftest_rates(const Machine& machine, Verdicts& out) {
  // Both ends print the same result, and a slow run counts even beside a good one.
  std::map<std::pair<std::string, bool>, const PerftestRun*> slowest;
  for (const PerftestRun& run : machine.probes.perftests) {
    if (run.best_rate) {
      const PerftestRun*& known = slowest[{run.adapter, run.is_loopback}];
      known = known == nullptr || one_way_rate(run) < one_way_rate(*known) ? &run : known;
    }
  }
  for (const auto& [adapter, run] : slowest) {
    judge_perftest_rate(machine, *run, out);
  }
}

void check_registered_memory(const Machine& machine, Verdicts& out) {
  const bool uses_gpu = std::ranges::any_of(machine.probes.perftests, &PerftestRun::uses_gpu_memory);
  for (Finding& finding : out.findings) {
    if (finding.event == event::perftest_no_memory_region && uses_gpu) {
      reword(finding)
          .say("perftest could not register GPU memory with the adapter.")
          .mark(event::perftest_gpu_memory_refused)
          .advise(
              Action::reconfigure,
              "Load nvidia_peermem, or run with --use_cuda_dmabuf (DMA-BUF needs the open GPU modules and "
              "Linux 5.12 or later).")
          .run("sudo modprobe nvidia_peermem");
    }
  }
}

void check_gids(const Machine& machine, Verdicts& out) {
  const std::vector<PerftestRun>& runs = machine.probes.perftests;
  const auto without_gid =
      std::ranges::find_if(runs, [](const PerftestRun& run) { return run.empty_gid.has_value(); });
  for (Finding& finding : out.findings) {
    if (finding.event == event::perftest_not_connected && without_gid != runs.end()) {
      FindingBuilder(finding)
          .say("One end's GID is all zeros, which is an empty entry of its table.")
          .cite(*without_gid->empty_gid)
          .blame(Blames::software)
          .advise(Action::reconfigure,
                  "Pass an index that show_gids lists to -x. If it lists none for that adapter, give its "
                  "interface an address, and in a container move the interface into it.")
          .run("show_gids");
    }
  }
  for (const Seen<size_t>& count : machine.probes.gid_counts) {
    if (count.value == 0 && !is_whole_capture(machine)) {
      out.fail(Subject::host())
          .say("No RDMA port has a GID here, so RoCE cannot connect.")
          .say("The adapter's interface is down, or is outside this network namespace.")
          .cite(count.evidence)
          .rate(Severity::warning)
          .blame(Blames::software)
          .advise(Action::reconfigure,
                  "Bring the interface up and give it an address. A pod needs the host's network, or an "
                  "interface of its own on that adapter (SR-IOV, macvlan or ipvlan).");
      return;
    }
  }
}

// Its last words follow from an error above them, which the paste may have lost.
void check_perftest_gave_up(const Machine& machine, Verdicts& out) {
  const LogEvents last_words = machine.timeline.of_kind(event::perftest_gave_up);
  const bool shows_reason = std::ranges::any_of(machine.timeline.events, [](const LogEvent& event) {
    return event.rule->is_in(group::perftest_error) || event.kind == event::rdma_status_unknown;
  });
  if (!last_words.empty() && !shows_reason) {
    out.fail(Subject::host())
        .say("perftest gave up, and the input does not show why.")
        .cite(last_words.front()->first.evidence)
        .advise(Action::collect_more, "Send its whole output, from both ends.");
  }
}

// A capture runs the verbs tools on every machine, also on those that have no use for RDMA.
void check_rdma_is_wanted(const Machine& machine, Verdicts& out) {
  const auto is_from_listing = [](const Finding& finding) {
    return finding.event == event::verbs_not_loaded || finding.event == event::verbs_no_device;
  };
  const bool has_ports = std::ranges::any_of(machine.rdma_ports, &RdmaPort::is_listed);
  if (is_whole_capture(machine)) {
    withdraw_log_findings(out, [&](const Finding& finding) {
      return is_from_listing(finding) && (!has_rdma_nic(machine) || has_ports);
    });
    return;
  }
  for (Finding& finding : out.findings) {
    if (is_from_listing(finding) && (has_rdma_nic(machine) || has_ports)) {
      FindingBuilder(finding).say("The machine does have an RDMA adapter.").rate(Severity::error);
    }
  }
  for (Finding& finding : out.findings) {
    if (machine.gpus.is_container_view && finding.action == Action::restart_service) {
      FindingBuilder(finding).advise(Action::reconfigure,
                                     "Pass /dev/infiniband into the container, and install rdma-core in it.");
    }
  }
  judge_missing_provider(machine, out);
}

}  // namespace topotriage
