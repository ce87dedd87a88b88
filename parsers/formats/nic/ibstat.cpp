// The listings that give a block for each device: ibstat, ibstatus and ibv_devinfo.
#include <algorithm>
#include <array>

#include "parsers/facts/text.h"
#include "parsers/formats/format.h"
#include "parsers/formats/nic/port_words.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

constexpr std::string_view ibstat_sample = R"(
CA 'mlx5_0'
    Firmware version: 28.39.1002
    Port 1:
        State: Active
        Rate: 400
Infiniband device 'mlx5_1' port 1 status:
    state:       4: ACTIVE
    phys state:  5: LinkUp
    rate:        400 Gb/sec (4X NDR)
)";

constexpr std::string_view ibv_devinfo_sample = R"(
hca_id: mlx5_0
    fw_ver:          28.39.1002
    vendor_part_id:  4129
        port:  1
            state:         PORT_ACTIVE (4)
            link_layer:    InfiniBand
            active_width:  4X (2)
            active_speed:  100.0 Gbps (128)
)";

// What the three share: "key: value" lines under the name of a device.
class PortBlockParser : public TextParser {
 public:
  explicit PortBlockParser(TextContext& context) : context_(context), adapter_(context, PortTool::listing) {}

  void finish() override { adapter_.close(); }

 protected:
  // False for a key that says nothing we use.
  bool read_value(std::string_view key, std::string_view value, const Line& line) {
    if (contains(value, ": ")) {
      value = after(value, ": ");
    }
    if (value.empty()) {
      return false;
    }
    return read_device_value(key, value, line) || read_port_value(key, value, line);
  }

  TextContext& context_;
  OpenAdapter adapter_;

 private:
  bool read_device_value(std::string_view key, std::string_view value, const Line& line) {
    AdapterRecord& record = adapter_.record();
    if (key == "ca type") {
      record.chip = value;
    } else if (key == "vendor_part_id") {
      record.chip = fmt::format("MT{}", value);
    } else if (key == "firmware version" || key == "fw_ver") {
      record.firmware = Seen<std::string>{std::string(value), context_.evidence(line)};
    } else if (key == "board_id") {
      record.board_id = value;
    } else if (key == "system image guid" || key == "sys_image_guid") {
      consume(value, "0x");
      std::erase(record.card_guid.emplace(value), ':');
    } else {
      return false;
    }
    return true;
  }

  bool read_port_value(std::string_view key, std::string_view value, const Line& line) {
    const std::optional<double> number = parse_leading_number(value);
    if (key == "state") {
      adapter_.set_state(value, line);
    } else if (key == "physical state" || key == "phys state" || key == "phys_state") {
      adapter_.port().physical_state = Seen<std::string>{physical_state_of(value), context_.evidence(line)};
    } else if (key == "link layer" || key == "link_layer") {
      adapter_.port().link_layer = link_layer_of(value);
    } else if (key == "rate" && number) {
      adapter_.port().rate = Seen<double>{*number, context_.evidence(line)};
      adapter_.port().lanes = lanes_in(value);
    } else if (key == "active_width") {
      adapter_.port().lanes = lanes_in(value);
    } else if (key == "active_speed" && number && adapter_.port().lanes) {
      adapter_.port().rate = Seen<double>{*number * *adapter_.port().lanes, context_.evidence(line)};
    } else {
      return false;
    }
    return true;
  }
};

class IbstatParser : public PortBlockParser {
 public:
  using PortBlockParser::PortBlockParser;

  // A web form may have joined the lines.
  bool read(const Line& line) override {
    static const Pattern next_key(
        R"(\s(CA '|Port \d+:|(?:CA type|Number of ports|\w+ version|Node GUID|System image GUID|State|)"
        R"(Physical state|Rate|Base lid|LMC|SM lid|Capability mask|Port GUID|Link layer): ))");
    std::string_view text = trim_left(line.text);
    bool is_taken = false;
    if (text.starts_with("CA '")) {
      while (const auto match = next_key.find(text)) {
        const auto size = static_cast<size_t>((*match)[1].data() - text.data());
        is_taken |= read_field({trim_right(text.substr(0, size)), line.number});
        text.remove_prefix(size);
      }
    }
    return read_field({text, line.number}) || is_taken;
  }

 private:
  // A few lines of something else, such as "..." or a remark, do not end a block.
  bool read_field(const Line& line) {
    constexpr uint64_t longest_gap = 4;
    if (line.number > last_line_ + longest_gap) {
      adapter_.close();
    }
    const bool is_taken = read_heading(line) || read_row(line);
    if (is_taken) {
      last_line_ = line.number;
    }
    return is_taken;
  }

