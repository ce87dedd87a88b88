#include "analyzer/rules/pci/nvidia_tables.h"

namespace topotriage {

std::optional<AcsPlan> plan_to_check(const Machine& machine, Verdicts& out) {
  if (machine.topology.topology_class == TopologyClass::unknown) {
    out.skip(missing::pci_tree);
    return std::nullopt;
  }
  AcsPlan plan = plan_acs(machine.pci, machine.topology, machine.virtualization_given);
  if (plan.table == AcsTable::inline_unknown_mode) {
    out.skip(missing::config_space, plan.complexes.size());
    return std::nullopt;
  }
  return plan.table == AcsTable::none ? std::nullopt : std::optional(std::move(plan));
}

std::string table_name(const AcsPlan& plan) {
  if (plan.table == AcsTable::dma || plan.table == AcsTable::numa) {
    return fmt::format("NVIDIA's table for {} platforms", plan.table == AcsTable::dma ? "DMA" : "NUMA");
  }
  const bool is_virtualized = plan.table == AcsTable::inline_virtualized;
  const std::string_view inference = is_virtualized
                                         ? "mode inferred from the NICs' ATS; --no-virt overrides it"
                                         : "mode inferred from NICs with no ATS; --virt overrides it";
  return fmt::format("NVIDIA's table for inline platforms {} ({})",
                     is_virtualized ? "that run VMs" : "on bare metal",
                     plan.is_mode_given ? "mode given" : inference);
}

std::vector<AcsRequirement> boot_requirements(const AcsPlan& plan, const PciTree& pci) {
  std::vector<AcsRequirement> needed;
  for (const AcsRequirement& requirement : plan.requirements) {
    const BoxedFact<Acs>& acs = pci.devices.at(requirement.port).acs;
    if (acs && !acs->value.is_present) {
      continue;
    }
    const uint16_t supported = acs ? acs->value.supported : acs_bit::all;
    const Acs by_default{true, supported, static_cast<uint16_t>(supported & acs_bit::isolation)};
    if (requirement.pattern.wrong_bits(by_default) != 0 ||
        (acs && requirement.pattern.wrong_bits(acs->value) != 0)) {
      needed.push_back(requirement);
    }
  }
  return needed;
}

}  // namespace topotriage
