#include "parsers/redact/json_lines.h"

#include <nlohmann/json.hpp>

#include "parsers/facts/text.h"
#include "parsers/formats/log/journal_json.h"
#include "parsers/formats/pci/config_space.h"
#include "parsers/formats/pci/topo_dump_item.h"
#include "parsers/formats/pci/vpd.h"
#include "parsers/redact/device_data.h"
#include "parsers/redact/line_selector.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

std::string redact_packed_bytes(std::string_view key, std::string_view packed, Scrubber& scrubber) {
  std::string unescaped(packed);
  std::erase(unescaped, '\\');  // some writers escape each slash
  const bool is_vpd = key == "vpd";
  const auto bytes =
      key.empty() ? std::nullopt : unpack_dump_bytes(unescaped, is_vpd ? largest_vpd : extended_config_size);
  if (!bytes) {
    return std::string(removal_mark);
  }
  return pack_dump_bytes(is_vpd ? redact_vpd(*bytes, scrubber)
                                : redact_config_space(*bytes, scrubber.pseudonyms()));
}

}  // namespace

std::string redact_dump_line(std::string_view line, Scrubber& scrubber) {
  // The second form is base64 whose key is damaged.
  static const Pattern packed_bytes(R"re("(config|vpd)"\s*:\s*"([^"]+)|([A-Za-z0-9+/=]{60,}))re");
  std::string redacted;
  while (const std::optional<Captures> found = packed_bytes.find(line)) {
    const std::string_view packed = (*found)[1].empty() ? (*found)[3] : (*found)[2];
    const auto start = static_cast<size_t>(packed.data() - line.data());
    redacted += scrubber.scrub(line.substr(0, start));
    redacted += redact_packed_bytes((*found)[1], packed, scrubber);
    line.remove_prefix(start + packed.size());
  }
  return redacted + scrubber.scrub(line);
}

std::string redact_journal_entry(std::string_view line, Scrubber& scrubber) {
  const std::string_view json = line.substr(line.find('{'));
  const auto entry = nlohmann::json::parse(json, nullptr, /*allow_exceptions=*/false);
  nlohmann::json kept;
  for (const char* name :
       {"__REALTIME_TIMESTAMP", "__MONOTONIC_TIMESTAMP", "_TRANSPORT", "_PID", "SYSLOG_IDENTIFIER"}) {
    if (const std::string value = journal_field(entry, name); !value.empty()) {
      kept[name] = scrubber.scrub(value);
    }
  }
  if (const std::string host = journal_field(entry, "_HOSTNAME"); !host.empty()) {
    kept["_HOSTNAME"] = scrubber.pseudonyms().replace(Identifier::host, host);
  }
  const std::string text = journal_json_as_text(json).value_or("");
  const bool is_quiet = !contains(text, "\n") && without_quiet_message(text) != text;
  kept["MESSAGE"] = is_quiet ? std::string(removal_mark) : scrubber.scrub(journal_field(entry, "MESSAGE"));
  return scrubber.scrub(before(line, "{")) +
         kept.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace topotriage
