#include "analyzer/report/summary.h"

#include <algorithm>
#include <set>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "parsers/facts/text.h"

namespace topotriage {
namespace {

std::string join_unless_empty(std::vector<std::string> parts, std::string_view separator) {
  std::erase(parts, "");
  return fmt::format("{}", fmt::join(parts, separator));
}

// "RTX A6000", if all GPUs are of one model that the input names.
std::string model_of_all_gpus(const Machine& machine) {
  std::set<std::string> models;
  for (const Gpu& gpu : machine.gpus.all) {
    const PciDevice* device = gpu.address ? machine.pci.find(*gpu.address) : nullptr;
    const std::string name = gpu.name.value_or(device == nullptr ? "" : device->model);
    std::string_view model = name;
    consume(model, "NVIDIA ");
    models.emplace(contains(model, "...") ? "" : model);  // the table cuts long names
  }
  models.erase("");
  return models.size() == 1 ? *models.begin() : "";
}

// Desktop boards often leave the firmware's placeholder in.
std::string product_name_of(const Host& host) {
  const std::string product = host.product.value_or("");
  return contains(product, "System Product Name") || contains(to_lower(product), "to be filled") ? ""
                                                                                                 : product;
}

std::string hardware_phrase(const Machine& machine) {
  const size_t seen = machine.gpus.all.size();
  const size_t count = std::max(seen, static_cast<size_t>(machine.gpus.total.value_or(0)));
  const bool is_counted = count > 0 && (machine.pci.is_complete || (machine.pci.has_hierarchy && count > 1) ||
                                        machine.gpus.total || machine.matrix);
  const bool has_cards = machine.platform.mount == GpuMount::card;
  const std::string product = product_name_of(machine.host);
  const std::string name = has_cards ? product : machine.platform.name.value_or(product);
  const std::string model = has_cards || !machine.platform.name ? model_of_all_gpus(machine) : "";
  std::string gpus = model;
  if (is_counted && !contains(name, "-GPU ")) {
    gpus = model.empty() ? count_of(count, "GPU") : fmt::format("{} x {}", count, model);
  }
  return join_unless_empty({name, gpus}, " with ");
}

// A root cause counts by the worst that followed from it.
std::vector<Severity> severities_of_root_causes(const std::vector<Finding>& findings) {
  std::vector<Severity> roots;
  std::vector<size_t> root_of;
  for (const Finding& finding : findings) {
    root_of.push_back(finding.caused_by ? root_of[*finding.caused_by] : roots.size());
    roots.resize(std::max(roots.size(), root_of.back() + 1), Severity::info);
    roots[root_of.back()] = std::max(roots[root_of.back()], finding.severity);
  }
  return roots;
}

std::string why_inconclusive(const Diagnosis& diagnosis) {
  if (diagnosis.has_unexplained_errors()) {
    return "No known fault was found, but the log has serious lines that no rule explains, so this is no "
           "all-clear.";
  }
  if (!diagnosis.machine.errors.empty()) {
    return "No fault was found, but the input is incomplete or was not all read, so this is no all-clear.";
  }
  return diagnosis.hosts.empty()
             ? "No fault was found, but the input shows too little to rule one out."
             : "No fault was found, but the input shows too little to rule one out on every host.";
}

std::string result_sentence(const Diagnosis& diagnosis) {
  const std::vector<Severity> roots = severities_of_root_causes(diagnosis.findings);
  std::vector<std::string> found;
  for (const Severity severity : {Severity::error, Severity::warning}) {
    if (const auto count = static_cast<size_t>(std::ranges::count(roots, severity)); count > 0) {
      found.push_back(count_of(count, severity == Severity::error ? "root cause" : "warning"));
    }
  }
  if (!found.empty()) {
    return fmt::format("We found {}.", list_in_words(found));
  }
  if (diagnosis.hosts.empty() && diagnosis.machine.pci.is_complete && diagnosis.machine.gpus.all.empty()) {
    return "This machine shows no NVIDIA GPU." +
           (diagnosis.has_unexplained_errors() ? " " + why_inconclusive(diagnosis) : "");
  }
  return diagnosis.verdict == Verdict::clean ? "No fault was found in what could be checked."
                                             : why_inconclusive(diagnosis);
}

std::string complexes_phrase(const Topology& topology) {
  std::set<int> nodes;
  bool are_pairs = true;
  for (const Complex& complex : topology.complexes) {
    are_pairs &= complex.gpus.size() == 1 && !complex.pfs.empty();
    if (complex.numa_node) {
      nodes.insert(*complex.numa_node);
    }
  }
  const size_t count = topology.complexes.size();
  return fmt::format("{}{}",
                     are_pairs ? count_of(count, "GPU-NIC pair") : count_of(count, "complex", "complexes"),
                     nodes.empty() ? "" : " on " + count_of(nodes.size(), "NUMA node"));
}

std::string class_sentences(const Machine& machine) {
  const Topology& topology = machine.topology;
  const std::string complexes = topology.complexes.empty() ? "" : ": " + complexes_phrase(topology);
  switch (topology.topology_class) {
    case TopologyClass::dma:
      return fmt::format("GPUs reach their NICs through DMA functions (class dma){}.", complexes);
    case TopologyClass::inline_switch:
      return fmt::format("GPUs share PCIe switches with their NICs (class inline){}.", complexes);
    case TopologyClass::numa:
      return machine.host.is_guest.value_or(false)
                 ? fmt::format(
                       "The guest sees GPUs and NICs on a flat PCI tree (class numa){}. The hypervisor "
                       "hides any PCIe switches, so the hardware may well pair them.",
                       complexes)
                 : fmt::format("GPUs and NICs meet only at the CPU (class numa){}.", complexes);
    case TopologyClass::none:
      return fmt::format("The PCI tree shows no {} (class none).",
                         machine.pci.of_kind(DeviceKind::gpu).empty() ? "NVIDIA GPU" : "RDMA NIC");
    case TopologyClass::unknown:
      break;
  }
  return machine.pci.devices.empty() ? "" : "The PCI listing shows no tree (class unknown).";
}

std::string nics_sentence(const Machine& machine) {
  size_t pfs = 0;
  for (const NicBoard& board : machine.nic_boards) {
    for (const Nic& nic : board.nics) {
      pfs += nic.pfs.size();
    }
  }
  return pfs == 0 ? ""
                  : fmt::format("There {} {} on {}.", pfs == 1 ? "is" : "are", count_of(pfs, "PF"),
                                count_of(machine.nic_boards.size(), "NIC board"));
}

std::string nvlink_sentence(const Matrix& matrix) {
  if (matrix.min_nvlinks == 0) {
    return matrix.is_partial ? "The part of the matrix that is shown has no NVLink."
                             : "No NVLink joins the GPUs.";
  }
  bool links_all = !matrix.is_partial;
  for (size_t row = 0; row < matrix.gpus.size(); ++row) {
    for (size_t column = 0; column < row; ++column) {
      links_all &= matrix.cells[row][column].starts_with("NV");
    }
  }
  const std::string bond = matrix.min_nvlinks == matrix.max_nvlinks
                               ? fmt::format("NV{}", matrix.min_nvlinks)
                               : fmt::format("NV{} to NV{}", matrix.min_nvlinks, matrix.max_nvlinks);
  return fmt::format("NVLink ({}) joins {}.", bond,
                     links_all           ? "all GPUs"
                     : matrix.is_partial ? "GPUs, as far as the matrix shows"
                                         : "some GPUs");
}

std::string fabric_manager_state_sentence(const FabricManager& service) {
  if (service.is_installed && !service.is_installed->value) {
    return "It is not installed.";
  }
  const std::string subject = service.version ? "Version " + service.version->value : "It";
  if (service.is_active) {
    return fmt::format("{} is {}.", subject, service.is_active->value ? "running" : "not running");
  }
  return service.version ? fmt::format("Its version is {}.", service.version->value) : "";
}

}  // namespace

std::string machine_phrase(const Machine& machine) {
  const Host& host = machine.host;
  return join_unless_empty({hardware_phrase(machine),
                            !host.is_guest   ? ""
                            : *host.is_guest ? "virtual machine"
                                             : "bare metal",
                            host.driver_version ? "driver " + host.driver_version->value : ""},
                           ", ");
}

std::string verdict_sentences(const Diagnosis& diagnosis) {
  const auto passed =
      static_cast<size_t>(std::ranges::count_if(diagnosis.checks, [](const CheckTally& tally) {
        return tally.passed > 0 && tally.failed + tally.ignored == 0;
      }));
  const size_t ignored = diagnosis.ignored.size();
  const bool hides_errors = diagnosis.verdict >= Verdict::warning && !diagnosis.machine.errors.empty();
  return join_unless_empty(
      {result_sentence(diagnosis), passed == 0 ? "" : count_of(passed, "check") + " passed.",
       ignored == 0 ? "" : count_of(ignored, "finding was", "findings were") + " ignored.",
       hides_errors ? "The input is incomplete, so there may be more." : ""},
      " ");
}

std::string topology_sentences(const Machine& machine) {
  const bool has_pairs = machine.matrix && machine.matrix->gpus.size() > 1;
  return join_unless_empty(
      {class_sentences(machine), nics_sentence(machine), has_pairs ? nvlink_sentence(*machine.matrix) : ""},
      " ");
}

std::string fabric_manager_sentences(const Machine& machine) {
  const Platform& platform = machine.platform;
  const std::optional<bool>& is_needed = platform.needs_fabric_manager;
  const FabricManager& service = machine.services.fabric_manager;
  const bool is_there = service.is_active || service.version;
  // Nobody with PCIe cards wonders about it.
  const bool could_matter = is_needed && platform.mount && platform.mount != GpuMount::card;
  if (!is_there && !could_matter && is_needed != true) {
    return "";
  }
  const std::string_view need = !is_needed   ? "may or may not be needed"
                                : *is_needed ? "is needed"
                                             : "is not needed";
  return join_unless_empty(
      {fmt::format("Fabric Manager {}{}{}.", need, platform.reason.empty() ? "" : ": ", platform.reason),
       fabric_manager_state_sentence(service)},
      " ");
}

}  // namespace topotriage
