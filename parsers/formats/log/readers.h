#pragma once

#include "parsers/formats/log/kernel_log_state.h"
#include "parsers/rulebook/pattern.h"

// What can be done with a line that fits a signature. Each reader says whether the line was its own.
namespace topotriage {

struct Signature;

struct SignatureMatch {
  const Signature& signature;
  const KernelLine& line;
  const Captures& groups;
};

using SignatureReader = bool (*)(const SignatureMatch& match, KernelLogState& log);

// field_readers.cpp: driven by the row's pattern and fields.
bool read_event(const SignatureMatch& match, KernelLogState& log);
bool read_more_details(const SignatureMatch& match, KernelLogState& log);
bool read_named_gpu(const SignatureMatch& match, KernelLogState& log);
bool read_event_of_named_gpu(const SignatureMatch& match, KernelLogState& log);
bool read_mismatched_versions(const SignatureMatch& match, KernelLogState& log);
bool read_bar_failure(const SignatureMatch& match, KernelLogState& log);
bool read_bar_assignment(const SignatureMatch& match, KernelLogState& log);

// xid_readers.cpp
bool read_xid(const SignatureMatch& match, KernelLogState& log);
bool read_sxid(const SignatureMatch& match, KernelLogState& log);

// aer_readers.cpp
bool read_aer_message(const SignatureMatch& match, KernelLogState& log);
bool read_aer_error(const SignatureMatch& match, KernelLogState& log);
bool read_aer_status(const SignatureMatch& match, KernelLogState& log);
bool read_containment(const SignatureMatch& match, KernelLogState& log);
bool read_failed_recovery(const SignatureMatch& match, KernelLogState& log);
bool read_firmware_severity(const SignatureMatch& match, KernelLogState& log);
bool read_firmware_device(const SignatureMatch& match, KernelLogState& log);

// boot_readers.cpp
bool read_kernel_start(const SignatureMatch& match, KernelLogState& log);
bool read_driver_load(const SignatureMatch& match, KernelLogState& log);
bool read_command_line(const SignatureMatch& match, KernelLogState& log);
bool read_dmi_product(const SignatureMatch& match, KernelLogState& log);
bool read_hypervisor(const SignatureMatch& match, KernelLogState& log);
bool read_device_ids(const SignatureMatch& match, KernelLogState& log);
bool read_bridge_buses(const SignatureMatch& match, KernelLogState& log);
bool read_device_driver(const SignatureMatch& match, KernelLogState& log);

}  // namespace topotriage
