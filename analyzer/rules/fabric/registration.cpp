// Each GPU's registration with the fabric: its state, status and clique.
#include <algorithm>
#include <map>

#include "analyzer/model/gpu/clique.h"
#include "analyzer/model/machine.h"
#include "analyzer/rules/core/verdicts.h"
#include "analyzer/rules/fabric/gpu_groups.h"
#include "analyzer/rules/fabric/service_findings.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

bool is_rack_tray(const Machine& machine) {
  return machine.platform.mount == GpuMount::rack;
}

void advise_on_waiting_gpus(const Machine& machine, const FindingBuilder& finding) {
  const FabricManager& manager = machine.services.fabric_manager;
  const auto mode = manager.settings.find("FABRIC_MODE");
  if (is_rack_tray(machine)) {
    finding.say("The rack's switch trays have not admitted this tray.")
        .blame(Blames::network)
        .advise(Action::collect_more,
                "Check NMX-C on the switch trays, and that this tray is in a partition. A Fabric Manager on "
                "this host cannot help.");
  } else if (mode != manager.settings.end() && (mode->second.value == "1" || mode->second.value == "2")) {
    finding.say("Fabric Manager is set up for guests, so it registers only the GPUs of an active partition.")
        .cite(mode->second.evidence)
        .advise(Action::reconfigure,
                "Activate a partition. To use the GPUs on this host, set FABRIC_MODE=0 and restart it.");
  } else if (machine.host.is_guest.value_or(false) &&
             !machine.platform.needs_fabric_manager.value_or(false)) {
    finding.advise(Action::reconfigure,
                   "This guest shows no NVSwitch. Have the host pass them through, or activate the guest's "
                   "partition in its own Fabric Manager.");
  } else {
    finding.run(missing::fm_status.command).run(missing::fm_log.command);
  }
}

}  // namespace

void check_gpus_registered(const Machine& machine, Verdicts& out) {
  GpuGroups waiting;
  for (const Gpu* gpu : gpus_with_fabric(machine, out)) {
    const Fact<FabricState>& state = gpu->fabric.state;
    if (!state) {
      out.skip(missing::gpu_query);
    } else if (state->value == FabricState::completed) {
      out.pass();
    } else {
      waiting[state->value == FabricState::in_progress ? "In Progress" : "Not Started"].add(*gpu,
                                                                                            state->evidence);
    }
  }
  for (const auto& [state, group] : waiting) {
    const FindingBuilder finding =
        group.fail(out)
            .say("Registration with the NVLink fabric is {} on {}, so CUDA cannot start.", state,
                 group.names())
            .brief("fabric state " + state);
    advise_on_waiting_gpus(machine, finding);
  }
}

void check_registration_status(const Machine& machine, Verdicts& out) {
  GpuGroups refused;
  for (const Gpu* gpu : gpus_with_fabric(machine, out)) {
    const GpuFabric& fabric = gpu->fabric;
    if (fabric.state && fabric.state->value != FabricState::completed) {
      continue;  // the status means nothing yet
    }
    if (!fabric.status) {
      out.skip(missing::gpu_query);
    } else if (fabric.status->value == "Success") {
      out.pass();
    } else {
      refused[fabric.status->value].add(*gpu, fabric.status->evidence);
    }
  }
  for (const auto& [status, group] : refused) {
    const FindingBuilder finding = group.fail(out).say(
        "Registration with the NVLink fabric ended with \"{}\" on {}, so NVLink cannot be used.", status,
        group.names());
    if (status == "Insufficient Resources" && !machine.platform.needs_fabric_manager.value_or(false)) {
      finding.say("In an NVL rack, this means that the GPU is in no partition.")
          .advise(Action::reconfigure,
                  "Have the rack's operator add the GPUs to a partition in NMX-C, then reset them.");
    } else if (is_rack_tray(machine)) {
      finding.advise(Action::reset_gpu,
                     "Save the NMX-C logs of the switch trays, which hold the reason, and reset the GPUs.");
    } else {
      finding.run(missing::fm_log.command).run(fm_stop_command).run(gpu_reset_command).run(fm_start_command);
    }
  }
}

void check_cliques(const Machine& machine, Verdicts& out) {
  std::map<Clique, GpuGroup> cliques;
  size_t members = 0;
  for (const Gpu* gpu : machine.gpus.records()) {
    const std::optional<Clique> clique = clique_of(gpu->fabric);
    if (clique && (is_attached(gpu->fabric) || !gpu->fabric.state)) {
      cliques[*clique].add(*gpu, gpu->fabric.clique_id->evidence);
      ++members;
    }
  }
  // On a single node the clique id means nothing.
  const auto is_multi_node = [](const auto& entry) { return entry.first.is_multi_node(); };
  if (members < 2 || std::ranges::none_of(cliques, is_multi_node)) {
    return;
  }
  if (cliques.size() == 1) {
    out.pass(members);
    return;
  }
  const auto size_of = [](const auto& entry) { return entry.second.size(); };
  const auto& [usual, majority] = *std::ranges::max_element(cliques, {}, size_of);
  out.pass(majority.size());
  for (const auto& [clique, group] : cliques) {
    if (clique == usual) {
      continue;
    }
    const auto describe = [is_same_cluster = clique.cluster_uuid == usual.cluster_uuid](const Clique& one) {
      return is_same_cluster ? fmt::format("clique {}", one.id)
                             : fmt::format("clique {} of cluster {}", one.id, one.cluster_uuid);
    };
    group.fail(out)
        .say("The GPUs cannot all reach each other over NVLink: {} has {}, and {} has {}.", describe(clique),
             group.names(), describe(usual), majority.names())
        .cite(majority.evidence.front());
  }
}

}  // namespace topotriage
