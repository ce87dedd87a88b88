// `setpci-acs` and `write-grub-acs`. Both only print, and print nothing for a machine that is half known.
#include <algorithm>

#include "analyzer/compat/rdma_topo_layout.h"
#include "analyzer/model/tables/device_ids.h"
#include "analyzer/report/rdma_topo/answer.h"
#include "analyzer/report/rdma_topo/commands.h"
#include "analyzer/rules/pci/acs_redirect.h"
#include "parsers/facts/text.h"

namespace topotriage::rdma_topo {
namespace {

Answer begin_acs_answer(const Machine& machine, Layout& layout) {
  add_plan_errors(machine, layout);
  return {.is_for_programs = true, .errors = layout.errors, .caveats = layout.caveats};
}

bool fits(const AcsPattern& pattern, unsigned control) {
  return (control & pattern.mask()) == pattern.value();
}

bool needs_change_now(const AcsRequirement& requirement, const PciDevice& port) {
  if (!port.acs || !port.acs->value.is_present) {
    return false;
  }
  return requirement.pattern.text == no_redirect.text ? redirects(port)
                                                      : !fits(requirement.pattern, port.acs->value.control);
}

// Whether the value that a kernel with an IOMMU sets by itself is wrong.
bool needs_boot_argument(const AcsRequirement& requirement, const PciDevice& port) {
  const unsigned fixed_off = role_of(port) == PartRole::vera_root_port ? acs_bit::completion_redirect : 0U;
  const bool lacks_acs = port.acs && !port.acs->value.is_present;
  return !lacks_acs && !fits(requirement.pattern, acs_bit::isolation & ~fixed_off);
}

std::vector<AcsRequirement> all_requirements(const Layout& layout) {
  std::vector<AcsRequirement> all = layout.plan.requirements;
  for (const Address port : layout.peer_ports) {
    all.push_back({port, PortRole::other, no_redirect, std::nullopt});
  }
  std::ranges::sort(all, {}, &AcsRequirement::port);
  return all;
}

}  // namespace

CommandOutput setpci_lines(const Machine& machine) {
  Layout layout = lay_out(machine);
  Answer answer = begin_acs_answer(machine, layout);
  if (!answer.errors.empty()) {
    return deliver(answer, machine);
  }
  std::vector<std::string> unknown;
  for (const AcsRequirement& requirement : all_requirements(layout)) {
    const PciDevice& port = machine.pci.devices.at(requirement.port);
    if (!port.acs || port.is_dead()) {
      unknown.push_back(to_string(port.address));
    } else if (needs_change_now(requirement, port)) {
      const unsigned kept = port.acs->value.control & ~unsigned{requirement.pattern.mask()};
      answer.text += fmt::format("setpci -r -s {} ECAP_ACS+0x6.w={:04x}\n", port.address,
                                 kept | requirement.pattern.value());
    }
  }
  if (!unknown.empty()) {
    answer.errors.push_back(
        fmt::format("not checked: the input does not show the ACS of {}.", list_in_words(unknown, 3)));
  }
  if (!answer.text.empty()) {
    answer.caveats.emplace_back(
        "Nothing was changed. setpci lasts until the next boot and leaves the IOMMU groups as they are, so "
        "the "
        "driver may also need NVreg_GrdmaPciTopoCheckOverride=1, which is unsafe. Prefer write-grub-acs.");
  }
  return deliver(answer, machine);
}

CommandOutput grub_lines(const Machine& machine) {
  Layout layout = lay_out(machine);
  Answer answer = begin_acs_answer(machine, layout);
  if (!answer.errors.empty()) {
    return deliver(answer, machine);
  }
  std::vector<AcsRequirement> at_boot;
  std::vector<std::string> left_wrong;
  for (const AcsRequirement& requirement : all_requirements(layout)) {
    const PciDevice& port = machine.pci.devices.at(requirement.port);
    if (needs_boot_argument(requirement, port)) {
      at_boot.push_back(requirement);
    } else if (needs_change_now(requirement, port)) {
      left_wrong.push_back(to_string(port.address));
    }
  }
  answer.text = fmt::format(
      "# ACS for GPUDirect RDMA, from topotriage write-grub-acs\n"
      "GRUB_CMDLINE_LINUX=\"$GRUB_CMDLINE_LINUX pci=config_acs=\\\"{}\\\"\"\n",
      config_acs_value(at_boot));
  answer.caveats.emplace_back(
      at_boot.empty()
          ? "Nothing was written. No port needs a value other than the kernel's default."
          : "Nothing was written. Save this as a .cfg file in /etc/default/grub.d, run update-grub "
            "and reboot. It works from Linux 6.15 (or 6.14.2, 6.13.11, 6.12.23) or with a backport.");
  if (!left_wrong.empty()) {
    answer.caveats.push_back(
        fmt::format("This leaves {} to the kernel's default, which is not in force now. Is the IOMMU on?",
                    list_in_words(left_wrong, 3)));
  }
  return deliver(answer, machine);
}

}  // namespace topotriage::rdma_topo
