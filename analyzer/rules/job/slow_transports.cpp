// A job that runs, but not over the fastest way that its hosts have.
#include <algorithm>
#include <functional>
#include <map>

#include "analyzer/model/tables/gpu_models.h"
#include "analyzer/rules/job/job_findings.h"
#include "parsers/facts/text.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

using NcclHostTest = std::function<bool(const NcclHost&)>;

std::set<HostName> nccl_hosts_where(const Job& job, const NcclHostTest& test) {
  std::set<HostName> hosts;
  for (const auto& [name, host] : job.nccl) {
    if (test(host)) {
      hosts.insert(name);
    }
  }
  return hosts;
}

// Starts a finding about these hosts, which names the host if there is one.
FindingBuilder add_finding_on_hosts(const Rule& entry, std::set<HostName> hosts, const Job& job,
                                    JobFindings& findings) {
  hosts.erase("");
  const FindingBuilder builder = add_job_finding(entry, findings);
  JobFinding& made = findings.back();
  made.finding.host = hosts.size() == 1 ? *hosts.begin() : HostName();
  if (!is_on_most_hosts(hosts.size(), job)) {
    made.culprit = {.host = made.finding.host, .suspects = {hosts.begin(), hosts.end()}};
  }
  made.printers = std::move(hosts);
  return builder;
}

std::string on_hosts_in_words(std::set<HostName> hosts) {
  hosts.erase("");
  return hosts.empty() ? "" : " on " + hosts_in_words(hosts);
}

bool sends_over_sockets(const NcclHost& host) {
  return host.network && host.network->value == "Socket";
}

void find_socket_fallback(const Job& job, const Rulebook& rulebook, const std::set<HostName>& hosts_with_rdma,
                          JobFindings& findings) {
  const std::set<HostName> hosts = nccl_hosts_where(job, sends_over_sockets);
  const bool is_on_one_host = job.shows_all_hosts && !job.spans_hosts;
  if (hosts.empty() || is_on_one_host || !job.events_of(event::nccl_rdma_declined).empty()) {
    return;
  }
  const std::set<HostName> on_rdma =
      nccl_hosts_where(job, [](const NcclHost& host) { return host.network && !sends_over_sockets(host); });
  const NcclHost& first = job.nccl.at(*hosts.begin());
  std::vector<const JobEvent*> unusable = job.events_of(event::nccl_adapter_unusable);
  // The plugin is in many images, and says that it found no provider on any host without EFA.
  std::erase_if(unusable, [&](const JobEvent* event) {
    return !job.spans_hosts && contains(event->lines.first.evidence.text, "NET/OFI");
  });
  std::string sign;
  std::vector<Evidence> evidence = {first.network->evidence};
  if (!unusable.empty()) {
    sign = "it could not open the RDMA adapter or plugin that it found";
    evidence.push_back(unusable.back()->lines.first.evidence);
  } else if (!on_rdma.empty()) {
    sign = "it uses RDMA" + on_hosts_in_words(on_rdma);
    evidence.push_back(job.nccl.at(*on_rdma.begin()).network->evidence);
  } else if (job.spans_hosts && first.socket_interface && first.socket_interface->value.starts_with("ib")) {
    sign = fmt::format("the interface {} is InfiniBand", first.socket_interface->value);
    evidence.push_back(first.socket_interface->evidence);
  } else if (job.spans_hosts && std::ranges::any_of(hosts, [&](const HostName& host) {
               return hosts_with_rdma.contains(host);
             })) {
    sign = "the host's own data shows an RDMA adapter";
  } else {
    return;
  }
  add_finding_on_hosts(*rulebook.find_code(code::nccl_socket_fallback), hosts, job, findings)
      .say("NCCL sends over TCP sockets{}, though {}. That gives a fraction of the bandwidth.",
           on_hosts_in_words(hosts), sign)
      .cite(evidence);
}

bool lacks_gdr_on_every_adapter(const NcclHost& host) {
  if (host.adapters_without_gdr.empty() || host.has_channel_by_gdr ||
      host.adapters_without_gdr.begin()->first.starts_with("hfi")) {
    return false;
  }
  return !host.adapters || host.adapters_without_gdr.size() >= host.adapters->value.size();
}

void find_gdr_off(const Job& job, const Rulebook& rulebook, JobFindings& findings) {
  const Rule& entry = *rulebook.find_code(code::nccl_gdr_disabled);
  const std::set<HostName> hosts = nccl_hosts_where(job, lacks_gdr_on_every_adapter);
  const std::vector<const JobEvent*> on_efa = job.events_of(event::efa_gdr_disabled);
  if (job.shows_all_hosts && !job.spans_hosts) {
    return;
  }
  if (!hosts.empty()) {
    add_finding_on_hosts(entry, hosts, job, findings)
        .say(
            "GPUDirect RDMA is off for every adapter{}: neither nvidia_peermem nor DMA-BUF works, so traffic "
            "is copied through host memory.",
            on_hosts_in_words(hosts))
        .cite(job.nccl.at(*hosts.begin()).adapters_without_gdr.begin()->second);
  } else if (!on_efa.empty()) {
    add_finding_on_hosts(entry, {}, job, findings)
        .say("GPUDirect RDMA is off on an instance type that supports it.")
        .advise(Action::reconfigure,
                "Install the current EFA driver, which has GPUDirect by peermem or DMA-BUF, and leave "
                "FI_EFA_USE_DEVICE_RDMA on.")
        .cite(on_efa.front()->lines.first.evidence);
  }
}

