// PCIe registers with no device's block around them: what grep leaves of lspci, setpci's answer, and
// `mlxlink --port_type PCIE`.
#include <optional>
#include <utility>

#include "parsers/facts/text.h"
#include "parsers/formats/format.h"
#include "parsers/formats/pasted_command.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

constexpr std::string_view lone_registers_sample = R"(
ACSCtl: SrcValid+ TransBlk- ReqRedir- CmpltRedir- UpstreamFwd- EgressCtrl- DirectTrans-
LnkCap: Port #0, Speed 32GT/s, Width x16, ASPM not supported
LnkSta: Speed 32GT/s, Width x16
sudo setpci -s 17:00.0 ECAP_ACS+0x6.w
0001
Link Speed Active (Enabled) : 32G-Gen 5 (32G-Gen 5)
Link Width Active (Enabled) : 16X (16X)
)";

// A read has no "=" after the register.
constexpr std::string_view setpci_acs_read = R"((?i)\bsetpci .*(?:ECAP_ACS\+(?:0x)?0?6|\bf2a)\.w(?:$|[^=]))";

class LoneRegistersParser : public TextParser {
 public:
  explicit LoneRegistersParser(TextContext& context)
      : context_(context), command_(context, {"lspci", "setpci", "mlxlink", "mstlink"}) {}

  bool read(const Line& line) override {
    if (command_.see(line)) {
      finish();
    }
    const std::string_view text = trim_left(line.text);
    return read_acs(text, line) || read_lspci_link(text, line) || read_mlxlink_link(text, line);
  }

  void finish() override {
    std::vector<LoneLink>& all = context_.facts.probes.links;
    if (link_ && link_->evidence.line && context_.facts.has_room_for_record(all.size(), context_.source)) {
      all.push_back(std::move(*link_));
    }
    link_.reset();
  }

 private:
  std::optional<Address> selected_device() const {
    static const Pattern selector(R"( -(?:\w*s|d|-device)[ =]*((?:[0-9a-fA-F]+:){1,2}[0-9a-fA-F]{2}\.\d))");
    const auto match = selector.find(command_.text());
    return match ? parse_address((*match)[1]) : std::nullopt;
  }

  bool read_acs(std::string_view text, const Line& line) {
    static const Pattern asks_for_acs(setpci_acs_read);
    static const Pattern answer(R"(^(?:(\S+:\S+\.\d) .*= )?([0-9a-f]{4})$)");
    if (text.starts_with("ACSCtl:") && contains(text, "SrcValid")) {
      add_acs(selected_device(), acs_bits_in(text), line);
      return true;
    }
    if (const auto match = asks_for_acs.matches(command_.text()) ? answer.find(text) : std::nullopt) {
      const std::optional<Address> named = parse_address((*match)[1]);
      add_acs(named ? named : selected_device(), parse_hex<uint16_t>((*match)[2]).value_or(0), line);
      return true;
    }
    return text.starts_with("ACSCap:") || contains(text, "(ecap 000d @") ||
           contains(text, "Extended capability 000d not found");
  }

  static uint16_t acs_bits_in(std::string_view text) {
    uint32_t bits = 0;
    for (const NamedBit& bit : acs_bit_names()) {
      bits |= after(text, bit.name).starts_with('+') ? bit.mask : 0;
    }
    return static_cast<uint16_t>(bits);
  }

  // All ones is the answer of a device that is gone, or to a user who is not root.
  void add_acs(std::optional<Address> address, uint16_t control, const Line& line) {
    std::vector<LoneAcs>& all = context_.facts.probes.acs_controls;
    if (control != UINT16_MAX && context_.facts.has_room_for_record(all.size(), context_.source)) {
      all.push_back({address, control, context_.evidence(line)});
    }
  }

  LoneLink& link() {
    if (!link_) {
      link_ = LoneLink{.address = selected_device(), .is_of_nic = contains(command_.text(), "15b3:")};
    }
    return *link_;
  }

  bool read_lspci_link(std::string_view text, const Line& line) {
    static const Pattern row(R"(^Lnk(Cap|Sta):.*Speed ([^,(]+)(\(\w+\))?, Width x(\d+)\s*(\(\w+\))?)");
    const auto match = row.find(text);
    if (!match) {
      return false;
    }
    const LinkMode mode{generation_of_speed(trim((*match)[2])), parse_integer((*match)[4]).value_or(0)};
    if ((*match)[1] == "Cap") {
      finish();
      link().best = mode;
      return true;
    }
    link().now = mode;
    link().is_marked_slow = (*match)[3] == "(downgraded)";
    link().is_marked_narrow = (*match)[5] == "(downgraded)";
    link().evidence = context_.evidence(line);
    finish();
    return true;
  }

  // The speed and the width have a line each, and so a record each.
  bool read_mlxlink_link(std::string_view text, const Line& line) {
    static const Pattern speed(R"(^Link Speed Active \(Enabled\)\s*:.*?Gen ?(\d).*\(.*Gen ?(\d))");
    static const Pattern width(R"(^Link Width Active \(Enabled\)\s*:\s*(\d+)X\s*\((\d+)X)");
    const auto speeds = speed.find(text);
    const auto figures = speeds ? speeds : width.find(text);
    if (!figures) {
      return text.starts_with("PCIe Operational (Enabled) Info");
    }
    int LinkMode::* const measure = speeds ? &LinkMode::generation : &LinkMode::width;
    finish();
    LoneLink& half = link();
    half.is_of_nic = true;
    half.now.*measure = parse_integer((*figures)[1]).value_or(0);
    half.best.*measure = parse_integer((*figures)[2]).value_or(0);
    half.evidence = context_.evidence(line);
    finish();
    return true;
  }

  TextContext& context_;
  PastedCommand command_;
  std::optional<LoneLink> link_;
};

}  // namespace

Format lone_registers_format() {
  return {.name = "PCIe registers",
          .sample = lone_registers_sample,
          .by_text = make_text_parser<LoneRegistersParser>,
          .opening = {.starts = {"ACSCtl:", "ACSCap:", "LnkSta:", "LnkCap:", "PCIe Operational",
                                 "Link Speed Active", "Link Width Active"},
                      .cues = {"lspci -", "setpci ", "--port_type", "capability 000d"},
                      .test = [](const TextContext& context,
                                 const Line& /*line*/) { return context.section.starts_with("setpci "); }},
          .for_redact = {.context = {{8, R"(\b(?:lspci|setpci|mlxlink|mstlink) +-)"}}}};
}

}  // namespace topotriage
