#pragma once

#include <set>
#include <string>
#include <vector>

#include "analyzer/rules/core/diagnosis.h"

// The phrases that the text, Markdown and HTML reports share. They hold customers' text, not yet escaped.

namespace topotriage {

// "7 GPUs", "mlx5_2", "3 devices".
std::string devices_phrase(const Machine& machine, const std::set<Address>& devices);

// "Xid 45 on 7 GPUs; SXid 20034 on 4 NVSwitches"; empty if nothing followed from that finding.
std::string consequences_phrase(const Diagnosis& diagnosis, size_t position);

// A device as people know it. What is not known is empty.
struct Part {
  std::string name;  // "GPU 4", "mlx5_2"
  std::string address;
  std::string model;
  std::string serial;
  std::string slot;
};

Part part_at(const Machine& machine, Address address);

// "GPU 4", "0000:9b:00.0", "serial 1650000000249", "slot 5", "and 2 more": the part that a finding blames.
std::vector<std::string> blamed_part_phrases(const Machine& machine, const Finding& finding);

// "2026-03-14 03:12:07", or "Mar 14 03:12:07" with no year; else "up 37893 s", else empty.
std::string moment_phrase(const Moment& when);

// "Xid 79", "SXid 20034 fatal", "aer-corrected".
std::string event_phrase(const LogEvent& event);

// The timeline without the events that only identify a device.
std::vector<const LogEvent*> reported_events(const Machine& machine);

}  // namespace topotriage
