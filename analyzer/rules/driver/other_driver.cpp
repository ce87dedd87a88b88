// nouveau, nova or vfio holds a GPU, by the kernel's log, the installer's or the bus.
#include <algorithm>
#include <map>

#include "analyzer/rules/core/distribution_commands.h"
#include "analyzer/rules/driver/driver_state.h"
#include "parsers/facts/text.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

// The names vary: NovaCore, nova_core, vfio-pci, nvgrace_gpu_vfio_pci.
std::string_view kind_of_other_driver(std::string_view driver) {
  for (const std::string_view kind : {"nouveau", "nova", "vfio"}) {
    if (contains(to_lower(driver), kind)) {
      return kind;
    }
  }
  return {};
}

bool keeps_gpus_for_guests(std::string_view driver) {
  return kind_of_other_driver(driver) == "vfio" || driver == "pci-stub" || driver == "pciback";
}

void advise_on_other_driver(const Machine& machine, std::string_view driver, const FindingBuilder& finding) {
  const std::string_view kind = kind_of_other_driver(driver);
  finding.because(kind);
  if (keeps_gpus_for_guests(driver)) {
    finding.advise(
        Action::none,
        "Nothing, if it is meant for a guest. Otherwise remove vfio-pci.ids= from the kernel's command "
        "line, the option from modprobe.d or the device's driver_override, and reboot.");
  } else if (kind == "nouveau") {
    finding.advise(Action::reconfigure, "Blacklist nouveau, rebuild the initramfs and reboot.")
        .run(
            R"(printf 'blacklist nouveau\noptions nouveau modeset=0\n' | sudo tee /etc/modprobe.d/blacklist-nouveau.conf)")
        .run(initramfs_commands(machine));
  } else if (kind == "nova") {
    finding
        .advise(Action::reconfigure,
                "Blacklist nova's three modules, which nouveau's entry does not cover. Rebuild the initramfs "
                "and reboot.")
        .run(
            R"(printf 'blacklist %s\n' nova_core nova nova_drm nouveau | sudo tee /etc/modprobe.d/blacklist-nova.conf)")
        .run(initramfs_commands(machine));
  }
}

void report_held_gpus(const Machine& machine, const Incident& incident, Verdicts& out) {
  if (const LogEvent* bound = incident.find(event::already_bound)) {
    const bool is_over = bound->boot == 0 && have_come_up(machine, incident.devices);
    const bool is_mild = is_over || keeps_gpus_for_guests(bound->variant);
    const FindingBuilder finding =
        report_incident(machine, incident, is_mild ? Severity::warning : Severity::error, out)
            .say("{} held {} when NVIDIA's driver loaded.", bound->variant,
                 incident.cards() > 1 ? count_of(incident.cards(), "GPU") : "the GPU");
    if (is_over) {
      finding.say("nvidia-smi shows that it has come up since.");
    }
    advise_on_other_driver(machine, bound->variant, finding);
  } else if (incident.find(event::installer_met_nouveau) != nullptr) {
    advise_on_other_driver(machine, "nouveau",
                           report_incident(machine, incident, Severity::error, out)
                               .say("NVIDIA's installer stopped, because nouveau holds the GPU."));
  } else {
    const size_t gpus = parse_integer<size_t>(logged_detail(incident.first(), "gpus")).value_or(1);
    report_incident(machine, incident, machine.timeline.driver_load ? Severity::warning : Severity::error,
                    out)
        .say("Another driver held {} when NVIDIA's loaded. The log does not say which; lspci -k does.",
             count_of(gpus, "GPU"))
        .run("lspci -k -d 10de:");
  }
}

}  // namespace

void check_log_for_held_gpus(const Machine& machine, Verdicts& out) {
  LogEvents events = machine.timeline.of_kinds(
      {event::already_bound, event::probe_not_called, event::installer_met_nouveau});
  std::erase_if(events, [&](const LogEvent* event) {
    return is_outranked_install_line(machine, *event) || has_install_completed_since(machine, *event) ||
           (event->kind == event::installer_met_nouveau && is_module_loaded(machine));
  });
  // The bus shows which driver it is.
  if (std::ranges::any_of(machine.pci.of_kind(DeviceKind::gpu),
                          [](const PciDevice* gpu) {
                            return gpu->driver && !kind_of_other_driver(gpu->driver->value).empty();
                          }) &&
      machine.timeline.of_kind(event::already_bound).empty()) {
    std::erase_if(events, [](const LogEvent* event) { return event->kind == event::probe_not_called; });
  }
  report_each(machine, DeviceRole::gpu, incidents_by_moment(events), report_held_gpus, out);
}

void check_no_other_driver_is_bound(const Machine& machine, Verdicts& out) {
  std::map<std::string, std::vector<const PciDevice*>> gpus_by_driver;
  for (const PciDevice* gpu : machine.pci.of_kind(DeviceKind::gpu)) {
    if (!gpu->driver) {
      out.skip(missing::bound_drivers);
    } else if (gpu->driver->value == "nvidia") {
      out.pass();
    } else if (!gpu->is_dead() && !std::string_view("nvidia").starts_with(gpu->driver->value)) {
      gpus_by_driver[gpu->driver->value].push_back(gpu);  // a cut line leaves the start of a name
    }
  }
  for (const auto& [driver, gpus] : gpus_by_driver) {
    const FindingBuilder finding = out.fail(Subject::host(), gpus.size());
    for (const PciDevice* gpu : gpus) {
      finding.affect({gpu->address}).cite(gpu->driver->evidence);
    }
    const std::string count = count_of(gpus.size(), "GPU");
    if (keeps_gpus_for_guests(driver)) {
      finding.say("{} holds {} for virtual machines, out of nvidia-smi's sight.", driver, count)
          .rate(Severity::info);
    } else {
      finding.say("{} holds {}, so the nvidia driver cannot.", driver, count);
    }
    advise_on_other_driver(machine, driver, finding);
  }
}

}  // namespace topotriage