// Shared memory is normal between PCIe cards, so this needs the GPUs' name.
void find_p2p_off(const Job& job, const Rulebook& rulebook, JobFindings& findings) {
  const GpuModel* model =
      job.benchmarks.empty() ? nullptr : gpu_model_of_name(job.benchmarks.back().gpu_name);
  const std::set<HostName> hosts = nccl_hosts_where(
      job, [](const NcclHost& host) { return host.channel_by_shared_memory && !host.has_channel_by_p2p; });
  if (model == nullptr || !model->is_module() || hosts.empty()) {
    return;
  }
  const FindingBuilder finding =
      add_finding_on_hosts(*rulebook.find_code(code::nccl_p2p_disabled), hosts, job, findings)
          .say("NCCL copies between the {} GPUs{} through host memory, and not over NVLink.", model->name,
               on_hosts_in_words(hosts))
          .cite(*job.nccl.at(*hosts.begin()).channel_by_shared_memory);
  if (const auto declined = job.events_of(event::nccl_p2p_declined); !declined.empty()) {
    finding.say("The environment turns P2P off.")
        .cite(declined.front()->lines.first.evidence)
        .advise(Action::reconfigure, "Unset NCCL_P2P_DISABLE and NCCL_P2P_LEVEL.");
  }
}

// The hosts whose value is not that of the majority.
template <typename ValueOf>
auto odd_nccl_hosts(const Job& job, ValueOf value_of) {
  using Value = typename std::invoke_result_t<ValueOf, const NcclHost&>::value_type;
  std::map<Value, std::set<HostName>> by_value;
  size_t hosts = 0;
  for (const auto& [name, host] : job.nccl) {
    if (const auto value = value_of(host); value && !name.empty()) {
      by_value[*value].insert(name);
      ++hosts;
    }
  }
  const auto usual =
      std::ranges::find_if(by_value, [&](const auto& entry) { return 2 * entry.second.size() > hosts; });
  std::pair<Value, std::map<Value, std::set<HostName>>> result;
  if (usual != by_value.end()) {
    result.first = usual->first;
    by_value.erase(usual);
    result.second = std::move(by_value);
  }
  return result;
}

void find_hosts_that_differ(const Job& job, const Rulebook& rulebook, JobFindings& findings) {
  const auto [usual_count, odd_counts] = odd_nccl_hosts(job, [](const NcclHost& host) {
    return host.adapters && !sends_over_sockets(host) ? std::optional(host.adapters->value.size())
                                                      : std::nullopt;
  });
  for (const auto& [count, hosts] : odd_counts) {
    if (count < usual_count) {
      add_finding_on_hosts(*rulebook.find_event(event::nccl_adapters_missing), hosts, job, findings)
          .say("NCCL uses {}{} and {} on the other hosts: a port is down, or hidden from the job.",
               count_of(count, "RDMA adapter"), on_hosts_in_words(hosts), usual_count)
          .cite(job.nccl.at(*hosts.begin()).adapters->evidence);
    }
  }
  for (const auto& [name, field] :
       {std::pair("NCCL", &NcclHost::version), std::pair("The CUDA driver", &NcclHost::cuda_driver)}) {
    const auto [usual, odd] = odd_nccl_hosts(job, [member = field](const NcclHost& host) {
      return host.*member ? std::optional((host.*member)->value) : std::nullopt;
    });
    for (const auto& [version, hosts] : odd) {
      add_finding_on_hosts(*rulebook.find_event(event::job_versions_differ), hosts, job, findings)
          .rate(field == &NcclHost::version ? Severity::warning : Severity::info)
          .say("{} is of version {}{} and {} on the other hosts.", name, version, on_hosts_in_words(hosts),
               usual)
          .cite((job.nccl.at(*hosts.begin()).*field)->evidence);
    }
  }
}

}  // namespace

void find_slow_transports(const Job& job, const Rulebook& rulebook, const std::set<HostName>& hosts_with_rdma,
                          JobFindings& findings) {
  find_socket_fallback(job, rulebook, hosts_with_rdma, findings);
  find_gdr_off(job, rulebook, findings);
  find_p2p_off(job, rulebook, findings);
  find_hosts_that_differ(job, rulebook, findings);
}

}  // namespace topotriage
