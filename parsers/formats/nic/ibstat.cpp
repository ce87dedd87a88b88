// ibstat, and ibstatus, which prints the values of sysfs.
#include <algorithm>
#include <array>
#include <map>

#include "parsers/facts/text.h"
#include "parsers/formats/format.h"
#include "parsers/formats/remarks.h"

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

bool is_other_ibstat_key(std::string_view key) {
  constexpr std::array<std::string_view, 10> keys = {
      "number of ports", "hardware version", "node guid", "system image guid", "base lid", "lmc",
      "sm lid",          "capability mask",  "port guid", "default gid"};
  return std::ranges::find(keys, key) != keys.end();
}

class IbstatParser : public TextParser {
 public:
  explicit IbstatParser(TextContext& context) : context_(context) {}

  bool read(const Line& line) override {
    std::string_view text = trim_left(line.text);
    if (consume(text, "CA '") || consume(text, "CA: '")) {
      return start_adapter(before(text, "'"), line);
    }
    if (consume(text, "Infiniband device '")) {
      return start_adapter(before(text, "'"), line) && start_port(before(after(text, " port "), " "));
    }
    if (adapter_ == nullptr || text.empty() || text == "--" || text == "...") {
      return false;
    }
    if (text.ends_with(':') && consume(text, "Port ")) {
      return start_port(before(text, ":"));
    }
    constexpr size_t longest_line = 120;
    if (text.size() > longest_line ||
        !read_value(to_lower(before(text, ":")), trim(after(text, ":")), line)) {
      adapter_ = nullptr;
    }
    return adapter_ != nullptr;
  }

  void finish() override {
    auto& all = context_.facts.ports.adapters;
    for (auto& [name, adapter] : adapters_) {
      if (context_.facts.has_room_for_record(all.size(), context_.source)) {
        all.push_back(std::move(adapter));
      }
    }
  }

 private:
  bool start_adapter(std::string_view name, const Line& line) {
    constexpr size_t longest_name = 64;
    adapter_ = nullptr;
    port_number_ = 1;
    if (name.empty() || name.size() > longest_name ||
        !context_.facts.has_room_for_record(adapters_.size(), context_.source)) {
      return false;
    }
    adapter_ = &adapters_[std::string(name)];
    if (adapter_->name.empty()) {
      adapter_->name = name;
      adapter_->evidence = context_.evidence(line);
    }
    return true;
  }

  bool start_port(std::string_view number) {
    const auto parsed = parse_integer<uint8_t>(number);
    port_number_ = parsed.value_or(1);
    return parsed.has_value();
  }

  bool read_value(const std::string& key, std::string_view value, const Line& line) {
    if (contains(value, ": ")) {
      value = after(value, ": ");
    }
    if (value.empty()) {
      return is_other_ibstat_key(key) || key == "ca type" || key == "firmware version";
    }
    value = without_remarks(value);
    const Seen<std::string> seen{std::string(value), context_.evidence(line)};
    if (key == "ca type") {
      adapter_->chip = value;
    } else if (key == "firmware version") {
      adapter_->firmware = seen;
    } else if (key == "state") {
      set_state(value == "Initializing" ? "init" : to_lower(value), seen.evidence);
    } else if (key == "physical state" || key == "phys state") {
      port().physical_state = seen;
    } else if (key == "link layer" || key == "link_layer") {
      port().link_layer = value;
    } else if (const auto rate = parse_leading_number(value); rate && key == "rate") {
      port().rate = Seen<double>{*rate, seen.evidence};
    } else {
      return is_other_ibstat_key(key);
    }
    return true;
  }

  // A later listing in which the port is up does not erase one in which it was down.
  void set_state(std::string state, const Evidence& evidence) {
    Fact<std::string>& known = port().state;
    if (!known || (known->value == "active" && state != "active")) {
      known = Seen<std::string>{std::move(state), evidence};
    }
  }

  PortRecord& port() { return adapter_->ports[port_number_]; }

  TextContext& context_;
  std::map<std::string, AdapterRecord> adapters_;
  AdapterRecord* adapter_ = nullptr;
  int port_number_ = 1;
};

}  // namespace

Format ibstat_format() {
  return {.name = "ibstat",
          .sample = ibstat_sample,
          .by_text = make_text_parser<IbstatParser>,
          .opening = {.starts = {"CA '", "CA: '", "Infiniband device '"}}};
}

}  // namespace topotriage
