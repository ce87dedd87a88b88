// `ethtool IF`, and the counters of `ethtool -S` that tell of a ConnectX port's physical link.
#include <algorithm>
#include <array>

#include "parsers/facts/text.h"
#include "parsers/formats/format.h"
#include "parsers/formats/nic/port_words.h"
#include "parsers/formats/pasted_command.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

constexpr std::string_view ethtool_sample = R"(
Settings for ens1np0:
    Speed: 100000Mb/s
    Link detected: yes
NIC statistics:
     rx_crc_errors_phy: 0
     link_down_events_phy: 1
)";

constexpr std::array<std::string_view, 12> ethtool_counters = {
    "link_down_events_phy", "rx_crc_errors_phy", "rx_symbol_err_phy",     "rx_pcs_symbol_err_phy",
    "module_bad_shorted",   "module_bus_stuck",  "module_high_temp",      "rx_discards_phy",
    "rx_out_of_buffer",     "rx_pause_ctrl_phy", "rx_corrected_bits_phy", "tx_pause_ctrl_phy"};

class EthtoolParser : public TextParser {
 public:
  explicit EthtoolParser(TextContext& context)
      : context_(context), command_(context, {"ethtool"}), adapter_(context, PortTool::ethtool) {}

  bool read(const Line& line) override {
    if (command_.see(line)) {
      adapter_.close();
    }
    std::string_view text = trim_left(line.text);
    if (text.ends_with(':') && consume(text, "Settings for ") && !contains(text, " ")) {
      adapter_.open(before(text, ":"), line);
      return true;
    }
    const std::string_view key = before(text, ":");
    const std::string_view value = trim(after(text, ":"));
    if (key == "Speed" && (value.ends_with("Mb/s") || value == "Unknown!")) {
      read_speed(value, line);
    } else if (key == "Link detected" && (value.starts_with("yes") || value.starts_with("no"))) {
      read_link(value, line);
    } else if (const auto count = parse_integer<uint64_t>(value);
               count && std::ranges::find(ethtool_counters, key) != ethtool_counters.end()) {
      const std::string name(key);
      open_if(!adapter_.is_open() || adapter_.port().counters.contains(name), line);
      adapter_.port().counters[name] = {*count, context_.evidence(line)};
    } else {
      return text == "NIC statistics:" || is_other_counter(key, value);
    }
    return true;
  }

  void finish() override { adapter_.close(); }

 private:
  // Taking them keeps the parser awake through the thousands that a port has.
  static bool is_other_counter(std::string_view key, std::string_view value) {
    return (key.starts_with("rx") || key.starts_with("tx") || key.starts_with("ch")) && contains(key, "_") &&
           !contains(key, " ") && parse_integer<uint64_t>(value);
  }

  // The interface is the command's last argument. sosreport puts the command in the file's name.
  void open_if(bool is_new_port, const Line& line) {
    static const Pattern in_command(R"(^ethtool(?: +-\S+)* +([\w.-]+))");
    static const Pattern in_file_name(R"(ethtool_-S_([\w.-]+)$)");
    if (is_new_port) {
      auto name = in_command.find(command_.text());
      name = name ? name : in_file_name.find(context_.source);
      adapter_.open(name ? (*name)[1] : "", line);
    }
  }

  void read_speed(std::string_view value, const Line& line) {
    constexpr double megabits_in_gigabit = 1000;
    open_if(!adapter_.is_open() || adapter_.port().rate, line);
    if (const auto megabits = parse_leading_number(value)) {
      adapter_.port().rate = Seen<double>{*megabits / megabits_in_gigabit, context_.evidence(line)};
    }
  }

  // "no (Autoneg, No partner detected)". The carrier of IP over InfiniBand says nothing of RDMA.
  void read_link(std::string_view value, const Line& line) {
    open_if(!adapter_.is_open() || adapter_.port().state, line);
    if (adapter_.record().name.starts_with("ib")) {
      return;
    }
    adapter_.set_state(value.starts_with("yes") ? "active" : "down", line);
    if (const std::string_view reason = before(after(value, "("), ")"); !reason.empty()) {
      adapter_.port().status = Seen<LinkStatus>{{.text = std::string(reason)}, context_.evidence(line)};
    }
  }

  TextContext& context_;
  PastedCommand command_;
  OpenAdapter adapter_;
};

}  // namespace

Format ethtool_format() {
  std::vector<std::string_view> starts = {"Settings for ", "Link detected: ", "NIC statistics:", "Speed: "};
  starts.insert(starts.end(), ethtool_counters.begin(), ethtool_counters.end());
  return {.name = "ethtool",
          .sample = ethtool_sample,
          .by_text = make_text_parser<EthtoolParser>,
          .opening = {.starts = std::move(starts), .cues = {"ethtool "}},
          .for_redact = {.context = {{listing_reach, R"(\bethtool +\S)"}}}};
}

}  // namespace topotriage
