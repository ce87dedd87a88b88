// Merges all PCI listings into one tree, field by field.
#include <algorithm>
#include <tuple>

#include "analyzer/model/pci/pci_steps.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

// The most trusted first, in an order that does not depend on how the files arrived.
std::vector<const PciListing*> listings_by_trust(const Facts& facts) {
  std::vector<const PciListing*> listings;
  listings.reserve(facts.pci.listings.size());
  for (const PciListing& listing : facts.pci.listings) {
    listings.push_back(&listing);
  }
  std::ranges::stable_sort(
      listings, {}, [](const PciListing* listing) { return std::tie(listing->format, listing->source); });
  return listings;
}

// The collector copies sysfs in batches, and one read that hangs loses the rest of its batch.
bool was_copied_in_part(const Facts& facts) {
  const auto is_partial_sysfs = [](const CollectedItem& item) {
    return item.path == "sys" && item.outcome != "ok";
  };
  return std::ranges::any_of(facts.host.manifests, [&](const Manifest& manifest) {
    return std::ranges::any_of(manifest.items, is_partial_sysfs);
  });
}

bool has_lost_part(const PciListing& listing, const Facts& facts) {
  if (listing.format == PciFormat::sysfs && was_copied_in_part(facts)) {
    return true;
  }
  const bool is_many_files = listing.format == PciFormat::sysfs || listing.format == PciFormat::proc_bus_pci;
  return std::ranges::any_of(facts.errors, [&](const InputError& error) {
    if (error.type != ErrorType::input_truncated && error.type != ErrorType::input_corrupt &&
        error.type != ErrorType::limit_exceeded) {
      return false;
    }
    // An error in no text file is in an archive, and any of its members may be gone.
    const auto is_its_text_file = [&](const Source& source) {
      return source.name == error.source && source.lines > 0;
    };
    return error.source == listing.source ||
           (is_many_files && std::ranges::none_of(facts.sources, is_its_text_file));
  });
}

template <typename Value>
bool both_known_and_differ(const std::optional<Value>& one, const std::optional<Value>& other) {
  return one && other && *one != *other;
}

// Link speeds and error bits change by themselves. These do not.
bool contradicts(const PciFunction& known, const PciFunction& other) {
  const bool acs_differs = known.acs && other.acs && known.acs->value.is_present &&
                           other.acs->value.is_present &&
                           known.acs->value.control != other.acs->value.control;
  const auto width_of = [](const PciFunction& function) {
    return function.link ? function.link->value.width : 0;
  };
  const bool width_differs = width_of(known) > 0 && width_of(other) > 0 && width_of(known) != width_of(other);
  const bool life_differs = known.reads_all_ones && other.reads_all_ones &&
                            known.reads_all_ones->value != other.reads_all_ones->value;
  return acs_differs || width_differs || life_differs ||
         both_known_and_differ(known.vendor_id, other.vendor_id) ||
         both_known_and_differ(known.device_id, other.device_id) ||
         both_known_and_differ(known.vpd_field("SN"), other.vpd_field("SN"));
}

void merge_listing(const PciListing& listing, bool is_damaged, PciTree& pci,
                   std::vector<InputError>& errors) {
  bool is_mixed = false;
  for (const PciFunction& function : listing.functions) {
    const auto [entry, is_new] = pci.devices.try_emplace(function.address);
    PciDevice& device = entry->second;
    if (is_new) {
      device.address = function.address;
    }
    // A bare sysfs link is poor evidence, so the first listing that names the device is quoted.
    if (is_new || (!device.vendor_id && function.vendor_id)) {
      device.evidence = function.evidence;
    }
    if (!is_mixed && contradicts(device, function)) {
      is_mixed = true;
      errors.push_back(
          {ErrorType::input_mixed, listing.source,
           fmt::format("PCI listings disagree about {}, so they show two machines or two moments; "
                       "compare those with `topotriage diff` or `topotriage fleet`",
                       function.address)});
    }
    device.fill_gaps_from(function);
    // The driver's link may be in the part that was lost.
    if (is_damaged && function.driver && device.driver->value.empty()) {
      device.driver.reset();
    }
  }
}

