// mlxlink and mstlink: a port's state, its firmware's diagnosis, its error rates and its transceiver.
#include <algorithm>
#include <array>
#include <cstdlib>
#include <set>
#include <utility>

#include "parsers/facts/text.h"
#include "parsers/formats/format.h"
#include "parsers/formats/nic/port_words.h"
#include "parsers/formats/pasted_command.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

constexpr std::string_view mlxlink_sample = R"(
Operational Info
----------------
State                   : Active
Speed                   : IB-NDR
Width                   : 4x
Status Opcode           : 0
Recommendation          : No issue was observed
Temperature [C]         : 51 [-10..80]
Rx Power Current [dBm]  : 1.2,0.9,1.4,1.1 [-8..6]
Vendor Serial Number    : MT2400XX00001
Symbol BER              : 15E-255
Raw Physical BER        : 3E-9
)";

// What a loop over devices prints above each: "== 0000:18:00.0", "mlx5_3:".
constexpr std::string_view mlxlink_device_label =
    R"(^[\s=#*-]*((?:[0-9a-f]{4}:)?[0-9a-f]{2}:[0-9a-f]{2}\.\d|mlx5_\d+|/dev/mst/\S+?)[\s=#*:-]*$)";

constexpr std::array<std::string_view, 6> mlxlink_titles = {
    "Operational Info", "Supported Info", "Troubleshooting Info",
    "Tool Information", "Module Info",    "Physical Counters and BER Info"};

// No other tool has these, so that one of them is enough to know a paste by.
constexpr std::array<std::string_view, 19> mlxlink_own_keys = {"Status Opcode",
                                                               "Group Opcode",
                                                               "Enabled Link Speed",
                                                               "Supported Cable Speed",
                                                               "Raw Physical BER",
                                                               "Raw Physical Errors",
                                                               "Effective Physical BER",
                                                               "Effective Physical Errors",
                                                               "Symbol BER",
                                                               "Symbol Errors",
                                                               "Link Down Counter",
                                                               "Link Error Recovery Counter",
                                                               "Time Since Last Clear",
                                                               "Temperature [C]",
                                                               "Rx Power Current",
                                                               "Tx Power Current",
                                                               "Voltage [mV]",
                                                               "Bias Current [mA]",
                                                               "Vendor Part Number"};

// "2E-5", or "15E-255" for none.
std::optional<double> parse_error_rate(std::string_view text) {
  static const Pattern number(R"(^\d+(?:\.\d+)?(?:[eE][-+]?\d{1,3})?\b)");
  const auto match = number.find(text);
  return match ? std::optional(std::strtod(std::string((*match)[0]).c_str(), nullptr)) : std::nullopt;
}

// "1.2,0.9 [-8..6]"
std::optional<ModuleReading> parse_module_reading(std::string_view text) {
  static const Pattern shape(R"(^([-\d., ]+)\[(-?\d+(?:\.\d+)?)\.\.(-?\d+(?:\.\d+)?)\])");
  const auto match = shape.find(text);
  if (!match) {
    return std::nullopt;
  }
  const auto number = [](std::string_view word) { return std::strtod(std::string(word).c_str(), nullptr); };
  ModuleReading reading{.low = number((*match)[2]), .high = number((*match)[3])};
  for (const std::string_view value : split((*match)[1], ',')) {
    if (!trim(value).empty()) {
      reading.values.push_back(number(value));
    }
  }
  // A cable with no sensors may print zeros for all.
  return reading.low < reading.high && !reading.values.empty() ? std::optional(reading) : std::nullopt;
}

class MlxlinkParser : public TextParser {
 public:
  explicit MlxlinkParser(TextContext& context)
      : context_(context), command_(context, {"mlxlink", "mstlink"}), adapter_(context, PortTool::mlxlink) {}

  bool read(const Line& line) override {
    static const Pattern label(mlxlink_device_label);
    constexpr size_t longest_line = 400;
    const std::string_view text = trim_left(line.text);
    if (command_.see(line)) {
      finish();
      label_.clear();
    }
    if (text.empty() || text.size() > longest_line) {
      return false;
    }
    if (const auto device = label.find(text)) {
      finish();
      label_ = (*device)[1];
      return false;
    }
    const bool is_taken = read_title(text, line) || read_row(text, line);
    if (is_taken) {
      last_line_ = line.number;
    }
    return is_taken;
  }

  void finish() override {
    adapter_.close();
    keys_seen_.clear();
    lane_rate_.reset();
  }

