#pragma once

#include <string>
#include <tuple>
#include <utility>

#include "parsers/facts/facts.h"

// What it takes to join the facts of one host, and to deal those of many out to their hosts.
namespace topotriage {

// Every list of facts. Each item must say where it was read: see place_of_fact().
inline auto lists_of(Facts& facts) {
  HostFacts& host = facts.host;
  HostClaims& logged = host.logged;
  ServiceFacts& services = facts.services;
  return std::tuple_cat(
      std::tie(host.names, host.products, host.bios_versions, host.kernel_releases,
               host.kernel_command_lines),
      std::tie(logged.names, logged.products, logged.bios_versions, logged.kernel_releases,
               logged.kernel_command_lines),
      std::tie(host.manifests, host.prefixed_names, host.loaded_driver_versions, host.module_lists,
               host.is_guest, host.captures, host.capture_times),
      std::tie(facts.software.distribution_names, facts.software.packages, facts.software.dkms_modules,
               facts.software.is_locked_down, facts.software.module_rules, facts.cluster.nodes,
               facts.cluster.pods),
      std::tie(facts.server.bmc_records, facts.server.bmc_clocks), std::tie(facts.server.memory_counters),
      std::tie(facts.pci.listings),  //
      std::tie(facts.probes.gid_counts, facts.probes.perftests, facts.probes.peer_tests,
               facts.probes.acs_controls, facts.probes.links),
      std::tie(facts.gpu.listings, facts.gpu.nvml_errors, facts.gpu.matrices, facts.gpu.dcgm_outputs),
      std::tie(services.units, services.versions, services.settings, services.socket_tables,
               services.imex_node_files, services.imex_domains, services.imex_channels),
      std::tie(facts.ports.adapters));
}

inline constexpr size_t fact_list_count = std::tuple_size_v<decltype(lists_of(std::declval<Facts&>()))>;

// A list that is left out would lose its facts without a word, so the sizes must add up.
// NOLINTBEGIN(bugprone-sizeof-container): the members' own sizes are meant
static_assert(sizeof(Facts) == (fact_list_count * sizeof(std::vector<Evidence>)) +
                                   sizeof(PciFacts::function_count) + sizeof(Facts::logs) +
                                   sizeof(Facts::prefixed) + sizeof(Facts::jobs) + sizeof(Facts::sources) +
                                   sizeof(Facts::errors) + sizeof(Facts::limits) +
                                   sizeof(void*) /* rulebook */ + sizeof(Facts::window),
              "Facts has a new member: add it to lists_of(), or to this sum if it is not of one host");
// NOLINTEND(bugprone-sizeof-container)

// Calls visit(list_in), where list_in(facts) gives one list, for each list in turn.
template <typename Visit>
void for_each_fact_list(Visit visit) {
  [&]<size_t... positions>(std::index_sequence<positions...>) {
    (visit([](Facts& facts) -> auto& { return std::get<positions>(lists_of(facts)); }), ...);
  }(std::make_index_sequence<fact_list_count>());
}

template <typename Item>
Evidence place_of_fact(const Item& item) {
  if constexpr (requires { item.evidence; }) {
    return item.evidence;
  } else {
    return {.source = item.source};
  }
}
inline Evidence place_of_fact(const Evidence& item) {
  return item;
}
inline Evidence place_of_fact(const ServiceVersion& item) {
  return item.version.evidence;
}
inline Evidence place_of_fact(const ServiceSetting& item) {
  return item.value.evidence;
}

// Adds the facts and errors of `more`, but not its sources.
void append_facts(Facts& facts, Facts more);
void append_logs(LogFacts& logs, LogFacts more);

}  // namespace topotriage
