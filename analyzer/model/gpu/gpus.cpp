#include "analyzer/model/gpu/gpus.h"

#include <algorithm>
#include <array>
#include <set>

#include "analyzer/model/gpu/gpu_gaps.h"
#include "analyzer/model/gpu/gpu_identity.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

std::optional<std::string> text_reading(const GpuRecord& record, GpuField field) {
  const auto found = record.get(field);
  return found ? std::optional(found->value) : std::nullopt;
}

// A width reads "16x".
template <typename Integer>
Fact<Integer> number_reading(const GpuRecord& record, GpuField field) {
  const auto found = record.get(field);
  const auto number = found ? parse_integer<Integer>(before(found->value, "x")) : std::nullopt;
  return number ? Fact<Integer>({*number, found->evidence}) : std::nullopt;
}

// nvidia-smi says "In Progress" and check-fabric "in_progress".
FabricState parse_fabric_state(std::string_view text) {
  std::string name = to_lower(text);
  std::ranges::replace(name, ' ', '_');
  for (const FabricState state : {FabricState::not_supported, FabricState::not_started,
                                  FabricState::in_progress, FabricState::completed}) {
    if (name == to_string(state)) {
      return state;
    }
  }
  return text == "N/A" ? FabricState::not_supported : FabricState::unknown;
}

GpuFabric fabric_reading(const GpuRecord& record) {
  constexpr std::array<std::pair<GpuField, std::string_view>, 7> health_names = {{
      {GpuField::health_summary, "summary"},
      {GpuField::health_bandwidth, "bandwidth"},
      {GpuField::health_route_recovery, "route_recovery_in_progress"},
      {GpuField::health_route_unhealthy, "route_unhealthy"},
      {GpuField::health_access_timeout, "access_timeout_recovery"},
      {GpuField::health_configuration, "incorrect_configuration"},
      {GpuField::health_partition_assigned, "partition_assigned"},
  }};
  GpuFabric fabric;
  if (const auto state = record.values.find(GpuField::fabric_state); state != record.values.end()) {
    fabric.state = Seen<FabricState>{parse_fabric_state(state->second.value), state->second.evidence};
  }
  fabric.status = record.get(GpuField::fabric_status);
  fabric.clique_id = number_reading<uint32_t>(record, GpuField::fabric_clique_id);
  fabric.cluster_uuid = record.get(GpuField::fabric_cluster_uuid);
  if (fabric.cluster_uuid) {
    fabric.cluster_uuid->value = to_lower(fabric.cluster_uuid->value);
  }
  for (const auto& [field, name] : health_names) {
    if (const auto value = record.get(field)) {
      fabric.health.emplace(name, *value);
    }
  }
  return fabric;
}

Gpu describe_gpu(const JoinedGpu& joined) {
  const GpuRecord& record = joined.record;
  Gpu gpu;
  gpu.index = record.index();
  gpu.address = record.address();
  gpu.name = text_reading(record, GpuField::name);
  gpu.uuid = record.uuid();
  gpu.serial = text_reading(record, GpuField::serial);
  if (const auto module_id = number_reading<int>(record, GpuField::module_id)) {
    gpu.module_id = module_id->value;
  }
  gpu.vbios_version = text_reading(record, GpuField::vbios_version);
  gpu.performance_state = record.get(GpuField::performance_state);
  gpu.peer_type = text_reading(record, GpuField::peer_type);
  if (const auto mode = record.get(GpuField::mig_mode)) {
    gpu.is_mig_enabled = mode->value.starts_with("Enabled");
  } else if (const auto refusal = record.get(GpuField::no_link_status);
             refusal && contains(refusal->value, "MIG")) {
    gpu.is_mig_enabled = true;
  }
  gpu.fabric = fabric_reading(record);
  gpu.is_on_bus = joined.is_on_bus;
  gpu.is_queried = joined.is_queried;
  gpu.is_listed_by_driver = joined.is_listed_by_driver;
  gpu.link_width = number_reading<int>(record, GpuField::link_width);
  gpu.max_link_width = number_reading<int>(record, GpuField::max_link_width);
  gpu.link_generation = number_reading<int>(record, GpuField::link_generation);
  gpu.max_link_generation = number_reading<int>(record, GpuField::max_link_generation);
  gpu.readings = record;
  gpu.evidence = record.evidence;
  return gpu;
}

// The order of trust, and then of name, so that the order of arrival does not matter.
std::vector<const GpuListing*> sorted_listings(const Facts& facts) {
  std::vector<const GpuListing*> listings;
  listings.reserve(facts.gpu.listings.size());
  for (const GpuListing& listing : facts.gpu.listings) {
    listings.push_back(&listing);
  }
  std::ranges::sort(listings, [](const GpuListing* a, const GpuListing* b) {
    return std::tie(a->view, a->source, a) < std::tie(b->view, b->source, b);
  });
  return listings;
}

bool names_every_address(const GpuListing& listing) {
  std::set<Address> addresses;
  for (const GpuRecord& gpu : listing.gpus) {
    if (const auto address = gpu.address()) {
      addresses.insert(*address);
    }
  }
  return listing.total && !addresses.empty() && static_cast<int>(addresses.size()) == listing.total->value;
}

