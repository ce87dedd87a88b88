#pragma once

#include <span>
#include <string_view>

// What is known of each Xid and SXid number. Names and actions are NVIDIA's; the class is model-labelled.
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

struct XidEntry {
  int code = 0;
  std::string_view name;
  ErrorClass error_class = ErrorClass::unused;
  ErrorAction action = ErrorAction::unstated;
};

enum class Fatality { unknown, non_fatal, potentially_fatal, always_fatal };

struct SxidEntry {
  int code = 0;
  std::string_view name;  // without NVSWITCH_ERR_HW_
  ErrorClass error_class = ErrorClass::unused;
  Fatality fatality = Fatality::unknown;
  ErrorAction action = ErrorAction::unstated;
};

// Both are sorted by code.
std::span<const XidEntry> xid_table();
std::span<const SxidEntry> sxid_table();

// Null for a number that is not known.
const XidEntry* find_xid(int code);
const SxidEntry* find_sxid(int code);

// One sentence. A code that people rarely meet gets its class's.
std::string_view xid_meaning(int code);
std::string_view sxid_meaning(int code);

std::string_view to_string(ErrorClass error_class);
std::string_view to_string(Fatality fatality);

// As an instruction: "Reset the GPU."
std::string_view to_string(ErrorAction action);

}  // namespace topotriage
