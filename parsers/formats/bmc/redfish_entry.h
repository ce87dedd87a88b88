#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "parsers/facts/server_facts.h"

namespace topotriage {

// The members of one JSON object that matter, with their values as text.
using RedfishFields = std::map<std::string, std::string, std::less<>>;

bool is_wanted_redfish_key(std::string_view key);

// What a vendor keeps in an object inside the entry goes to the entry.
void pass_on_oem_fields(const RedfishFields& inner, RedfishFields& outer);

// Nothing if the object is no LogEntry.
std::optional<BmcRecord> record_of_redfish_entry(const RedfishFields& fields);

}  // namespace topotriage
