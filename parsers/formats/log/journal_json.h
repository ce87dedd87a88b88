#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <nlohmann/json_fwd.hpp>

namespace topotriage {

// A quick test for an entry of `journalctl -o json`.
bool is_journal_json(std::string_view line);

// Empty if it is missing.
std::string journal_field(const nlohmann::json& entry, const char* name);

// The entry as `journalctl -o short-iso-precise` would print it, on several lines if the message has them.
std::optional<std::string> journal_json_as_text(std::string_view line);

}  // namespace topotriage
