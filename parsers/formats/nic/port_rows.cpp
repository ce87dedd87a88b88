// The listings that give a line for each port or address: rdma link, ibdev2netdev and show_gids. Also what
// the InfiniBand tools say when they give up.
#include <optional>

#include "parsers/facts/text.h"
#include "parsers/formats/format.h"
#include "parsers/formats/nic/port_words.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

constexpr std::string_view rdma_link_sample = R"(
link mlx5_0/1 subnet_prefix fe80:0000:0000:0000 lid 12 sm_lid 1 lmc 0 state ACTIVE physical_state LINK_UP
link mlx5_1/1 state DOWN physical_state DISABLED netdev ens2f1np1
)";

constexpr std::string_view ibdev2netdev_sample = R"(
mlx5_0 port 1 ==> ibp24s0 (Down)
0000:29:00.0 mlx5_1 (MT4129 - MCX75310AAS-NEAT) ConnectX-7 fw 28.39.1002 port 1 (ACTIVE) ==> ibp41s0 (Up)
)";

constexpr std::string_view show_gids_sample = R"(
DEV     PORT  INDEX  GID                                      IPv4       VER  DEV
---     ----  -----  ---                                      ---------  ---  ---
mlx5_0  1     3      0000:0000:0000:0000:0000:ffff:0a00:0005  10.0.0.5   v2   ens1np0
n_gids_found=1
)";

constexpr std::string_view ib_tool_failure_sample =
    "ibpanic: [4120] main: stat of IB device 'mlx5_8' failed: No such file or directory\n";

class RdmaLinkParser : public TextParser {
 public:
  explicit RdmaLinkParser(TextContext& context) : context_(context), adapter_(context, PortTool::listing) {}

  bool read(const Line& line) override {
    static const Pattern row(R"(^\s*(?:link|\d+/\d+:)\s+(\S+)/(\d+):?\s(.*)\bstate\s+(\w+))"
                             R"(\s+physical_state\s+(\w+)(?:\s+netdev\s+(\S+))?)");
    const auto match = row.find(line.text);
    if (!match) {
      return false;
    }
    adapter_.open((*match)[1], line, parse_integer<uint8_t>((*match)[2]).value_or(1));
    adapter_.set_state((*match)[4], line);
    PortRecord& port = adapter_.port();
    port.physical_state = Seen<std::string>{physical_state_of((*match)[5]), context_.evidence(line)};
    port.link_layer = contains((*match)[3], "lid ") ? "InfiniBand" : "Ethernet";
    if (!(*match)[6].empty()) {
      port.interface = (*match)[6];
    }
    adapter_.close();
    return true;
  }

 private:
  TextContext& context_;
  OpenAdapter adapter_;
};

// The last word is the IP interface's carrier, which RDMA does not need.
class Ibdev2netdevParser : public TextParser {
 public:
  explicit Ibdev2netdevParser(TextContext& context)
      : context_(context), adapter_(context, PortTool::listing) {}

  bool read(const Line& line) override {
    static const Pattern plain(R"(^\s*(\S+)\s+port\s+(\d+)\s+==>\s+(\S+)\s+\((?:Up|Down)\))");
    static const Pattern verbose(R"(^\s*(\S+)\s+(\S+)\s+\((MT\d+)\s+-\s*([^\s)]*)\s*\).*\bfw\s+(\S+))"
                                 R"(\s+port\s+(\d+)\s+\((\w+)\s*\)\s+==>\s+(\S+))");
    if (const auto row = plain.find(line.text)) {
      adapter_.open((*row)[1], line, parse_integer<uint8_t>((*row)[2]).value_or(1));
      adapter_.port().interface = (*row)[3];
    } else if (const auto long_row = verbose.find(line.text)) {
      read_verbose(*long_row, line);
    } else {
      return false;
    }
    adapter_.close();
    return true;
  }

