#include "parsers/facts/pci_facts.h"

namespace topotriage {
namespace {

template <typename... Field>
void fill_empty_fields(PciFunction& target, const PciFunction& other, Field PciFunction::*... fields) {
  const auto fill = [&](auto field) {
    if (!(target.*field)) {
      target.*field = other.*field;
    }
  };
  (fill(fields), ...);
}

}  // namespace

void PciFunction::fill_gaps_from(const PciFunction& other) {
  using F = PciFunction;
  fill_empty_fields(*this, other, &F::vendor_id, &F::device_id, &F::subsystem_vendor_id, &F::subsystem_id,
                    &F::class_code, &F::revision, &F::listed_name, &F::parent, &F::sysfs_path, &F::buses,
                    &F::numa_node, &F::slot, &F::iommu_group, &F::driver, &F::is_vf, &F::physical_function,
                    &F::sriov, &F::reads_all_ones, &F::unassigned_bars, &F::port_type, &F::is_slot_occupied,
                    &F::link, &F::link_limit, &F::acs, &F::ats, &F::aer, &F::corrected_errors,
                    &F::nonfatal_errors, &F::fatal_errors, &F::vpd, &F::config_bytes, &F::vpd_bytes,
                    &F::damage);
  for (const auto& [subsystem, names] : other.child_names) {
    child_names[subsystem].insert(names.begin(), names.end());
  }
  // A device can die between two readings, so one dead reading outweighs any number of live ones.
  if (other.reads_all_ones && other.reads_all_ones->value && !reads_all_ones->value) {
    reads_all_ones = other.reads_all_ones;
  }
}

bool PciFunction::has_class(uint16_t base_and_subclass) const {
  return class_code && *class_code >> 8 == base_and_subclass;
}

bool PciFunction::has_base_class(uint8_t base) const {
  return class_code && *class_code >> 16 == base;
}

std::optional<std::string> PciFunction::vpd_field(const std::string& keyword) const {
  if (!vpd) {
    return std::nullopt;
  }
  const auto field = vpd->value.fields.find(keyword);
  if (field == vpd->value.fields.end() || field->second.empty()) {
    return std::nullopt;
  }
  return field->second;
}

}  // namespace topotriage
