#pragma once

#include <array>
#include <compare>
#include <cstddef>
#include <optional>
#include <string_view>

// The words that rules and reports share.
namespace topotriage {

// A name that rule files define. C++ takes it from "rulegen/ids.h", so that a misspelling does not compile.
template <typename Tag>
struct RuleName {
  constexpr RuleName() = default;
  constexpr explicit RuleName(std::string_view text) : name(text) {}

  constexpr operator std::string_view() const { return name; }
  constexpr bool empty() const { return name.empty(); }
  constexpr auto operator<=>(const RuleName&) const = default;

  std::string_view name;
};

using Code = RuleName<struct CodeTag>;    // of a finding
using Event = RuleName<struct EventTag>;  // what a log line says
using Group = RuleName<struct GroupTag>;  // of codes or events

enum class Severity { info, warning, error };

enum class Blames { unknown, hardware, network, software, application, scheduler };

// The first step of a fix, from mild to drastic.
enum class Action {
  none,
  collect_more,
  fix_application,
  restart_job,
  reconfigure,
  restart_service,
  reset_gpu,
  reboot,
  power_cycle,
  inspect_hardware,
  replace,
};

enum class LogKind { kernel, service, job, any, dcgm };

// What a machine must have for a quiet kernel log to count as a pass.
enum class Watched { nothing, host, gpu, nic, nvswitch };

// Where an effect must be to follow from a cause. A finding that names no device fits any reach on its host.
enum class Reach {
  card,
  path,   // the same card, or a port above or a device below it
  below,  // strictly below the cause
  host,
  job,  // any host of the job
};

// Each in the order of its enumerators.
constexpr auto names_of(Severity /*term*/) {
  return std::to_array<std::string_view>({"info", "warning", "error"});
}
constexpr auto names_of(Blames /*term*/) {
  return std::to_array<std::string_view>(
      {"unknown", "hardware", "network", "software", "application", "scheduler"});
}
constexpr auto names_of(Action /*term*/) {
  return std::to_array<std::string_view>({"none", "collect-more", "fix-application", "restart-job",
                                          "reconfigure", "restart-service", "reset-gpu", "reboot",
                                          "power-cycle", "inspect-hardware", "replace"});
}
constexpr auto names_of(LogKind /*term*/) {
  return std::to_array<std::string_view>({"kernel", "service", "job", "any", "dcgm"});
}
constexpr auto names_of(Watched /*term*/) {
  return std::to_array<std::string_view>({"nothing", "host", "gpu", "nic", "nvswitch"});
}
constexpr auto names_of(Reach /*term*/) {
  return std::to_array<std::string_view>({"card", "path", "below", "host", "job"});
}

template <typename Term>
concept NamedTerm = requires(Term term) { names_of(term); };

template <NamedTerm Term>
constexpr std::string_view to_string(Term term) {
  return names_of(term).at(static_cast<size_t>(term));
}

template <NamedTerm Term>
constexpr std::optional<Term> parse_term(std::string_view name) {
  constexpr auto names = names_of(Term{});
  for (size_t i = 0; i < names.size(); ++i) {
    if (names[i] == name) {
      return static_cast<Term>(i);
    }
  }
  return std::nullopt;
}

}  // namespace topotriage
