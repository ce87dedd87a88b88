#include "analyzer/rules/gpu/nvlink5.h"

#include <algorithm>

#include "analyzer/rules/core/incidents.h"
#include "parsers/facts/text.h"

namespace topotriage {

const std::vector<Nvlink5Advice>& nvlink5_advice_table() {
  static const std::vector<Nvlink5Advice> table = {
      {145,
       "RLW_REMAP",
       {},
       0x3c,
       "Look for a failed link elsewhere in the fabric, and follow Xid 154 if one comes."},
      {145, "RLW_REMAP", {}, 0x03, "Follow Xid 154 if one comes."},
      {145, "RLW_SRC_TRACK", {}, 0x0c, "Follow Xid 154 if one comes."},
      {149, "NETIR_INT", {}, 0, "This mostly echoes another error; report it if it stands alone."},
      {149, "NETIR_BER", {}, 0, "Bit errors are high: check the link's cables and connectors."},
      {149, "NETIR_LINK", {0x00}, 0, "This mostly echoes another error; report it if it stands alone."},
      {149, "NETIR_LINK", {0x01}, 0, "Report it if it happens more than once a day."},
      {149, "NETIR_LINK", {0x02, 0x04, 0x0a}, 0, "Have the link's signal quality checked."},
      {149,
       "NETIR_LINK",
       {0x0f, 0x11, 0x16},
       0,
       "Find out whether software or an operator took the link down."},
      {149,
       "NETIR_LINK",
       {0x10, 0x12},
       0,
       "Find out whether software took the link down; if not, have its signal quality checked."},
      {149,
       "NETIR_LINK",
       {0x15, 0x20, 0x21, 0x22, 0x23, 0x24, 0x25},
       0,
       "Look at the device at the link's other end, which is usually an NVSwitch."},
      {149, "NETIR_LINK", {0x26}, 0, "Software or an operator took the link down; NVIDIA asks for no reset."},
      {149, "NETIR_LINK", {0x28}, 0, "Look at the host; NVIDIA asks for no reset."},
      {149, "NETIR_LINK", {0x2a, 0x2b}, 0, "Check the link's cables and connectors."},
  };
  return table;
}

std::optional<int> nvlink5_subcode(const LogEvent& event) {
  const auto word = parse_hex<uint32_t>(logged_detail(event, "intrinfo"));
  return word ? std::optional(static_cast<int>((*word >> 20) & 0x3f)) : std::nullopt;
}

std::string_view nvlink5_advice(const LogEvent& event) {
  const uint32_t status = parse_hex<uint32_t>(logged_detail(event, "status")).value_or(0);
  const int subcode = nvlink5_subcode(event).value_or(-1);
  for (const Nvlink5Advice& row : nvlink5_advice_table()) {
    const bool fits_subcode = row.subcodes.empty() || std::ranges::count(row.subcodes, subcode) > 0;
    const bool fits_status = row.status_bits == 0 || (row.status_bits & status) != 0;
    if (row.xid == event.code && logged_detail(event, "unit").starts_with(row.unit) && fits_subcode &&
        fits_status) {
      return row.advice;
    }
  }
  return {};
}

}  // namespace topotriage
