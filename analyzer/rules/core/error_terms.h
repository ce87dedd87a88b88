#pragma once

#include <algorithm>
#include <span>
#include <string_view>

#include "parsers/facts/terms.h"

// What the tables of Xids and SXids share.
namespace topotriage {

enum class ErrorClass {
  application,
  driver,
  firmware,
  memory,
  nvlink,
  bus,
  thermal_power,
  follow_on,
  informational,
  unused,
};

// What NVIDIA says to do at once.
enum class ErrorAction {
  unstated,
  ignore,
  restart_app,
  restart_vm,
  reset_gpu,
  reset_fabric,
  reboot,
  update_software,
  check_cables,
  check_cooling,
  check_uvm,
  contact_support,
  procedure,   // it depends on the line and on what else was logged
  as_printed,  // the line says it
};

enum class Fatality { unknown, non_fatal, potentially_fatal, always_fatal };

std::string_view to_string(ErrorClass error_class);
std::string_view to_string(Fatality fatality);

// As an instruction: "Reset the GPU."
std::string_view to_string(ErrorAction action);

Action first_step_of(ErrorAction action);
Blames blames_of(ErrorClass error_class);
std::string_view meaning_of_class(ErrorClass error_class);

template <typename Entry>
const Entry* find_numbered(std::span<const Entry> sorted_table, int number) {
  const auto found = std::ranges::lower_bound(sorted_table, number, {}, &Entry::code);
  return found != sorted_table.end() && found->code == number ? &*found : nullptr;
}

template <typename Entry>
std::string_view meaning_of_entry(const Entry* entry) {
  if (entry == nullptr) {
    return "This number is not in the tables; it may be newer than they are.";
  }
  return entry->meaning.empty() ? meaning_of_class(entry->error_class) : entry->meaning;
}

}  // namespace topotriage