 private:
  bool read_title(std::string_view text, const Line& line) {
    if (std::ranges::find(mlxlink_titles, text) == mlxlink_titles.end()) {
      return follows_own_line(line) && text.find_first_not_of('-') == std::string_view::npos;
    }
    if (text == mlxlink_titles.front() || !adapter_.is_open()) {
      open(line);
    }
    return true;
  }

  bool follows_own_line(const Line& line) const {
    return adapter_.is_open() && line.number == last_line_ + 1;
  }

  // Its keys are padded, which tells "State   : Active" from ibstat's line.
  static bool is_telling(std::string_view padded_key, std::string_view value) {
    static const Pattern state(
        R"(^(?:Active|Polling|Disable|Physical LinkUp|Close port|Port PLL Down|Sleep|Rx disable)$)");
    static const Pattern advice(R"((?i)signal|cable|module|negotiation|no issue|port is closed|FEC\b|link)");
    const std::string_view key = trim(padded_key);
    return std::ranges::any_of(mlxlink_own_keys,
                               [&](std::string_view own) { return key.starts_with(own); }) ||
           (key == "State" && key != padded_key && state.matches(value)) ||
           (key == "Recommendation" && advice.matches(value) &&
            (key != padded_key || value.starts_with("Bad signal")));
  }

  bool read_row(std::string_view text, const Line& line) {
    constexpr uint64_t longest_gap = 6;
    constexpr size_t longest_key = 48;
    const std::string_view padded_key = before(text, ":");
    const std::string_view key = trim(padded_key);
    const std::string_view value = trim(after(text, ":"));
    if (padded_key == text || key.empty() || key.size() > longest_key) {
      return false;
    }
    const bool is_own = is_telling(padded_key, value);
    const bool is_near = adapter_.is_open() && line.number <= last_line_ + longest_gap;
    if (!is_own && !is_near) {
      return false;
    }
    // grep leaves the same few lines of one port after another.
    if (!adapter_.is_open() || (is_own && keys_seen_.contains(key))) {
      open(line);
    }
    if (is_own && keys_seen_.size() < longest_key) {
      keys_seen_.emplace(key);
    }
    const bool has_its_shape = is_own || (key != padded_key && follows_own_line(line));
    if (value.empty() || value.starts_with("N/A")) {
      return has_its_shape;
    }
    const Seen<std::string> seen{std::string(value), context_.evidence(line)};
    return read_link(key, seen) || read_errors(key, seen) || read_module(key, seen) || has_its_shape;
  }

  void open(const Line& line) {
    static const Pattern collected(R"(m(?:lx|st)link[-_](?:-d_)?([0-9a-f]{4}:[0-9a-f:]{5}\.\d))");
    static const Pattern mst_chip(R"(/mt(\d+)_pci)");
    finish();
    std::string device = std::exchange(label_, "");
    if (device.empty()) {
      const auto in_name = collected.find(context_.source);
      device = command_.value_of({"-d", "--device"}).value_or(in_name ? std::string((*in_name)[1]) : "");
    }
    const std::optional<Address> address = parse_address(device);
    const auto number = parse_integer<uint8_t>(command_.value_of({"-p", "--port"}).value_or("1"));
    AdapterRecord& record = adapter_.open(address ? to_string(*address) : device, line, number.value_or(1));
    record.address = address;
    if (const auto chip = mst_chip.find(device)) {
      record.chip = fmt::format("MT{}", (*chip)[1]);
    }
  }

  bool read_link(std::string_view key, const Seen<std::string>& seen) {
    PortRecord& port = adapter_.port();
    if (key == "State") {
      const bool is_active = seen.value.starts_with("Active");
      port.state = Seen<std::string>{is_active ? "active" : "down", seen.evidence};
      port.physical_state = is_active ? Fact<std::string>() : seen;
    } else if (key == "Speed") {
      read_speed(seen);
    } else if (key == "Width") {
      port.lanes = lanes_in(seen.value);
      if (lane_rate_ && port.lanes) {
        port.rate = Seen<double>{lane_rate_->value * *port.lanes, lane_rate_->evidence};
      }
    } else if (key.starts_with("Enabled Link Speed") && !port.link_layer && contains(seen.value, "(")) {
      port.link_layer = contains(seen.value, "DR") ? "InfiniBand" : "Ethernet";
    } else if (key == "Status Opcode") {
      port.status = Seen<LinkStatus>{{.opcode = parse_integer(before(seen.value, " "))}, seen.evidence};
    } else if (key == "Recommendation") {
      const std::optional<int> opcode = port.status ? port.status->value.opcode : std::nullopt;
      port.status = Seen<LinkStatus>{{opcode, seen.value}, seen.evidence};
    } else if (key == "Firmware Version") {
      adapter_.record().firmware = seen;
    } else {
      return false;
    }
    return true;
  }

