// Plain words for the Xid and SXid numbers that people meet.
#include <algorithm>
#include <map>

#include "analyzer/rules/gpu/code_tables.h"

namespace topotriage {
namespace {

const std::map<int, std::string_view>& xid_meanings() {
  static const std::map<int, std::string_view> meanings = {
      {8, "Work on the GPU made no progress until the watchdog stopped it."},
      {11, "A program sent commands for an engine that this GPU does not have."},
      {13, "A GPU program did something illegal, such as using an address out of range."},
      {16, "The display engine missed its vertical blank for too long."},
      {25, "A program sent the graphics engine an invalid request."},
      {31, "A program made the GPU use an address that is not mapped."},
      {32, "The GPU read a command stream that was not valid."},
      {37, "The context-switch firmware got a request that it does not implement."},
      {38, "The watchdog of the context-switch firmware ran out."},
      {43, "The driver stopped a program that had faulted."},
      {44, "The graphics engine faulted while it switched between programs."},
      {45, "The driver removed a program's work, after another error or because the program was killed."},
      {46, "The GPU stopped making progress."},
      {48, "Two bits flipped in GPU memory, which ECC detects but cannot correct."},
      {54, "The GPU lacks auxiliary power and has lowered its clocks."},
      {56, "The display engine rejected a command; compute work is not involved."},
      {57, "The link to the GPU's memory did not train."},
      {58, "The GPU's memory is unstable."},
      {59, "The power-management controller (PMU) reported an internal error."},
      {61, "The power-management controller (PMU) hit a breakpoint."},
      {62, "The power-management controller (PMU) halted."},
      {63, "A weak row or page of GPU memory is marked to be replaced at the next reset."},
      {64, "A bad row or page of GPU memory could not be replaced."},
      {68, "The video decoder faulted."},
      {69, "A program sent the graphics engine a command that its class does not allow."},
      {74, "An NVLink of the GPU failed, at this end or the other."},
      {78, "A vGPU could not start, mostly because guest and host drivers do not match."},
      {79, "The GPU no longer answers on PCIe."},
      {80, "Commands were corrupted on their way to the GPU."},
      {92, "ECC is correcting single-bit errors at a high rate."},
      {93, "The GPU's InfoROM has been rewritten too often."},
      {94, "An uncorrectable memory error was contained: only the program that met it has stopped."},
      {95, "An uncorrectable memory error was not contained: every program on the GPU is affected."},
      {109, "The GPU took too long to switch between programs."},
      {110, "The GPU's security logic stopped the chip."},
      {119, "The GPU's system processor (GSP) did not answer the driver in time."},
      {120, "The firmware on the GPU's system processor (GSP) crashed."},
      {121, "The link between the GPU and the Grace CPU corrected errors."},
      {136, "An NVLink did not train."},
      {137, "A peer refused an NVLink access, mostly after a program's illegal access to remote memory."},
      {140, "An uncorrectable memory error kept the driver from retiring the bad memory."},
      {143, "The GPU's firmware did not finish starting."},
      {144, "The NVLink control block (SAW) reported an error."},
      {145, "The NVLink routing layer (RLW) reported an error, often because a peer went away."},
      {146, "The NVLink transaction layer (TLW) reported an error."},
      {147, "The NVLink TREX block reported an error."},
      {148, "The controller of a group of NVLinks reported an error."},
      {149, "An NVLink went down, or its physical layer reported an error."},
      {150, "The NVLink management processor (MSE) failed."},
      {151, "Confidential computing could not rotate its keys in time."},
      {154, "The driver changed the recovery that it asks for, because of another error."},
      {155, "Software reported an NVLink as down."},
      {156, "A faulty compute unit is marked to be retired at the next reset."},
      {157, "A faulty compute unit could not be retired for want of a spare."},
      {158, "A timeout inside the GPU left it unusable."},
      {160, "A faulty memory channel is marked to be retired."},
      {161, "A faulty memory channel could not be retired."},
      {162, "Power smoothing is working again."},
      {163, "Power smoothing has switched itself off."},
      {164, "The power-smoothing circuit is near the end of its life."},
      {165, "The power-smoothing circuit has reached the end of its life."},
      {167, "A PCIe request timed out and could not be recovered."},
      {168, "The GPU runs with less memory than it should have."},
      {169, "The security processor (SEC2) halted."},
      {171, "The uncorrectable error was in DRAM."},
      {172, "The uncorrectable error was in SRAM, which has no spare rows."},
      {173, "The link between the GPU and the Grace CPU failed."},
  };
  return meanings;
}

const std::map<int, std::string_view>& sxid_meanings() {
  static const std::map<int, std::string_view> meanings = {
      {10001, "The switch refused a register access by the driver."},
      {10002, "A register access to the switch timed out."},
      {10003, "The switch raised an interrupt that the driver does not know."},
      {10004, "The switch is too hot and has slowed its links."},
      {10005, "The switch has cooled down again."},
      {11001, "A packet arrived with a command that the switch cannot decode."},
      {11004, "A GPU sent a request outside its partition, and the switch blocked it."},
      {12020, "Packets left a port out of sequence."},
      {12028, "A GPU's request was refused at the far end, which can stall its NVLink traffic."},
      {14017, "A request got no response in time."},
      {19084, "The GPU at the other end of a link stopped sending heartbeats."},
      {20001, "A link had to send packets again; a high rate means a poor signal."},
      {20009, "A link's error rate was too high for a short time."},
      {20034, "A link dropped out of its active state, often because the GPU at its other end failed."},
      {22003, "The switch's link controller (MINION) halted."},
      {22012, "The switch's link controller (MINION) reported a fatal error on a link."},
      {22013, "The switch's link controller (MINION) raised an interrupt that it recovers from."},
      {24007, "A request timed out inside the switch."},
  };
  return meanings;
}

std::string_view meaning_of_class(ErrorClass error_class) {
  static const std::map<ErrorClass, std::string_view> meanings = {
      {ErrorClass::application, "A program made an illegal request."},
      {ErrorClass::driver, "The driver, or one of the engines that it runs, reported an error."},
      {ErrorClass::firmware, "Firmware on the device reported an error."},
      {ErrorClass::memory, "A memory or buffer on the device reported an error."},
      {ErrorClass::nvlink, "A link, or the logic that routes its traffic, reported an error."},
      {ErrorClass::bus, "The PCIe path to the device reported an error."},
      {ErrorClass::thermal_power, "The device reported a heat or power event."},
      {ErrorClass::follow_on, "This follows from another error."},
      {ErrorClass::informational, "This is a notice, not a fault."},
      {ErrorClass::unused, "Current drivers do not use this number."},
  };
  return meanings.at(error_class);
}

template <typename Entry>
const Entry* find_in_code_table(std::span<const Entry> table, int code) {
  const auto found = std::ranges::lower_bound(table, code, {}, &Entry::code);
  return found != table.end() && found->code == code ? &*found : nullptr;
}

template <typename Entry>
std::string_view meaning_of_entry(const Entry* entry, const std::map<int, std::string_view>& meanings) {
  if (entry == nullptr) {
    return "This number is not in the tables; it may be newer than they are.";
  }
  const auto found = meanings.find(entry->code);
  return found == meanings.end() ? meaning_of_class(entry->error_class) : found->second;
}

}  // namespace

const XidEntry* find_xid(int code) {
  return find_in_code_table(xid_table(), code);
}

const SxidEntry* find_sxid(int code) {
  return find_in_code_table(sxid_table(), code);
}

std::string_view xid_meaning(int code) {
  return meaning_of_entry(find_xid(code), xid_meanings());
}

std::string_view sxid_meaning(int code) {
  return meaning_of_entry(find_sxid(code), sxid_meanings());
}

std::string_view to_string(ErrorClass error_class) {
  static const std::map<ErrorClass, std::string_view> names = {
      {ErrorClass::application, "application"},
      {ErrorClass::driver, "driver"},
      {ErrorClass::firmware, "firmware"},
      {ErrorClass::memory, "memory"},
      {ErrorClass::nvlink, "nvlink"},
      {ErrorClass::bus, "bus"},
      {ErrorClass::thermal_power, "thermal-power"},
      {ErrorClass::follow_on, "follow-on"},
      {ErrorClass::informational, "informational"},
      {ErrorClass::unused, "unused"},
  };
  return names.at(error_class);
}

std::string_view to_string(Fatality fatality) {
  static const std::map<Fatality, std::string_view> names = {
      {Fatality::unknown, "unknown"},
      {Fatality::non_fatal, "non-fatal"},
      {Fatality::potentially_fatal, "potentially fatal"},
      {Fatality::always_fatal, "always fatal"},
  };
  return names.at(fatality);
}

std::string_view to_string(ErrorAction action) {
  static const std::map<ErrorAction, std::string_view> instructions = {
      {ErrorAction::unstated, "NVIDIA states no action."},
      {ErrorAction::ignore, "Nothing needs doing at once."},
      {ErrorAction::restart_app, "Restart the program."},
      {ErrorAction::restart_vm, "Restart the guest, or on bare metal reset the GPUs involved."},
      {ErrorAction::reset_gpu, "Reset the GPU."},
      {ErrorAction::reset_fabric, "Reset all GPUs and NVSwitches."},
      {ErrorAction::reboot, "Reboot the host."},
      {ErrorAction::update_software, "Update the driver and the firmware."},
      {ErrorAction::check_cables, "Check the power cables and the seating of the card."},
      {ErrorAction::check_cooling, "Check the fans and the airflow."},
      {ErrorAction::check_uvm, "Reset the GPU if unified memory is in use; otherwise do nothing."},
      {ErrorAction::contact_support, "Contact the system's vendor."},
      {ErrorAction::procedure, "It depends on the line and on the errors around it."},
      {ErrorAction::as_printed, "Do what the line asks for."},
  };
  return instructions.at(action);
}

}  // namespace topotriage
