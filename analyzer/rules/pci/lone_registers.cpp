// ACS settings and links that a paste shows without the tree around them.
#include <algorithm>
#include <string>
#include <vector>

#include "analyzer/model/machine.h"
#include "analyzer/model/tables/device_ids.h"
#include "analyzer/rules/core/verdicts.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

constexpr std::string_view lone_link_fix =
    "Look up what the slot offers, or send the whole `sudo lspci -vvv`, which shows it. If the slot can do "
    "more, "
    "power off and reseat the card and its riser.";

// grep may also keep each bridge's first line, which names it and does not place it.
std::vector<LoneAcs> find_lone_acs(const Machine& machine) {
  std::vector<LoneAcs> controls = machine.probes.acs_controls;
  for (const auto& [address, device] : machine.pci.devices) {
    if (device.acs && device.acs->value.is_present && device.kind == DeviceKind::bridge && !device.buses) {
      controls.push_back({address, device.acs->value.control, device.acs->evidence});
    }
  }
  return controls;
}

bool shows_acs_in_tree(const PciTree& pci) {
  return pci.has_hierarchy && std::ranges::any_of(pci.devices, [](const auto& entry) {
           return static_cast<bool>(entry.second.acs);
         });
}

// One card's block, as `lspci -s` prints it. Several GPUs are judged by each other.
void add_links_of_lone_cards(const Machine& machine, std::vector<LoneLink>& links) {
  const bool has_one_gpu = machine.pci.of_kind(DeviceKind::gpu).size() == 1;
  for (const auto& [address, device] : machine.pci.devices) {
    const bool is_nic = device.kind == DeviceKind::nic;
    const bool is_card = is_nic || (device.kind == DeviceKind::gpu && has_one_gpu);
    if (is_card && !device.parent && device.link && device.link_limit && address.function == 0) {
      links.push_back({.address = address,
                       .now = device.link->value,
                       .best = device.link_limit->value,
                       .is_of_nic = is_nic,
                       .evidence = device.link->evidence});
    }
  }
}

// A guest's links are made up.
std::vector<LoneLink> find_lone_links(const Machine& machine) {
  std::vector<LoneLink> links;
  if (machine.host.is_guest == true) {
    return links;
  }
  for (LoneLink link : machine.probes.links) {
    const PciDevice* device = link.address ? machine.pci.find(*link.address) : nullptr;
    const bool is_in_listing =
        link.address ? device != nullptr && device->link : !link.is_of_nic && machine.pci.has_hierarchy;
    link.is_of_nic |= link.address && role_of_device(machine, *link.address) == DeviceRole::nic;
    if (!is_in_listing) {
      links.push_back(std::move(link));
    }
  }
  if (!machine.pci.has_hierarchy) {
    add_links_of_lone_cards(machine, links);
  }
  return links;
}

bool is_lone_link_slow(const LoneLink& link) {
  return link.now.generation > 0 && (link.is_marked_slow || link.now.generation < link.best.generation);
}

// Some GPUs need fewer lanes than they report: those wired for eight, those beside NVLink-C2C, and a laptop's
// while it idles.
bool is_lone_link_narrow(const Machine& machine, const LoneLink& link) {
  constexpr int wired_lanes = 8;
  if (const PciDevice* device = link.address ? machine.pci.find(*link.address) : nullptr) {
    const PartRole role = role_of(*device);
    const bool is_laptop = contains(device->model, "Mobile") || contains(device->model, "Laptop");
    if ((role == PartRole::gpu_card_x8 && link.now.width >= wired_lanes) || is_laptop ||
        (role == PartRole::gpu_module && link.now.width == 1)) {
      return false;
    }
  }
  return link.now.width > 0 && (link.is_marked_narrow || link.now.width < link.best.width);
}

// Among the links of a whole machine, bridges and small devices are often below their best.
bool is_among_many(const LoneLink& link, const std::vector<LoneLink>& links) {
  return !link.is_of_nic && !link.address && links.size() > 2;
}

// They share one finding, in the words of the first.
FindingBuilder report_lone_links(const std::vector<const LoneLink*>& weak, std::string_view now,
                                 std::string_view best, Verdicts& out) {
  const LoneLink& first = *weak.front();
  std::vector<Address> devices;
  std::vector<Evidence> evidence;
  for (const LoneLink* link : weak) {
    evidence.push_back(link->evidence);
    if (link->address) {
      devices.push_back(*link->address);
    }
  }
  return out.fail(devices, weak.size())
      .say("{} PCIe link runs at {}; {}.", first.is_of_nic ? "The NIC's" : "The", now,
           best.empty() ? "lspci marks it as downgraded" : fmt::format("the device can do {}", best))
      .say("{}The other end is not shown: either the slot offers no more, or the link is bad.",
           weak.size() > 1 ? fmt::format("{} links are below their best. ", weak.size()) : "")
      .brief(fmt::format("link at {}", now))
      .cite(evidence)
      .advise(Action::inspect_hardware, lone_link_fix);
}

