#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "parsers/facts/host_facts.h"
#include "parsers/facts/log_event.h"

namespace topotriage {

// The part of one kernel log that belongs to one boot.
struct LogStretch {
  std::string section;
  int section_number = 0;
  Origin first;
  Moment last;  // of the last line that was looked at; quiet lines may follow it

  bool starts_at_boot = false;  // the machine came up just before its first line
  bool shows_kernel_start = false;
  bool is_long = false;  // more than a few pasted lines

  std::optional<Origin> driver_load;  // the last one
  std::string driver_version;
};

// What a kernel log lets slip about a PCI function. It stands in for a listing when the input has none.
struct LoggedDevice {
  struct BusRange {
    uint8_t first = 0;
    uint8_t last = 0;
  };

  std::optional<uint16_t> vendor_id;
  std::optional<uint16_t> device_id;
  std::optional<uint32_t> class_code;
  std::optional<BusRange> buses;  // behind a bridge
  std::optional<Address> port;    // one that reported an error for it, so somewhere above it
  std::string driver;
};

using LoggedDevices = std::map<Address, LoggedDevice>;

// What the logs say under one host name.
struct LogFacts {
  std::vector<LogEvent> events;
  std::vector<LogStretch> stretches;             // those of one source are in the order of its lines
  std::map<std::string, LoggedDevices> devices;  // by source
  HostFacts host;                      // what its boots say of it, in a file that several hosts share
  std::set<std::string> shared_files;  // where it logs beside other hosts, though perhaps nothing of note
  std::set<size_t> entries_read;       // positions in the rulebook
};

// What a log's file name, or the heading above it, says about it.
struct LogName {
  std::optional<int> boot;  // of its last line: -1 for "journalctl -b -1"
  std::string family;       // the same for kern.log, kern.log.1 and kern.log.2.gz
  bool is_rotated = false;
  bool is_syslog = false;         // it runs on from boot to boot
  bool is_boot_snapshot = false;  // /var/log/dmesg, which ends soon after the boot
};

LogName read_log_name(std::string_view source, std::string_view section);

}  // namespace topotriage
