#include "analyzer/model/gpu/gpu_identity.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "parsers/facts/text.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

// A scrubbed capture repeats one UUID on several GPUs, and then it identifies none of them.
std::set<std::string> shared_uuids(const std::vector<const GpuListing*>& listings) {
  std::set<std::string> shared;
  for (const GpuListing* listing : listings) {
    std::set<std::string> seen;
    for (const GpuRecord& gpu : listing->gpus) {
      if (const auto uuid = gpu.uuid(); uuid && !seen.insert(*uuid).second) {
        shared.insert(*uuid);
      }
    }
  }
  return shared;
}

GpuRecord record_at(Address address, const Evidence& evidence) {
  GpuRecord record;
  record.evidence = evidence;
  record.set(GpuField::address, {to_string(address), evidence});
  return record;
}

JoinedGpu seen_in(GpuView view, const GpuRecord& record) {
  return {.record = record,
          .is_queried = view == GpuView::query,
          .is_listed_by_driver = view == GpuView::query || view == GpuView::table || view == GpuView::list};
}

void absorb_gpu(JoinedGpu& gpu, const JoinedGpu& other) {
  gpu.record.absorb(other.record);
  gpu.is_on_bus = gpu.is_on_bus || other.is_on_bus;
  gpu.is_queried = gpu.is_queried || other.is_queried;
  gpu.is_listed_by_driver = gpu.is_listed_by_driver || other.is_listed_by_driver;
}

class GpuJoiner {
 public:
  GpuJoiner(std::set<std::string> shared, std::vector<InputError>& errors)
      : shared_uuids_(std::move(shared)), errors_(errors) {}

  void add(const JoinedGpu& gpu) {
    const size_t position = find(gpu.record).value_or(gpus_.size());
    if (position == gpus_.size()) {
      gpus_.emplace_back();
    }
    absorb_gpu(gpus_[position], gpu);
    const GpuRecord& record = gpus_[position].record;
    if (const auto address = record.address()) {
      by_address_.emplace(*address, position);
    }
    if (const auto uuid = telling_uuid(record)) {
      by_uuid_.emplace(*uuid, position);
    }
    if (const auto index = record.index()) {
      by_index_.emplace(*index, position);
    }
  }

  // A log may be older than a board swap, so it only fills gaps.
  void add_logged(const LogEvent& event, Address address, bool may_add_gpu) {
    const auto known = by_address_.find(address);
    if (known == by_address_.end() && !may_add_gpu) {
      return;
    }
    GpuRecord record = record_at(address, event.first.evidence);
    const bool has_uuid = known != by_address_.end() && gpus_[known->second].record.uuid();
    if (const auto uuid = event.details.find("uuid"); uuid != event.details.end() && !has_uuid) {
      const std::string prefix = uuid->second.starts_with("GPU-") ? "" : "GPU-";
      if (!by_uuid_.contains(prefix + uuid->second)) {
        record.set(GpuField::uuid, {prefix + uuid->second, event.first.evidence});
      }
    }
    if (const auto serial = event.details.find("serial"); serial != event.details.end()) {
      record.set(GpuField::serial, {serial->second, event.first.evidence});
    }
    add({.record = record});
  }

  std::vector<JoinedGpu> take() { return std::move(gpus_); }

 private:
  std::optional<std::string> telling_uuid(const GpuRecord& record) const {
    const auto uuid = record.uuid();
    const bool is_blanked = uuid && uuid->find_first_not_of("0-xX", 4) == std::string::npos;
    return !uuid || is_blanked || shared_uuids_.contains(*uuid) ? std::nullopt : uuid;
  }

  bool differ(const GpuRecord& a, const GpuRecord& b) const {
    const auto uuid_a = telling_uuid(a);
    const auto uuid_b = telling_uuid(b);
    return (a.address() && b.address() && a.address() != b.address()) ||
           (uuid_a && uuid_b && uuid_a != uuid_b);
  }

  std::optional<size_t> find(const GpuRecord& record) {
    if (const auto address = record.address(); address && by_address_.contains(*address)) {
      const size_t position = by_address_[*address];
      if (differ(gpus_[position].record, record)) {
        report_mixed(fmt::format("at {}", *address), gpus_[position].record, record);
      }
      return position;
    }
    if (const auto uuid = telling_uuid(record); uuid && by_uuid_.contains(*uuid)) {
      if (const size_t position = by_uuid_[*uuid]; !differ(gpus_[position].record, record)) {
        return position;
      }
    }
    if (const auto index = record.index(); index && by_index_.contains(*index)) {
      const size_t position = by_index_[*index];
      if (!differ(gpus_[position].record, record)) {
        return position;
      }
      report_mixed(fmt::format("as GPU {}", *index), gpus_[position].record, record);
    }
    return std::nullopt;
  }

