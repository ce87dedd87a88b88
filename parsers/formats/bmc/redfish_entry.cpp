#include "parsers/formats/bmc/redfish_entry.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "parsers/facts/text.h"
#include "parsers/formats/bmc/bmc_records.h"
#include "parsers/formats/log/time_stamp.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

std::string_view redfish_field(const RedfishFields& fields, std::string_view key) {
  const auto found = fields.find(key);
  return found == fields.end() ? std::string_view() : found->second;
}

// A DGX H100's host BMC writes "Event_Dir : Assertion event, Event_Type : Drive Presence, Sensor_Type : ...".
void read_listed_event(BmcRecord& record) {
  const std::string list = record.text;
  const auto value_of = [&](std::string_view name) {
    return before(after(list, fmt::format("{} : ", name)), ",");
  };
  if (const std::string_view type = value_of("Event_Type"); !type.empty()) {
    record.text = type;
    record.sensor = trim(fmt::format("{} {}", value_of("Sensor_Type"), value_of("Sensor_Name")));
    record.is_asserted = !value_of("Event_Dir").starts_with("Deassert");
  }
}

// An HGX baseboard's own clock may be years off, but it passes on the driver's message with the host's time.
void read_resource_error(BmcRecord& record) {
  static const Pattern error(R"(^The resource property (.+) has detected errors of type '(.*?)'?\.?$)");
  static const Pattern stamp(R"(^\[\w{3} (\w{3}) +(\d+) ([\d:]{8}) UTC (\d{4})\](?:\[\d+\])* *(.*))");
  const std::string message = record.text;
  const auto found = error.find(message);
  if (!found) {
    return;
  }
  record.sensor = (*found)[1];
  record.text = (*found)[2];
  if (const auto inner = stamp.find((*found)[2])) {
    record.text = (*inner)[5];
    record.when =
        parse_bmc_time(fmt::format("{}-{:0>2}-{}", (*inner)[1], (*inner)[2], (*inner)[4]), (*inner)[3]);
    record.when.offset = std::chrono::minutes(0);
  }
}

}  // namespace

bool is_wanted_redfish_key(std::string_view key) {
  constexpr auto keys =
      std::to_array<std::string_view>({"Message", "Created", "Severity", "EntryType", "EntryCode",
                                       "SensorType", "SensorName", "SensorNumber", "Resolved", "Resolution"});
  return std::ranges::count(keys, key) > 0;
}

void pass_on_oem_fields(const RedfishFields& inner, RedfishFields& outer) {
  if (const std::string_view name = redfish_field(inner, "SensorName"); !name.empty()) {
    outer.try_emplace("SensorName", name);
  }
  if (redfish_field(inner, "Severity") == "Repaired" || redfish_field(inner, "Resolved") == "true") {
    outer["Resolved"] = "true";
  }
}

std::optional<BmcRecord> record_of_redfish_entry(const RedfishFields& fields) {
  const auto field = [&](std::string_view key) { return redfish_field(fields, key); };
  // An error reply has a Message and a Severity too.
  if (field("Message").empty() || (!fields.contains("Created") && !fields.contains("EntryType"))) {
    return std::nullopt;
  }
  const std::string_view number = field("SensorNumber");
  const std::string name = field("SensorName").empty() && !number.empty() ? fmt::format("#{}", number)
                                                                          : std::string(field("SensorName"));
  BmcRecord record{.sensor = std::string(trim(fmt::format("{} {}", field("SensorType"), name))),
                   .text = std::string(trim(field("Message"))),
                   .is_asserted = field("EntryCode") != "Deassert",
                   .is_critical = field("Severity") == "Critical",
                   .is_resolved = field("Resolved") == "true",
                   .advice = std::string(field("Resolution"))};
  std::string_view created = field("Created");
  consume_iso_time(created, record.when);
  read_listed_event(record);
  read_resource_error(record);
  return record;
}

}  // namespace topotriage