  // "IB-NDR" is of one lane, and "200G" of all.
  void read_speed(const Seen<std::string>& seen) {
    PortRecord& port = adapter_.port();
    if (const auto lane = lane_rate_of(after(seen.value, "IB-"))) {
      port.link_layer = "InfiniBand";
      lane_rate_ = Seen<double>{*lane, seen.evidence};
    } else if (const auto rate = parse_leading_number(seen.value); rate && contains(seen.value, "G")) {
      port.link_layer = "Ethernet";
      port.rate = Seen<double>{*rate, seen.evidence};
    }
  }

  bool read_errors(std::string_view key, const Seen<std::string>& seen) {
    const std::optional<double> number = parse_error_rate(seen.value);
    const std::optional<uint64_t> count = parse_integer<uint64_t>(before(seen.value, " "));
    if (!number) {
      return false;
    }
    PortRecord& port = adapter_.port();
    const Seen<double> rate{*number, seen.evidence};
    if (key == "Raw Physical BER") {
      port.raw_error_rate = rate;
    } else if (key == "Effective Physical BER") {
      port.effective_error_rate = rate;
    } else if (key == "Symbol BER") {
      port.symbol_error_rate = rate;
    } else if (key == "Link Down Counter" && count) {
      port.counters["link_downed"] = {*count, seen.evidence};
    } else if (key == "Link Error Recovery Counter" && count) {
      port.counters["link_error_recovery"] = {*count, seen.evidence};
    } else if (key.starts_with("Time Since Last Clear")) {
      port.minutes_counted = number;
    } else {
      return false;
    }
    return true;
  }

  bool read_module(std::string_view key, const Seen<std::string>& seen) {
    constexpr std::array<std::pair<std::string_view, Fact<std::string> CableModule::*>, 5> labels = {{
        {"Vendor Name", &CableModule::vendor},
        {"Vendor Part Number", &CableModule::part_number},
        {"Vendor Serial Number", &CableModule::serial},
        {"FW Version", &CableModule::firmware},
        {"Cable Type", &CableModule::type},
    }};
    constexpr std::array<std::pair<std::string_view, ModuleReading::Kind>, 3> sensors = {{
        {"Temperature [C]", ModuleReading::Kind::temperature},
        {"Rx Power Current [dBm]", ModuleReading::Kind::receive_power},
        {"Tx Power Current [dBm]", ModuleReading::Kind::transmit_power},
    }};
    CableModule& cable = adapter_.port().cable;
    for (const auto& [name, member] : labels) {
      if (key == name) {
        cable.*member = seen;
        return true;
      }
    }
    for (const auto& [name, kind] : sensors) {
      if (auto reading = key == name ? parse_module_reading(seen.value) : std::nullopt) {
        reading->kind = kind;
        reading->evidence = seen.evidence;
        cable.readings.push_back(std::move(*reading));
        return true;
      }
    }
    return false;
  }

  TextContext& context_;
  PastedCommand command_;
  OpenAdapter adapter_;
  std::string label_;
  std::set<std::string, std::less<>> keys_seen_;
  Fact<double> lane_rate_;
  uint64_t last_line_ = 0;
};

}  // namespace

Format mlxlink_format() {
  std::vector<std::string_view> starts = {"State ", "State\t", "Recommendation", "==", "/dev/mst/"};
  starts.insert(starts.end(), mlxlink_titles.begin(), mlxlink_titles.end());
  starts.insert(starts.end(), mlxlink_own_keys.begin(), mlxlink_own_keys.end());
  const auto is_adapter_name = [](const TextContext& /*context*/, const Line& line) {
    return line.text.starts_with("mlx5_") && !contains(line.text, " ");
  };
  return {
      .name = "mlxlink",
      .sample = mlxlink_sample,
      .by_text = make_text_parser<MlxlinkParser>,
      .opening = {.starts = std::move(starts), .cues = {"mlxlink ", "mstlink "}, .test = is_adapter_name},
      .for_redact = {.context = {{8, R"(\bm(?:lx|st)link .*(?:-d|--device)\b)"}, {8, mlxlink_device_label}}}};
}

}  // namespace topotriage
