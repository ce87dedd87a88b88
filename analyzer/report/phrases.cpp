#include "analyzer/report/phrases.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <map>
#include <set>

#include <fmt/ranges.h>

#include "parsers/facts/text.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

std::string joined(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

std::string board_serial(const Machine& machine, Address address) {
  for (const NicBoard& board : machine.nic_boards) {
    for (const Nic& nic : board.nics) {
      if (std::ranges::count(nic.pfs, address) > 0) {
        return board.serial.value_or("");
      }
    }
  }
  return "";
}

}  // namespace

std::string devices_phrase(const Machine& machine, const std::set<Address>& devices) {
  if (devices.size() == 1) {
    const std::string name = machine.name_of(*devices.begin());
    return std::ranges::any_of(name, is_digit) ? name : fmt::format("{} {}", name, *devices.begin());
  }
  std::set<std::string> kinds;
  for (const Address device : devices) {
    const std::string name = machine.name_of(device);
    kinds.emplace(name.starts_with("GPU") ? "GPU" : name.starts_with("mlx") ? "NIC" : name);
  }
  const std::string kind = kinds.size() == 1 ? *kinds.begin() : "device";
  return count_of(devices.size(), kind, kind == "NVSwitch" ? "NVSwitches" : "");
}

std::string consequences_phrase(const Diagnosis& diagnosis, size_t position) {
  std::vector<std::string> order;
  std::map<std::string, std::set<Address>> devices_by_brief;
  for (const Finding* consequence : diagnosis.consequences_of(position)) {
    const std::string brief =
        consequence->brief.empty() ? std::string(consequence->code) : consequence->brief;
    if (!devices_by_brief.contains(brief)) {
      order.push_back(brief);
    }
    devices_by_brief[brief].insert(consequence->devices.begin(), consequence->devices.end());
  }
  // What happened on the same devices is said together, and the cause's own device needs no naming.
  const std::vector<Address>& blamed = diagnosis.findings[position].devices;
  std::vector<std::string> places;
  std::map<std::string, std::vector<std::string>> briefs_by_place;
  for (const std::string& brief : order) {
    const std::set<Address>& devices = devices_by_brief[brief];
    const bool is_own = devices.size() == 1 && !blamed.empty() && devices.contains(blamed.front());
    const std::string place =
        devices.empty() || is_own
            ? ""
            : " on " + devices_phrase(diagnosis.host_of(diagnosis.findings[position]).machine, devices);
    if (!briefs_by_place.contains(place)) {
      places.push_back(place);
    }
    briefs_by_place[place].push_back(brief);
  }
  for (std::string& place : places) {
    place.insert(0, list_in_words(briefs_by_place[place], order.size()));
  }
  return joined(places, "; ");
}

Part part_at(const Machine& machine, Address address) {
  Part part{.name = machine.name_of(address),
            .address = to_string(address),
            .serial = board_serial(machine, address)};
  if (const PciDevice* device = machine.pci.find(address)) {
    part.model = device->model;
    part.slot = device->slot.value_or("");
  }
  if (const Gpu* gpu = machine.gpus.at_address(address)) {
    part.model = gpu->name.value_or(part.model);
    part.serial = gpu->serial.value_or("");
  }
  return part;
}

std::vector<std::string> blamed_part_phrases(const Machine& machine, const Finding& finding) {
  if (finding.devices.empty()) {
    return {};
  }
  const Part part = part_at(machine, finding.devices.front());
  std::vector<std::string> phrases;
  if (part.name != "device") {
    phrases.push_back(part.name);
  }
  phrases.push_back(part.address);
  if (!part.serial.empty()) {
    phrases.push_back("serial " + part.serial);
  }
  if (!part.slot.empty()) {
    phrases.push_back("slot " + part.slot);
  }
  const auto is_alike = [&](Address other) {
    return machine.name_of(other).substr(0, 3) == part.name.substr(0, 3);
  };
  if (const auto alike = std::ranges::count_if(finding.devices, is_alike); alike > 1) {
    phrases.push_back(fmt::format("and {} more", alike - 1));
  }
  return phrases;
}

std::string moment_phrase(const Moment& when) {
  if (!when.local) {
    return when.uptime ? fmt::format("up {:.0f} s", in_seconds(*when.uptime)) : "";
  }
  // As the log has it, so that the reader finds the line.
  std::string phrase = iso_time({.local = when.local, .has_year = true}).value_or("");
  std::ranges::replace(phrase, 'T', ' ');
  if (when.has_year) {
    return phrase;
  }
  constexpr std::array months = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                 "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};
  const std::chrono::year_month_day date(std::chrono::floor<std::chrono::days>(*when.local));
  return fmt::format("{} {} {}", months.at(static_cast<unsigned>(date.month()) - 1),
                     static_cast<unsigned>(date.day()), after(phrase, " "));
}

std::string event_phrase(const LogEvent& event) {
  std::string phrase(event.kind == event::xid ? "Xid" : event.kind == event::sxid ? "SXid" : event.kind.name);
  if (event.code) {
    phrase += fmt::format(" {}", *event.code);
  }
  return event.variant.empty() ? phrase : phrase + " " + event.variant;
}

std::vector<const LogEvent*> reported_events(const Machine& machine) {
  std::vector<const LogEvent*> events;
  for (const LogEvent& event : machine.timeline.events) {
    if (event.kind != event::gpu_identity) {
      events.push_back(&event);
    }
  }
  return events;
}

}  // namespace topotriage
