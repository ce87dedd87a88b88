// ATS and IOMMU groups against NVIDIA's tables.
#include <algorithm>
#include <map>
#include <set>

#include <fmt/ranges.h>

#include "analyzer/model/machine.h"
#include "analyzer/model/tables/device_ids.h"
#include "analyzer/rules/core/verdicts.h"
#include "analyzer/rules/pci/acs_commands.h"
#include "analyzer/rules/pci/nvidia_tables.h"
#include "analyzer/rules/pci/pci_wording.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

// The NUMA table speaks of every recent ConnectX, the inline ones of the NICs beside a GPU.
std::vector<const PciDevice*> nics_in_table(const AcsPlan& plan, const Machine& machine) {
  std::vector<const PciDevice*> nics;
  if (plan.table == AcsTable::numa) {
    nics = machine.pci.of_kind(DeviceKind::nic);
    std::erase_if(nics, [](const PciDevice* nic) { return role_of(*nic) != PartRole::connectx_nic; });
    return nics;
  }
  for (const size_t position : plan.complexes) {
    for (const Address pf : machine.topology.complexes[position].pfs) {
      nics.push_back(machine.pci.find(pf));
    }
  }
  return nics;
}

// Gathers every misplaced pair into one finding, since one boot setting makes all groups.
class GroupCheck {
 public:
  GroupCheck(const Machine& machine, Verdicts& out) : machine_(machine), out_(out) {
    for (const auto& [address, device] : machine.pci.devices) {
      if (device.iommu_group) {
        grouped_kinds_.insert(device.kind);
      }
    }
  }

  void compare(const PciDevice& part, const PciDevice& peer, bool must_share) {
    if (!part.iommu_group || !peer.iommu_group) {
      note_absent_group(part.iommu_group ? peer : part);
    } else if ((part.iommu_group->value == peer.iommu_group->value) == must_share) {
      out_.pass();
    } else {
      add_pair(part, peer);
    }
  }

  // The functions of one NIC may share a group, as they do when SR-IOV is off.
  void require_own_groups(const std::vector<const PciDevice*>& parts) {
    std::map<int, const PciDevice*> first_in_group;
    for (const PciDevice* part : parts) {
      if (!part->iommu_group) {
        note_absent_group(*part);
        continue;
      }
      const PciDevice* first = first_in_group.try_emplace(part->iommu_group->value, part).first->second;
      if (first->address.function_zero() == part->address.function_zero()) {
        out_.pass();
      } else {
        add_pair(*first, *part);
      }
    }
  }

  void report(const AcsPlan& plan, bool must_share) {
    report_ungrouped();
    if (pairs_.empty()) {
      return;
    }
    constexpr size_t most_named = 4;
    const size_t count = pairs_.size();
    pairs_.resize(std::min(count, most_named));
    const FindingBuilder finding =
        out_.fail(Subject(), count)
            .affect(parts_)
            .cite(evidence_)
            .brief(must_share ? "split IOMMU groups" : "shared IOMMU groups")
            .say(
                "By {}, these must {}: {}{}.", table_name(plan),
                must_share ? "share an IOMMU group, and do not" : "have separate IOMMU groups, and share one",
                fmt::join(pairs_, "; "),
                count > most_named ? fmt::format("; {} more", count - most_named) : "");
    if (const auto requirements = boot_requirements(plan, machine_.pci); !requirements.empty()) {
      add_config_acs(machine_, requirements, finding);
    }
  }

 private:
  // Every listing gives the group ahead of the link, so where the link is known the group was not cut off.
  void note_absent_group(const PciDevice& part) {
    if (grouped_kinds_.contains(part.kind) && part.link && !part.is_dead() && machine_.errors.empty()) {
      ungrouped_.insert(part.address);
    } else {
      out_.skip(missing::iommu_groups);
    }
  }

  void report_ungrouped() {
    if (ungrouped_.empty()) {
      return;
    }
    const std::vector<Address> parts(ungrouped_.begin(), ungrouped_.end());
    const FindingBuilder finding =
        out_.fail(parts, parts.size())
            .brief("no IOMMU group")
            .say("{} {} no IOMMU group, while others of the same kind have one.",
                 part_labels(machine_, parts), parts.size() == 1 ? "has" : "have")
            .advise(Action::reboot,
                    "Save the kernel log, which says why the IOMMU did not take the device, and reboot. If "
                    "the group stays away, update the firmware: its ACPI tables tie each slot to an IOMMU.")
            .run("sudo dmesg | grep -iE 'iommu|smmu|dmar'");
    for (const Address part : parts) {
      finding.cite(machine_.pci.devices.at(part).evidence);
    }
  }