  bool read_heading(const Line& line) {
    std::string_view text = line.text;
    if (consume(text, "CA '") || consume(text, "CA: '")) {
      adapter_.open(before(text, "'"), line);
      return true;
    }
    if (consume(text, "Infiniband device '")) {
      adapter_.open(before(text, "'"), line);
      return start_port(before(after(text, " port "), " "));
    }
    return adapter_.is_open() && text.ends_with(':') && consume(text, "Port ") &&
           start_port(before(text, ":"));
  }

  bool read_row(const Line& line) {
    constexpr size_t longest_line = 120;
    if (line.text.size() > longest_line || (!adapter_.is_open() && !open_without_heading(line))) {
      return false;
    }
    const std::string key = to_lower(before(line.text, ":"));
    // grep leaves one port's state after another's.
    if (key == "state" && adapter_.port().state) {
      adapter_.open("", line);
    }
    return read_value(key, trim(after(line.text, ":")), line) || is_own_key(key);
  }

  static bool is_own_key(std::string_view key) {
    constexpr std::array<std::string_view, 13> keys = {"number of ports",
                                                       "hardware version",
                                                       "node guid",
                                                       "system image guid",
                                                       "base lid",
                                                       "lmc",
                                                       "sm lid",
                                                       "capability mask",
                                                       "port guid",
                                                       "default gid",
                                                       "ca type",
                                                       "firmware version",
                                                       "rate"};
    return std::ranges::find(keys, key) != keys.end();
  }

  // "State:" starts lines of many tools, so it counts only once another line of ibstat follows it.
  bool open_without_heading(const Line& line) {
    static const Pattern state(R"(^State: +(?:Active|Down|Initializing|Armed)$)");
    static const Pattern sequel(R"(^(?:Physical state: |Rate: \d|Link layer: ))");
    static const Pattern telling(R"(^(?:CA type: MT|state:\s+[1-4]: [A-Z]))");
    const bool is_state = state.matches(line.text);
    const bool follows_state = lone_state_ && lone_state_->evidence.line == line.number - 1 &&
                               (is_state || sequel.matches(line.text));
    if (follows_state || telling.matches(line.text)) {
      adapter_.open("", {line.text, follows_state ? line.number - 1 : line.number});
    }
    if (follows_state) {
      adapter_.port().state = lone_state_;
    } else if (is_state) {
      lone_state_ = Seen<std::string>{port_state_of(trim(after(line.text, ":"))), context_.evidence(line)};
    }
    return adapter_.is_open();
  }

  bool start_port(std::string_view number) {
    const auto parsed = parse_integer<uint8_t>(number);
    adapter_.select_port(parsed.value_or(1));
    return parsed.has_value();
  }

  Fact<std::string> lone_state_;
  uint64_t last_line_ = 0;
};

// With -v it prints a hundred lines of capabilities, some without a key.
class IbvDevinfoParser : public PortBlockParser {
 public:
  using PortBlockParser::PortBlockParser;

  bool read(const Line& line) override {
    const std::string_view text = trim_left(line.text);
    const std::string_view key = before(text, ":");
    const std::string_view value = trim(after(text, ":"));
    if (key == "hca_id" && !value.empty()) {
      adapter_.open(value, line);
      return true;
    }
    if (!adapter_.is_open() && key == "state" && value.starts_with("PORT_")) {
      adapter_.open("", line);
    }
    if (!adapter_.is_open() || text.empty() || text.starts_with("...")) {
      return false;
    }
    if (const auto number = parse_integer<uint8_t>(value); number && key == "port") {
      adapter_.select_port(*number);
    } else if (!is_detail(text, key)) {
      adapter_.close();
    } else {
      read_value(key, value, line);
    }
    return adapter_.is_open();
  }

 private:
  static bool is_detail(std::string_view text, std::string_view key) {
    constexpr size_t longest_line = 120;
    const bool is_one_word = std::ranges::none_of(key, is_space);
    return text.size() <= longest_line &&
           ((is_one_word && !contains(key, "@")) || text.starts_with("GID[") ||
            text.starts_with("Unknown flags") || text.starts_with("NO SUPPORT") || contains(key, "_caps") ||
            text.starts_with("core clock") || text.starts_with("maximum available"));
  }
};

}  // namespace

Format ibstat_format() {
  return {.name = "ibstat",
          .sample = ibstat_sample,
          .by_text = make_text_parser<IbstatParser>,
          .opening = {.starts = {"CA '", "CA: '", "Infiniband device '", "CA type: MT", "State: ", "state:"}},
          .for_redact = {.context = {{1, R"(^\s*State: )"}}}};
}

Format ibv_devinfo_format() {
  return {.name = "ibv_devinfo",
          .sample = ibv_devinfo_sample,
          .by_text = make_text_parser<IbvDevinfoParser>,
          .opening = {.starts = {"hca_id:", "state:"}}};
}

}  // namespace topotriage