  void report_mixed(const std::string& place, const GpuRecord& first, const GpuRecord& second) {
    if (!std::exchange(has_reported_, true)) {
      errors_.push_back(
          {ErrorType::input_mixed, second.evidence.source,
           fmt::format("line {} and line {} of {} show different GPUs {}, so the input holds two "
                       "machines or two captures. Use `topotriage fleet` or `topotriage diff`",
                       second.evidence.line.value_or(0), first.evidence.line.value_or(0),
                       first.evidence.source, place)});
    }
  }

  std::set<std::string> shared_uuids_;
  std::vector<InputError>& errors_;
  bool has_reported_ = false;
  std::vector<JoinedGpu> gpus_;
  std::map<Address, size_t> by_address_;
  std::map<std::string, size_t> by_uuid_;
  std::map<int, size_t> by_index_;
};

// The surest thing that a record says of its identity.
enum class GpuKey { address, uuid, index };

GpuKey best_key_of(const GpuRecord& record) {
  if (record.address()) {
    return GpuKey::address;
  }
  return record.uuid() ? GpuKey::uuid : GpuKey::index;
}

void add_listed(GpuJoiner& joiner, const std::vector<const GpuListing*>& listings, GpuKey key) {
  for (const GpuListing* listing : listings) {
    for (const GpuRecord& record : listing->gpus) {
      if (best_key_of(record) == key) {
        joiner.add(seen_in(listing->view, record));
      }
    }
  }
}

// A GPU of an earlier boot may have been removed since, so it counts only when the log is all there is.
void add_logged(GpuJoiner& joiner, const Timeline& timeline, bool has_other_source) {
  for (auto event = timeline.events.rbegin(); event != timeline.events.rend(); ++event) {
    if (event->device && (event->kind == event::gpu_identity || event->kind == event::xid)) {
      joiner.add_logged(*event, event->device->function_zero(), event->boot == 0 || !has_other_source);
    }
  }
}

// GPUs known only by address and GPUs known only by index may be the same ones, and bus order is no proof of
// which is which. The larger group stands for both.
JoinedGpus separate_unplaced(std::vector<JoinedGpu> gpus) {
  JoinedGpus result;
  std::vector<JoinedGpu> only_address;
  std::vector<JoinedGpu> no_address;
  for (JoinedGpu& gpu : gpus) {
    if (!gpu.record.address()) {
      no_address.push_back(std::move(gpu));
    } else {
      (gpu.record.index() ? result.placed : only_address).push_back(std::move(gpu));
    }
  }
  if (only_address.size() == 1 && no_address.size() == 1 && no_address[0].record.index().value_or(0) == 0) {
    absorb_gpu(only_address[0], no_address[0]);
    no_address.clear();
  }
  const bool addresses_win = only_address.size() >= no_address.size();
  std::ranges::move(addresses_win ? only_address : no_address, std::back_inserter(result.placed));
  result.unplaced = std::move(addresses_win ? no_address : only_address);
  return result;
}

// A grep keeps nvidia-smi's order, so a fragment with a record for every GPU is matched by position.
void add_unnamed(JoinedGpus& gpus, const GpuListing& listing, bool has_named_gpus) {
  std::vector<JoinedGpu>& placed = gpus.placed;
  const auto has_index = [](const JoinedGpu& gpu) { return gpu.record.index().has_value(); };
  const bool fits = listing.unnamed.size() == placed.size() &&
                    (placed.size() == 1 || std::ranges::all_of(placed, has_index));
  std::vector<JoinedGpu>& target = fits || !has_named_gpus ? placed : gpus.unplaced;
  const size_t first = &target == &placed ? 0 : target.size();
  target.resize(std::max(target.size(), first + listing.unnamed.size()));
  for (size_t i = 0; i < listing.unnamed.size(); ++i) {
    absorb_gpu(target[first + i], seen_in(listing.view, listing.unnamed[i]));
  }
}

void sort_joined(std::vector<JoinedGpu>& gpus) {
  std::ranges::sort(gpus, {}, [](const JoinedGpu& gpu) {
    return std::tuple(!gpu.record.index(), gpu.record.index(), gpu.record.address(), gpu.record.uuid());
  });
}

}  // namespace

JoinedGpus join_gpu_records(const std::vector<const GpuListing*>& listings, const PciTree& pci,
                            const Timeline& timeline, std::vector<InputError>& errors) {
  GpuJoiner joiner(shared_uuids(listings), errors);
  add_listed(joiner, listings, GpuKey::address);
  for (const PciDevice* device : pci.of_kind(DeviceKind::gpu)) {
    joiner.add({.record = record_at(device->address, device->evidence), .is_on_bus = true});
  }
  add_logged(joiner, timeline, !listings.empty() || !pci.devices.empty());
  add_listed(joiner, listings, GpuKey::uuid);
  add_listed(joiner, listings, GpuKey::index);

  JoinedGpus gpus = separate_unplaced(joiner.take());
  sort_joined(gpus.placed);
  sort_joined(gpus.unplaced);
  const bool has_named_gpus = !gpus.placed.empty();
  for (const GpuListing* listing : listings) {
    add_unnamed(gpus, *listing, has_named_gpus);
  }
  return gpus;
}

}  // namespace topotriage