// Two listings of everything, each with a function that the other lacks, are not of one machine.
void report_disjoint_listings(const std::vector<const PciListing*>& listings,
                              std::vector<InputError>& errors) {
  std::set<Address> first_addresses;
  for (const PciListing* listing : listings) {
    if (!listing->is_whole && listing->format != PciFormat::hwloc) {
      continue;
    }
    std::set<Address> addresses;
    for (const PciFunction& function : listing->functions) {
      addresses.insert(function.address);
    }
    if (first_addresses.empty()) {
      first_addresses = std::move(addresses);
    } else if (!std::ranges::includes(first_addresses, addresses) &&
               !std::ranges::includes(addresses, first_addresses)) {
      errors.push_back({ErrorType::input_mixed, listing->source,
                        "PCI listings show different devices, so they are of two machines; compare those "
                        "with `topotriage diff` or `topotriage fleet`"});
      return;
    }
  }
}

bool is_unidentified(const PciDevice& device) {
  return !device.vendor_id && !device.class_code && !device.listed_name && !device.is_dead();
}

// A plain tar of /sys/bus/pci gives links and nothing else.
void report_bare_links(const PciListing& listing, PciTree& pci, std::vector<InputError>& errors) {
  const auto bare = std::ranges::count_if(listing.functions, [&](const PciFunction& function) {
    return is_unidentified(pci.devices.at(function.address));
  });
  if (bare == 0) {
    return;
  }
  errors.push_back(
      {ErrorType::collection_failed, listing.source,
       fmt::format("sysfs holds only links or empty folders for {}; tar and cp do not copy what is "
                   "behind the links, so collect with topotriage-collect",
                   count_of(static_cast<size_t>(bare), "PCI function"))});
}

// Even a filtered listing shows a tree if it has the ports above both GPUs and NICs.
bool shows_ports_above_gpus_and_nics(const PciTree& pci) {
  const auto is_placed = [](const PciDevice* device) { return device->parent.has_value(); };
  return std::ranges::any_of(pci.of_kind(DeviceKind::gpu), is_placed) &&
         std::ranges::any_of(pci.of_kind(DeviceKind::nic), is_placed);
}

void report_undecodable_devices(const PciTree& pci, std::vector<InputError>& errors) {
  constexpr size_t most_reported = 20;
  size_t reported = 0;
  for (const Address address : pci.devices_that_matter()) {
    const PciDevice& device = pci.devices.at(address);
    if (device.damage && !device.is_dead() && reported++ < most_reported) {
      errors.push_back({ErrorType::dump_malformed, device.damage->evidence.source,
                        fmt::format("{}: {}", address, device.damage->value)});
    }
  }
}

}  // namespace

PciTree build_pci_tree(const Facts& facts, std::vector<InputError>& errors) {
  PciTree pci;
  const std::vector<const PciListing*> listings = listings_by_trust(facts);
  report_disjoint_listings(listings, errors);
  for (const PciListing* listing : listings) {
    const bool is_damaged = has_lost_part(*listing, facts);
    merge_listing(*listing, is_damaged, pci, errors);
    pci.has_hierarchy = pci.has_hierarchy || listing->shows_tree;
    pci.is_complete = pci.is_complete || (listing->is_whole && !is_damaged);
    if (listing->shows_iommu_groups && !is_damaged) {
      pci.has_iommu = false;
    }
  }
  if (std::ranges::any_of(pci.devices,
                          [](const auto& entry) { return entry.second.iommu_group.has_value(); })) {
    pci.has_iommu = true;
  }
  for (const PciListing* listing : listings) {
    if (listing->format == PciFormat::sysfs && !has_lost_part(*listing, facts)) {
      report_bare_links(*listing, pci, errors);
    }
  }

  find_virtual_functions(pci);
  link_pci_hierarchy(pci, errors);
  identify_pci_devices(pci);
  pci.has_hierarchy = pci.has_hierarchy || shows_ports_above_gpus_and_nics(pci);
  report_undecodable_devices(pci, errors);
  return pci;
}

}  // namespace topotriage
