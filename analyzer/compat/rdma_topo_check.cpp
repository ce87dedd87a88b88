#include "analyzer/compat/rdma_topo_check.h"

#include <algorithm>
#include <set>

#include <fmt/ranges.h>

#include "analyzer/compat/rdma_topo_layout.h"
#include "analyzer/rules/core/diagnosis.h"
#include "analyzer/rules/pci/acs_redirect.h"
#include "parsers/facts/text.h"
#include "rulegen/ids.h"

namespace topotriage::rdma_topo {
namespace {

std::string iommu_group_name(const PciDevice& device) {
  return device.iommu_group ? std::to_string(device.iommu_group->value) : "none";
}

class Checker {
 public:
  explicit Checker(const Machine& machine) : machine_(machine), pci_(machine.pci), layout_(lay_out(machine)) {
    add_plan_errors(machine, layout_);
  }

  CheckResults run() {
    check_parts_are_there();
    if (!results_.has_failure() && layout_.errors.empty()) {
      report(true, "The GPUs and NICs fit their topology");
    }
    for (const AcsRequirement& requirement : layout_.plan.requirements) {
      check_acs(requirement);
    }
    for (const Address port : layout_.peer_ports) {
      check_redirect(pci_.devices.at(port));
    }
    for (const Group& group : layout_.groups) {
      check_group(group);
    }
    results_.errors = layout_.errors;
    results_.caveats = layout_.caveats;
    for (const auto& [what, addresses] : unknown_) {
      results_.errors.push_back(fmt::format("not checked: the input does not show the {} of {}.", what,
                                            list_in_words(addresses, 3)));
    }
    return results_;
  }

 private:
  void report(bool is_ok, const std::string& text) { results_.made.push_back({is_ok, text}); }

  // A dead device has its FAIL line already.
  void note_unknown(const std::string& what, const PciDevice& device) {
    if (!device.is_dead()) {
      unknown_[what].push_back(to_string(device.address));
    }
  }

  void check_parts_are_there() {
    std::set<Address> parts = pci_.devices_that_matter();
    for (const AcsRequirement& requirement : layout_.plan.requirements) {
      parts.insert(requirement.port);
    }
    for (const Address address : parts) {
      if (pci_.devices.at(address).is_dead()) {
        report(false, fmt::format("{} {} does not respond: its config space reads all ones",
                                  machine_.name_of(address), address));
      }
    }
    for (const Finding& finding : diagnose(machine_, builtin_rulebook()).findings) {
      if ((finding.code == code::gpu_missing || finding.code == code::gpu_off_bus) && !finding.is_history) {
        report_lost_gpu(finding);
      }
    }
    for (const PciDevice* stray : layout_.strays) {
      if (stray->kind == DeviceKind::gpu) {
        report(false, fmt::format("GPU {} has no DMA function beside it", stray->address));
      } else {
        note_unknown("NUMA node", *stray);
      }
    }
  }

  // An odd number of GPUs is not enough to fail: it takes an empty port, a log line or a board's NVSwitches.
  void report_lost_gpu(const Finding& finding) {
    const std::string text = fmt::format("{}: {}", finding.code.name, finding.message);
    const bool has_nvswitches =
        !pci_.of_kind(DeviceKind::nvswitch).empty() || !pci_.of_kind(DeviceKind::nic_switch_manager).empty();
    const PciDevice* device = finding.devices.empty() ? nullptr : pci_.find(finding.devices.front());
    if (finding.code == code::gpu_missing && device == nullptr && !has_nvswitches) {
      layout_.caveats.push_back(text);
    } else if (device == nullptr || !device->is_dead()) {
      report(false, text);
    }
  }

  void check_acs(const AcsRequirement& requirement) {
    const PciDevice& port = pci_.devices.at(requirement.port);
    const AcsPattern& pattern = requirement.pattern;
    if (!port.acs || port.is_dead()) {
      note_unknown("ACS", port);
    } else if (const Acs& acs = port.acs->value; acs.is_present) {
      const bool is_right = (acs.control & pattern.mask()) == pattern.value();
      report(is_right, fmt::format("ACS of port {} is {:07b}, {} {}", port.address, acs.control,
                                   is_right ? "which fits" : "and must be", pattern.text));
    } else if (requirement.role != PortRole::other && pattern.value() != 0) {
      report(false, fmt::format("ACS of port {} must be {}, and it has no such capability", port.address,
                                pattern.text));
    }
  }

  void check_redirect(const PciDevice& port) {
    if (!port.acs || port.is_dead()) {
      note_unknown("ACS", port);
    } else if (redirects(port)) {
      report(false, fmt::format("ACS of port {} is {:07b}, which redirects peer traffic", port.address,
                                port.acs->value.control));
    } else if (layout_.plan.table == AcsTable::none) {
      report(true, fmt::format("ACS of port {} lets peer traffic pass", port.address));
    }
  }