 private:
  void read_verbose(const Captures& row, const Line& line) {
    AdapterRecord& record = adapter_.open(row[2], line, parse_integer<uint8_t>(row[6]).value_or(1));
    record.address = parse_address(row[1]);
    record.chip = row[3];
    if (!row[4].empty() && row[4] != "NA") {
      record.part_number = row[4];
    }
    record.firmware = Seen<std::string>{std::string(row[5]), context_.evidence(line)};
    adapter_.set_state(row[7], line);
    adapter_.port().interface = row[8];
  }

  TextContext& context_;
  OpenAdapter adapter_;
};

class ShowGidsParser : public TextParser {
 public:
  explicit ShowGidsParser(TextContext& context) : context_(context) {}

  bool read(const Line& line) override {
    static const Pattern heading(R"(^DEV\s+PORT\s+INDEX\s+GID\b|^---\s+----\s+-+\s+---\s)");
    static const Pattern row(R"(^\S+\s+\d+\s+\d+\s+(?:[0-9a-f]{4}:){7}[0-9a-f]{4}\b)");
    std::string_view text = trim_left(line.text);
    if (consume(text, "n_gids_found=")) {
      const auto count = parse_integer<size_t>(consume_while(text, is_digit));
      auto& counts = context_.facts.probes.gid_counts;
      if (count && context_.facts.has_room_for_record(counts.size(), context_.source)) {
        counts.push_back({*count, context_.evidence(line)});
      }
      return count.has_value();
    }
    return heading.matches(text) || row.matches(text);
  }

 private:
  TextContext& context_;
};

class IbToolFailureParser : public TextParser {
 public:
  explicit IbToolFailureParser(TextContext& context) : context_(context) {}

  bool read(const Line& line) override {
    static const Pattern gave_up(R"(^\s*ib(?:panic|warn): .*stat of IB device '([^']{1,64})' failed)");
    static const Pattern no_umad(
        R"(^\s*ib(?:panic|warn): .*(?:can't open UMAD port|is ib_umad module loaded))");
    if (const auto match = gave_up.find(line.text)) {
      report(
          fmt::format("ibstat gave up on {}, so that device and any after it were not checked", (*match)[1]));
    } else if (no_umad.matches(line.text)) {
      report(
          "an InfiniBand tool could not open a management port. Run it as root, with the module ib_umad "
          "loaded, on a host that has an InfiniBand port");
    } else {
      return false;
    }
    return true;
  }

 private:
  // Bug reports and sosreports run these tools on every machine, with InfiniBand or without.
  void report(std::string message) const {
    if (context_.facts.host.captures.empty() && !contains(context_.source, "commands/")) {
      context_.report(ErrorType::collection_failed, std::move(message));
    }
  }

  TextContext& context_;
};

}  // namespace

Format rdma_link_format() {
  return {.name = "rdma link",
          .sample = rdma_link_sample,
          .by_text = make_text_parser<RdmaLinkParser>,
          .opening = {.cues = {" physical_state "}}};
}

Format ibdev2netdev_format() {
  return {.name = "ibdev2netdev",
          .sample = ibdev2netdev_sample,
          .by_text = make_text_parser<Ibdev2netdevParser>,
          .opening = {.test = [](const TextContext& /*context*/, const Line& line) {
            return line.text.ends_with("(Up)") || line.text.ends_with("(Down)");
          }}};
}

Format show_gids_format() {
  return {.name = "show_gids",
          .sample = show_gids_sample,
          .by_text = make_text_parser<ShowGidsParser>,
          .opening = {.starts = {"DEV\t", "DEV ", "n_gids_found="},
                      .cues = {"fe80:0000:0000:0000:", ":0000:0000:ffff:"}}};
}

Format ib_tool_failure_format() {
  return {.name = "InfiniBand tool's error",
          .sample = ib_tool_failure_sample,
          .by_text = make_text_parser<IbToolFailureParser>,
          .opening = {.starts = {"ibpanic: ", "ibwarn: "}}};
}

}  // namespace topotriage
