#pragma once

#include <set>
#include <string>
#include <vector>

#include "analyzer/rules/core/diagnosis.h"

// The phrases that the text, Markdown and HTML reports share. They hold customers' text, not yet escaped.

namespace topotriage {

// "HGX H100, bare metal, driver 550.90.07"
std::string machine_phrase(const Machine& machine);

// "1 root cause, 1 warning, 12 checks passed, 2 checks not possible"
std::string verdict_phrase(const Diagnosis& diagnosis);

// "inline: 8 GPU-NIC pairs on 2 NUMA nodes; 12 PFs on 10 boards; NV18 between all GPUs"
std::string topology_phrase(const Machine& machine);

// "Fabric Manager is needed (...); running, version 550.90.07"; empty if nothing is known.
std::string fabric_manager_phrase(const Machine& machine);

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

// "dmesg.txt, line 48215", with as much of the path as it takes to tell the file from others.
std::string place_phrase(const Machine& machine, const Evidence& evidence);

// "03-14 03:12:07", else "up 37893 s", else empty.
std::string moment_phrase(const Moment& when);

// "Xid 79", "SXid 20034 fatal", "aer-corrected".
std::string event_phrase(const LogEvent& event);

// The timeline without the events that only identify a device.
std::vector<const LogEvent*> reported_events(const Machine& machine);

// The sources that were recognized, each as "name (formats)".
std::vector<std::string> recognized_phrases(const Machine& machine);

// Those in which nothing was, each as "name" or "name (reason)". The collector also saves the answers of
// services that are not there, which are of interest only `with_collected`.
std::vector<std::string> unread_phrases(const Machine& machine, bool with_collected = false);

}  // namespace topotriage
