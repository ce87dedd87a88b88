#include "parsers/facts/gpu_facts.h"

#include <algorithm>
#include <array>

#include "parsers/facts/text.h"

namespace topotriage {
namespace {

enum class Concern { says_nothing, ordinary, notable };

Concern concern_of(GpuField field, std::string_view text) {
  constexpr std::array<std::string_view, 12> ordinary = {"0",         "No",      "None",     "Not Active",
                                                         "Completed", "Success", "Healthy",  "Full",
                                                         "False",     "P0",      "Disabled", "completed"};
  if (text == "N/A" || text.ends_with("...")) {
    return Concern::says_nothing;
  }
  if (field == GpuField::health_partition_assigned) {
    return text == "True" ? Concern::ordinary : Concern::notable;
  }
  return std::ranges::find(ordinary, text) != ordinary.end() ? Concern::ordinary : Concern::notable;
}

void absorb_link(NvLink& link, const NvLink& other) {
  if (other.is_up && (!link.is_up || (link.is_up->value && !other.is_up->value))) {
    link.is_up = other.is_up;
  }
  if (const Fact<double>& rate = other.effective_bit_error_rate;
      rate && (!link.effective_bit_error_rate || rate->value > link.effective_bit_error_rate->value)) {
    link.effective_bit_error_rate = rate;
  }
  for (const auto& [name, count] : other.errors) {
    const auto known = link.errors.try_emplace(name, count).first;
    if (count.value > known->second.value) {
      known->second = count;
    }
  }
}

}  // namespace

void GpuRecord::set(GpuField field, Seen<std::string> value) {
  const auto known = values.find(field);
  if (known == values.end() || concern_of(field, value.value) > concern_of(field, known->second.value)) {
    values[field] = std::move(value);
  }
}

void GpuRecord::absorb(const GpuRecord& other) {
  for (const auto& [field, value] : other.values) {
    const bool is_identity = field == GpuField::index || field == GpuField::address;
    if (!is_identity || !values.contains(field)) {
      set(field, value);
    }
  }
  constexpr size_t most_unreadable = 64;
  if (unreadable.size() < most_unreadable) {
    unreadable.insert(other.unreadable.begin(), other.unreadable.end());
  }
  if (not_understood.size() < most_unreadable) {
    not_understood.insert(other.not_understood.begin(), other.not_understood.end());
  }
  for (const auto& [number, link] : other.links) {
    absorb_link(links[number], link);
  }
  if (evidence.source.empty()) {
    evidence = other.evidence;
  }
}

Fact<std::string> GpuRecord::get(GpuField field) const {
  const auto found = values.find(field);
  if (found == values.end() || found->second.value == "N/A") {
    return std::nullopt;
  }
  return found->second;
}

std::optional<int> GpuRecord::index() const {
  const auto found = values.find(GpuField::index);
  return found == values.end() ? std::nullopt : parse_integer(found->second.value);
}

std::optional<Address> GpuRecord::address() const {
  const auto found = values.find(GpuField::address);
  return found == values.end() ? std::nullopt : parse_address(found->second.value);
}

std::optional<std::string> GpuRecord::uuid() const {
  const auto found = get(GpuField::uuid);
  return found ? std::optional(found->value) : std::nullopt;
}

bool GpuRecord::has_identity() const {
  return index() || address() || uuid();
}

bool GpuRecord::has_readings() const {
  return !values.empty() || !unreadable.empty() || !not_understood.empty() || !links.empty();
}

std::optional<int> gpu_index_of_column(std::string_view column) {
  if (!consume(column, "GPU")) {
    return std::nullopt;
  }
  return parse_integer<uint8_t>(column);
}

}  // namespace topotriage
