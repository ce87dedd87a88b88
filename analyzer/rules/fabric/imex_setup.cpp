// This node's part in an IMEX domain: its node list, its channel and its log.
#include <algorithm>
#include <set>

#include "analyzer/model/machine.h"
#include "analyzer/rules/core/verdicts.h"
#include "analyzer/rules/fabric/service_findings.h"
#include "parsers/facts/ip_address.h"
#include "parsers/facts/text.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

bool is_host_name(std::string_view text) {
  const auto is_allowed = [](char c) {
    return is_letter(c) || is_digit(c) || c == '-' || c == '.' || c == '_';
  };
  return std::ranges::all_of(text, is_allowed) && std::ranges::any_of(text, is_letter);
}

// IMEX is often installed where it has no peers, and then fails at once.
bool has_no_use_for_imex(const Machine& machine) {
  const std::optional<GpuMount> mount = machine.platform.mount;
  return mount && mount != GpuMount::rack && mount != GpuMount::superchip &&
         machine.services.imex.nodes.size() < 2;
}

bool report_bad_node_entry(const ImexNodeFile& file, Verdicts& out) {
  std::set<std::string_view> listed;
  for (const Seen<std::string>& line : file.lines) {
    const std::string_view node = trim(before(line.value, "#"));
    if (node.empty()) {
      continue;
    }
    if (!is_ip_address(node) && !is_host_name(node)) {
      out.fail(Subject::service(imex_unit))
          .say("A line of IMEX's node list is neither an IP address nor a host name.")
          .cite(line.evidence)
          .advise(Action::reconfigure,
                  "Write one bare address or name on each line, with no port or prefix.");
      return true;
    }
    // Kubernetes fills unused slots with the unspecified address.
    if (node != "0.0.0.0" && !listed.insert(node).second) {
      out.fail(Subject::service(imex_unit))
          .rate(Severity::warning)
          .say("IMEX's node list has {} twice. Another node is probably missing.", node)
          .cite(line.evidence);
      return true;
    }
  }
  return false;
}

}  // namespace

void check_imex_config(const Machine& machine, Verdicts& out) {
  const Imex& imex = machine.services.imex;
  if (has_no_use_for_imex(machine)) {
    if (machine.services.history.latest({event::imex_address_unlisted, event::imex_error}) != nullptr) {
      out.harmless("IMEX logs errors, but this machine has no NVLink to other nodes");
    }
    withdraw_log_findings(out);
    return;
  }
  if (standing_log_finding(out) != nullptr || !imex.node_file) {
    return;
  }
  if (!report_bad_node_entry(*imex.node_file, out) && !imex.nodes.empty() &&
      machine.platform.mount == GpuMount::rack) {
    out.pass();
  }
}

void check_imex_version(const Machine& machine, Verdicts& out) {
  const Imex& imex = machine.services.imex;
  const Fact<std::string>& driver = machine.host.driver_version;
  // IMEX prints only the first two parts of some versions.
  if (imex.nodes.size() < 2 || !imex.version || !driver || driver->value.starts_with(imex.version->value)) {
    return;
  }
  out.fail(Subject::service(imex_unit))
      .rate(Severity::warning)
      .say("IMEX is version {}, and driver {} is loaded.", imex.version->value, driver->value)
      .cite(imex.version->evidence)
      .cite(driver->evidence)
      .advise(Action::reconfigure,
              "Install the nvidia-imex package of the driver's version on every node of the domain.");
}

void check_imex_channel(const Machine& machine, Verdicts& out) {
  const Imex& imex = machine.services.imex;
  const bool is_logged = standing_log_finding(out) != nullptr;
  // Under Kubernetes the host has no node list, and channels exist only in the pods.
  if (imex.nodes.size() < 2 || !imex.is_active || !imex.is_active->value) {
    return;
  }
  if (imex.has_channel && !imex.has_channel->value) {
    out.fail(Subject::host())
        .rate(Severity::warning)
        .say("IMEX runs, but the host has no channel device, so jobs cannot share memory with other nodes.")
        .cite(imex.has_channel->evidence)
        .run("sudo mkdir -p /dev/nvidia-caps-imex-channels")
        .run(
            "sudo mknod -m 666 /dev/nvidia-caps-imex-channels/channel0 c "
            "\"$(awk '/nvidia-caps-imex-channels/ {print $1}' /proc/devices)\" 0");
  } else if (!imex.has_channel) {
    out.skip(missing::imex_channels);
  } else if (!is_logged) {
    out.pass();
  }
}

void check_imex_log_errors(const Machine& machine, Verdicts& out) {
  if (has_no_use_for_imex(machine)) {
    withdraw_log_findings(out);
  }
}

}  // namespace topotriage