  void add_pair(const PciDevice& part, const PciDevice& peer) {
    pairs_.push_back(part_labels(machine_, {part.address, peer.address}));
    for (const PciDevice* device : {&part, &peer}) {
      parts_.push_back(device->address);
      evidence_.push_back(device->iommu_group->evidence);
    }
  }

  const Machine& machine_;
  Verdicts& out_;
  std::set<DeviceKind> grouped_kinds_;
  std::set<Address> ungrouped_;
  std::vector<Evidence> evidence_;
  std::vector<Address> parts_;
  std::vector<std::string> pairs_;
};

void compare_gpus_with_peers(const Complex& complex, const PciTree& pci, bool must_share, GroupCheck& check) {
  for (const Address gpu : complex.gpus) {
    for (const Address peer : complex.dma ? std::vector{*complex.dma} : complex.pfs) {
      check.compare(pci.devices.at(gpu), pci.devices.at(peer), must_share);
    }
  }
}

}  // namespace

void check_ats_against_table(const Machine& machine, Verdicts& out) {
  const std::optional<AcsPlan> plan = plan_to_check(machine, out);
  if (!plan || plan->table == AcsTable::dma) {
    return;
  }
  const bool is_needed = plan->table == AcsTable::inline_virtualized;
  std::vector<Address> wrong;
  for (const PciDevice* nic : nics_in_table(*plan, machine)) {
    if (!nic->ats) {
      out.skip(missing::config_space);
    } else if (nic->ats->value.is_present != is_needed) {
      wrong.push_back(nic->address);
    } else if (plan->table == AcsTable::numa || plan->is_mode_given) {
      out.pass();
    } else {
      // The mode came from ATS, so agreeing with it proves nothing.
      out.skip(missing::virtualization_mode);
    }
  }
  if (wrong.empty()) {
    return;
  }
  const FindingBuilder finding =
      out.fail(wrong, wrong.size())
          .brief(is_needed ? "no ATS" : "ATS")
          .say("{} {} {} ATS capability, against {}.", part_labels(machine, wrong),
               wrong.size() == 1 ? "has" : "have", is_needed ? "no" : "the", table_name(*plan));
  for (const Address nic : wrong) {
    finding.cite(machine.pci.devices.at(nic).ats->evidence);
    if (nic.function == 0) {
      finding.run(fmt::format("sudo mlxconfig -d {} set ATS_ENABLED={}", nic, is_needed));
    }
  }
}

void check_iommu_groups_against_table(const Machine& machine, Verdicts& out) {
  const std::optional<AcsPlan> plan = plan_to_check(machine, out);
  if (!plan) {
    return;
  }
  if (machine.pci.has_iommu == false) {
    if (plan->table == AcsTable::inline_virtualized) {
      const PciDevice& gpu =
          machine.pci.devices.at(machine.topology.complexes[plan->complexes.front()].gpus.front());
      out.fail(gpu.address)
          .say("No device has an IOMMU group, against {}.", table_name(*plan))
          .cite(gpu.evidence)
          .advise(Action::reconfigure, "Turn the IOMMU on in the firmware and on the kernel's command line.");
    }
    return;
  }
  GroupCheck check(machine, out);
  const bool must_share = plan->table == AcsTable::dma || plan->table == AcsTable::inline_bare_metal;
  if (plan->table == AcsTable::numa) {
    std::vector<const PciDevice*> parts = machine.pci.of_kind(DeviceKind::gpu);
    std::ranges::copy(nics_in_table(*plan, machine), std::back_inserter(parts));
    check.require_own_groups(parts);
  }
  for (const size_t position : plan->complexes) {
    const Complex& complex = machine.topology.complexes[position];
    if (!complex.is_known_shape) {
      out.skip(missing::known_shape);
    } else if (complex.shared_switch) {
      compare_gpus_with_peers(complex, machine.pci, must_share, check);
    }
  }
  check.report(*plan, must_share);
}

}  // namespace topotriage