// The listing's own check may have left a note on the same link, or have compared it with its siblings.
bool has_alarm_on_link(const LoneLink& link, Verdicts& out) {
  const auto is_on_link = [&](const Finding& finding) {
    return link.address && std::ranges::count(finding.devices, *link.address) > 0;
  };
  out.failed -= std::erase_if(out.findings, [&](const Finding& finding) {
    return finding.severity == Severity::info && is_on_link(finding);
  });
  return std::ranges::any_of(out.findings, is_on_link);
}

}  // namespace

void check_lone_acs(const Machine& machine, Verdicts& out) {
  std::vector<LoneAcs> controls = find_lone_acs(machine);
  const size_t ports = controls.size();
  if (ports == 0 || shows_acs_in_tree(machine.pci) ||
      machine.virtualization_given.value_or(machine.host.is_guest == true)) {
    return;
  }
  std::erase_if(controls, [](const LoneAcs& acs) { return (acs.control & acs_bit::redirect) == 0; });
  if (controls.empty()) {
    out.harmless(fmt::format("no ACS redirect on the {} shown; source validation alone redirects nothing",
                             count_of(ports, "port")));
    return;
  }
  const FindingBuilder finding =
      out.fail(Subject::host(), controls.size())
          .say("ACS redirects peer-to-peer traffic to the CPU on {} shown.",
               ports == 1 ? "the one port" : fmt::format("{} of the {} ports", controls.size(), ports))
          .say("The input does not show {}whether a GPU's path goes through there.",
               controls.front().address ? "" : "which ports those are, or ")
          .advise(Action::collect_more,
                  "Send the whole output of lspci, which shows the paths. A host that runs virtual machines "
                  "needs "
                  "ACS (then pass --virt).")
          .run(missing::full_lspci);
  for (const LoneAcs& acs : controls) {
    finding.cite(acs.evidence);
    if (acs.address) {
      finding.affect({*acs.address});
    }
  }
}

void check_lone_link_widths(const Machine& machine, Verdicts& out) {
  const std::vector<LoneLink> links = find_lone_links(machine);
  std::vector<const LoneLink*> narrow;
  for (const LoneLink& link : links) {
    if (is_lone_link_narrow(machine, link) && !has_alarm_on_link(link, out)) {
      narrow.push_back(&link);
    } else if (link.is_of_nic && !link.address && link.best.width > 0) {
      out.pass();
    }
  }
  if (narrow.empty()) {
    return;
  }
  const LoneLink& first = *narrow.front();
  const FindingBuilder finding =
      report_lone_links(narrow, fmt::format("x{}", first.now.width),
                        first.best.width > 0 ? fmt::format("x{}", first.best.width) : "", out);
  if (is_among_many(first, links)) {
    finding.rate(Severity::info).say("Bridges and small devices often run so by design.");
  } else if (!first.is_of_nic && is_lone_link_slow(first)) {
    finding.say("It is slow too, and an idle GPU can narrow its link: read it again under load.");
  }
}

// A GPU slows its link while it idles, and a NIC does not.
void check_lone_link_speeds(const Machine& machine, Verdicts& out) {
  constexpr int fastest_idle_generation = 2;
  const std::vector<LoneLink> links = find_lone_links(machine);
  std::vector<const LoneLink*> of_nics;
  std::vector<const LoneLink*> of_others;
  for (const LoneLink& link : links) {
    const bool is_listed_gpu = !link.is_of_nic && link.address && machine.pci.find(*link.address) != nullptr;
    if (!is_lone_link_slow(link) || is_listed_gpu) {
      continue;
    }
    if (!link.is_of_nic && link.now.generation <= fastest_idle_generation) {
      out.skip(missing::link_under_load);
      out.harmless("a link at 2.5 or 5 GT/s is how an idle GPU saves power; read it again under load");
    } else if (!has_alarm_on_link(link, out)) {
      (link.is_of_nic ? of_nics : of_others).push_back(&link);
    }
  }
  if (const auto& slow = of_nics.empty() ? of_others : of_nics; !slow.empty()) {
    const LoneLink& first = *slow.front();
    report_lone_links(slow, speed_of_generation(first.now.generation),
                      first.best.generation > 0 ? speed_of_generation(first.best.generation) : "", out)
        .rate(of_nics.empty() ? Severity::info : Severity::warning);
  }
}

}  // namespace topotriage
