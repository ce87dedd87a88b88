// perfquery and ibqueryerrors, which read the counters of any port in an InfiniBand fabric.
#include <algorithm>
#include <array>
#include <utility>

#include "parsers/facts/text.h"
#include "parsers/formats/format.h"
#include "parsers/formats/nic/port_words.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

constexpr std::string_view perfquery_sample = R"(
# Port counters: Lid 12 port 1 (CapMask: 0x5A00)
SymbolErrorCounter:..............0
LinkDownedCounter:...............1
)";

constexpr std::string_view ibqueryerrors_sample = R"(
Errors for 0x1000000000000a01 "leaf-3"
   GUID 0x1000000000000a01 port 7: [LinkDownedCounter == 2 (2.000)] [PortXmitWait == 911]
## Summary: 40 nodes checked, 1 bad nodes found
)";

// Each with its name in sysfs.
constexpr std::array<std::pair<std::string_view, std::string_view>, 13> fabric_counter_names = {{
    {"SymbolErrorCounter", "symbol_error"},
    {"SymbolErrors", "symbol_error"},
    {"LinkErrorRecoveryCounter", "link_error_recovery"},
    {"LinkRecovers", "link_error_recovery"},
    {"LinkDownedCounter", "link_downed"},
    {"LinkDowned", "link_downed"},
    {"PortRcvErrors", "port_rcv_errors"},
    {"LocalLinkIntegrityErrors", "local_link_integrity_errors"},
    {"ExcessiveBufferOverrunErrors", "excessive_buffer_overrun_errors"},
    {"PortXmitDiscards", "port_xmit_discards"},
    {"PortXmitWait", "port_xmit_wait"},
    {"PortRcvSwitchRelayErrors", "port_rcv_switch_relay_errors"},
    {"PortRcvRemotePhysicalErrors", "port_rcv_remote_physical_errors"},
}};

// Empty for a counter that says nothing of a link's health.
std::string sysfs_name_of_counter(std::string_view name) {
  const auto* const found =
      std::ranges::find_if(fabric_counter_names, [&](const auto& names) { return names.first == name; });
  return std::string(found == fabric_counter_names.end() ? "" : found->second);
}

class PerfqueryParser : public TextParser {
 public:
  explicit PerfqueryParser(TextContext& context) : context_(context), adapter_(context, PortTool::fabric) {}

  bool read(const Line& line) override {
    static const Pattern heading(R"(^\s*(?:# )?Port (?:extended )?counters: (.+?) port (\d+))");
    static const Pattern row(R"(^\s*([A-Z]\w+):\.{2,}\s*(\w+))");
    if (const auto match = heading.find(line.text)) {
      adapter_.open((*match)[1], line, parse_integer<uint8_t>((*match)[2]).value_or(1));
      return true;
    }
    const auto match = row.find(line.text);
    if (!match) {
      return false;
    }
    const std::string name = sysfs_name_of_counter((*match)[1]);
    if (const auto count = parse_integer<uint64_t>((*match)[2]); count && !name.empty()) {
      if (!adapter_.is_open() || adapter_.port().counters.contains(name)) {
        adapter_.open("", line);
      }
      adapter_.port().counters[name] = {*count, context_.evidence(line)};
    }
    return adapter_.is_open();
  }

  void finish() override { adapter_.close(); }

 private:
  TextContext& context_;
  OpenAdapter adapter_;
};

class IbqueryerrorsParser : public TextParser {
 public:
  explicit IbqueryerrorsParser(TextContext& context)
      : context_(context), adapter_(context, PortTool::fabric) {}

  bool read(const Line& line) override {
    static const Pattern heading(R"re(^\s*Errors for (?:(0x[0-9a-f]+) )?"(.*)")re");
    static const Pattern row(R"(^\s*GUID (0x[0-9a-f]+) port (\d+|ALL):(.*))");
    static const Pattern summary(
        R"(^\s*(?:## )?\s*(?:Summary: \d+ nodes|\d+ ports checked|Thresholds:|Suppressed:))");
    if (const auto match = heading.find(line.text)) {
      node_name_ = (*match)[2];
      node_guid_ = (*match)[1];
      return true;
    }
    const auto match = row.find(line.text);
    if (!match) {
      return summary.matches(line.text);
    }
    const bool is_named = !node_name_.empty() && (node_guid_.empty() || node_guid_ == (*match)[1]);
    const std::string name =
        is_named ? fmt::format("\"{}\"", node_name_) : fmt::format("GUID {}", (*match)[1]);
    adapter_.open(name, line, parse_integer<uint8_t>((*match)[2]).value_or(all_ports_of_switch));
    read_counters((*match)[3], line);
    adapter_.close();
    return true;
  }

 private:
  // "[Name == 1234 (1.205K)] ..."
  void read_counters(std::string_view text, const Line& line) {
    for (const std::string_view item : split(text, '[')) {
      const std::string name = sysfs_name_of_counter(before(item, " == "));
      std::string_view value = after(item, " == ");
      if (const auto count = parse_integer<uint64_t>(consume_while(value, is_digit));
          count && !name.empty()) {
        adapter_.port().counters[name] = {*count, context_.evidence(line)};
      }
    }
  }

  TextContext& context_;
  OpenAdapter adapter_;
  std::string node_name_;
  std::string node_guid_;
};

}  // namespace

Format perfquery_format() {
  std::vector<std::string_view> starts = {"# Port ", "Port counters: ", "Port extended counters: "};
  for (const auto& [name, in_sysfs] : fabric_counter_names) {
    starts.push_back(name);
  }
  return {.name = "perfquery",
          .sample = perfquery_sample,
          .by_text = make_text_parser<PerfqueryParser>,
          .opening = {.starts = std::move(starts)}};
}

Format ibqueryerrors_format() {
  return {.name = "ibqueryerrors",
          .sample = ibqueryerrors_sample,
          .by_text = make_text_parser<IbqueryerrorsParser>,
          .opening = {.starts = {"Errors for ", "GUID 0x", "## Summary: "}}};
}

}  // namespace topotriage