// nvidia-smi -L states no count, and people seldom trim so short an output.
Fact<int> length_of_plain_list(const GpuListing& listing) {
  int length = 0;
  for (const GpuRecord& gpu : listing.gpus) {
    if (listing.view != GpuView::list || gpu.index() != length++ || !gpu.links.empty()) {
      return std::nullopt;
    }
  }
  return length > 0 ? Fact<int>({length, listing.gpus.back().evidence}) : std::nullopt;
}

std::optional<int> count_gpus(const std::vector<const GpuListing*>& listings, const PciTree& pci,
                              size_t gpus_shown) {
  bool is_known = pci.is_complete;
  int total = static_cast<int>(gpus_shown);
  for (const GpuListing* listing : listings) {
    if (listing->total) {
      is_known = true;
      total = std::max(total, listing->total->value);
    }
  }
  return is_known ? std::optional(total) : std::nullopt;
}

// A failure in a log is history once nvidia-smi has answered.
std::vector<NvmlError> standing_nvml_errors(const Facts& facts, const Gpus& gpus) {
  const bool has_answered = std::ranges::any_of(gpus.records(), &Gpu::is_listed_by_driver);
  std::vector<NvmlError> errors = facts.gpu.nvml_errors;
  std::erase_if(errors, [&](const NvmlError& error) { return error.is_logged && has_answered; });
  std::ranges::sort(errors, {}, [](const NvmlError& error) {
    return std::tie(error.failure, error.is_logged, error.evidence);
  });
  const auto repeats = std::ranges::unique(errors, {}, &NvmlError::failure);
  errors.erase(repeats.begin(), repeats.end());
  return errors;
}

std::optional<bool> is_passed_to_guest(const Gpus& gpus) {
  for (const Gpu* gpu : gpus.records()) {
    if (const auto mode = gpu->readings.get(GpuField::virtualization_mode)) {
      const std::string lower = to_lower(mode->value);
      return lower.starts_with("pass") || lower == "vgpu";
    }
  }
  return std::nullopt;
}

}  // namespace

std::string Gpu::label() const {
  if (index) {
    return fmt::format("GPU {}", *index);
  }
  return address ? fmt::format("GPU {}", *address) : "a GPU";
}

std::optional<int> Gpu::active_nvlinks() const {
  std::optional<int> active = readings.get(GpuField::no_link_up) ? std::optional(0) : std::nullopt;
  for (const auto& [number, link] : readings.links) {
    if (link.is_up) {
      active = active.value_or(0) + (link.is_up->value ? 1 : 0);
    }
  }
  return active;
}

std::optional<NvlinkModel> nvlink_model_of(const Gpu& gpu) {
  const GpuModel* model = gpu_model_of_name(gpu.name.value_or(""));
  return model == nullptr ? std::nullopt : model->nvlink;
}

const Gpu* Gpus::at_address(Address address) const {
  const auto found = positions.find(address);
  if (found == positions.end()) {
    return nullptr;
  }
  return found->second < all.size() ? &all[found->second] : &unplaced[found->second - all.size()];
}

const Gpu* Gpus::at_index(int index) const {
  for (const std::vector<Gpu>* group : {&all, &unplaced}) {
    if (const auto found = std::ranges::find(*group, index, &Gpu::index); found != group->end()) {
      return &*found;
    }
  }
  return nullptr;
}

std::vector<const Gpu*> Gpus::records() const {
  std::vector<const Gpu*> gpus;
  for (const std::vector<Gpu>* group : {&all, &unplaced}) {
    for (const Gpu& gpu : *group) {
      gpus.push_back(&gpu);
    }
  }
  return gpus;
}

Gpus merge_gpus(const Facts& facts, const PciTree& pci, const Timeline& timeline,
                std::vector<InputError>& errors) {
  const std::vector<const GpuListing*> listings = sorted_listings(facts);
  const JoinedGpus joined = join_gpu_records(listings, pci, timeline, errors);

  Gpus gpus;
  std::ranges::transform(joined.placed, std::back_inserter(gpus.all), describe_gpu);
  std::ranges::transform(joined.unplaced, std::back_inserter(gpus.unplaced), describe_gpu);
  const std::vector<const Gpu*> records = gpus.records();
  for (size_t position = 0; position < records.size(); ++position) {
    if (records[position]->address) {
      gpus.positions.try_emplace(*records[position]->address, position);
    }
  }
  gpus.total = count_gpus(listings, pci, gpus.all.size());
  for (const GpuListing* listing : listings) {
    if (!gpus.driver_version) {
      gpus.driver_version = listing->driver_version;
    }
    gpus.has_complete_driver_list = gpus.has_complete_driver_list || names_every_address(*listing);
    const Fact<int> count = listing->total ? listing->total : length_of_plain_list(*listing);
    if (count && (!gpus.driver_count || count->value > gpus.driver_count->value)) {
      gpus.driver_count = count;
    }
  }
  gpus.nvml_errors = standing_nvml_errors(facts, gpus);
  if (!gpus.nvml_errors.empty()) {
    gpus.nvml_failure = Seen<NvmlFailure>{gpus.nvml_errors[0].failure, gpus.nvml_errors[0].evidence};
  }
  gpus.looks_virtual = is_passed_to_guest(gpus);
  gpus.is_container_view = std::ranges::any_of(listings, &GpuListing::is_from_container);
  report_gpu_gaps(facts, pci, gpus, errors);
  return gpus;
}

}  // namespace topotriage