  void check_group(const Group& group) {
    const AcsTable table = layout_.plan.table;
    if (table == AcsTable::dma) {
      check_iommu_pair(*group.dma, *group.gpus.front());
    } else if (table == AcsTable::numa) {
      for (const PciDevice* pf : group.pfs) {
        check_ats(*pf);
      }
      check_own_iommu_groups(group);
    } else if (table == AcsTable::inline_bare_metal || table == AcsTable::inline_virtualized) {
      check_inline_pair(group);
    }
  }

  // rdma_topo looks at one PF of a NIC. This looks at all, and names the first that does not pass.
  void check_inline_pair(const Group& group) {
    const PciDevice& gpu = *group.gpus.front();
    const auto worst_pf = [&](const auto& passes) -> const PciDevice& {
      const auto found = std::ranges::find_if_not(group.pfs, passes);
      return found == group.pfs.end() ? *group.pfs.front() : **found;
    };
    check_ats(worst_pf([&](const PciDevice* pf) { return has_right_ats(*pf); }));
    check_iommu_pair(worst_pf([&](const PciDevice* pf) { return are_grouped_right(*pf, gpu); }), gpu);
  }

  bool is_for_vms() const { return layout_.plan.table == AcsTable::inline_virtualized; }

  bool has_right_ats(const PciDevice& pf) const {
    return pf.ats && !pf.is_dead() && pf.ats->value.is_present == is_for_vms();
  }

  void check_ats(const PciDevice& pf) {
    if (!pf.ats || pf.is_dead()) {
      note_unknown("ATS", pf);
      return;
    }
    report(has_right_ats(pf),
           fmt::format("ATS of NIC {} is {}, and must be {}", pf.address,
                       pf.ats->value.is_present ? "present" : "absent", is_for_vms() ? "present" : "absent"));
  }

  // Only a whole listing that shows IOMMU groups can show that a device has none.
  bool is_iommu_group_known(const PciDevice& device) {
    const bool is_known = device.iommu_group || (pci_.has_iommu.has_value() && pci_.is_complete);
    if (!is_known) {
      note_unknown("IOMMU group", device);
    }
    return is_known;
  }

  bool are_grouped_right(const PciDevice& peer, const PciDevice& gpu) const {
    if (!peer.iommu_group || !gpu.iommu_group) {
      return layout_.plan.table == AcsTable::inline_bare_metal && pci_.has_iommu == false;
    }
    return (peer.iommu_group->value == gpu.iommu_group->value) != is_for_vms();
  }

  void check_iommu_pair(const PciDevice& peer, const PciDevice& gpu) {
    if (!is_iommu_group_known(peer) || !is_iommu_group_known(gpu)) {
      return;
    }
    if (is_for_vms() && (!peer.iommu_group || !gpu.iommu_group)) {
      report(false, fmt::format("IOMMU group of {} is missing", (peer.iommu_group ? gpu : peer).address));
      return;
    }
    report(
        are_grouped_right(peer, gpu),
        fmt::format("IOMMU groups of {} {} and GPU {} are {} and {}, and must {}",
                    peer.kind == DeviceKind::nic_dma ? "DMA function" : "NIC", peer.address, gpu.address,
                    iommu_group_name(peer), iommu_group_name(gpu), is_for_vms() ? "differ" : "be the same"));
  }

  void check_own_iommu_groups(const Group& group) {
    Devices parts = group.pfs;
    parts.insert(parts.end(), group.gpus.begin(), group.gpus.end());
    Devices without_group;
    std::set<int> seen;
    std::set<int> shared;
    for (const PciDevice* part : parts) {
      if (!is_iommu_group_known(*part)) {
        return;
      }
      if (!part->iommu_group) {
        without_group.push_back(part);
      } else if (!seen.insert(part->iommu_group->value).second) {
        shared.insert(part->iommu_group->value);
      }
    }
    const std::string subject =
        fmt::format("IOMMU groups on NUMA node {}", parts.front()->numa_node.value_or(-1));
    if (!without_group.empty()) {
      report(false,
             fmt::format("{} are missing for {}", subject, fmt::join(addresses_of(without_group), ", ")));
    } else if (!shared.empty()) {
      report(false, fmt::format("{} must all differ; shared: {}", subject, fmt::join(shared, ", ")));
    } else {
      report(true, subject + " all differ");
    }
  }

  const Machine& machine_;
  const PciTree& pci_;
  Layout layout_;
  CheckResults results_;
  std::map<std::string, std::vector<std::string>> unknown_;  // addresses, by what is unknown of them
};

}  // namespace

bool CheckResults::has_failure() const {
  return !std::ranges::all_of(made, &CheckResult::is_ok);
}

CheckResults run_checks(const Machine& machine) {
  return Checker(machine).run();
}

}  // namespace topotriage::rdma_topo
