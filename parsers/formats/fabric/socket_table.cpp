// /proc/net/tcp and tcp6, and /proc/net/unix.
#include <cstdint>

#include "parsers/facts/text.h"
#include "parsers/formats/format.h"

namespace topotriage {
namespace {

constexpr std::string_view socket_table_sample = R"(
0: 0100007F:1A0A 00000000:0000 0A 00000000:00000000 00:00000000 00000000 0 0 41234
)";

using SocketColumns = std::vector<std::string_view>;

std::optional<std::string> listening_port(const SocketColumns& columns) {
  constexpr std::string_view listen_state = "0A";
  if (columns.size() < 4 || columns[3] != listen_state) {
    return std::nullopt;
  }
  const auto port = parse_hex<uint16_t>(after(columns[1], ":"));
  return port ? std::optional(std::to_string(*port)) : std::nullopt;
}

// "0000000000000000: 00000002 00000000 00010000 0001 01 41235 /run/nvidia-fabricmanager/socket"
std::optional<std::string> listening_path(const SocketColumns& columns) {
  constexpr std::string_view accepts_connections = "00010000";
  if (columns.size() < 8 || columns[3] != accepts_connections) {
    return std::nullopt;
  }
  return std::string(columns[7]);
}

class SocketTableParser : public PathParser {
 public:
  explicit SocketTableParser(Facts& facts) : facts_(facts) {}

  Claim claim(const Member& member) override {
    const bool is_table = path_ends_with(member.path, "proc/net/tcp") ||
                          path_ends_with(member.path, "proc/net/tcp6") ||
                          path_ends_with(member.path, "proc/net/unix");
    return member.type == Member::Type::file && is_table ? Claim::content : Claim::none;
  }

  void read(const Member& member, std::string_view content) override {
    if (content.empty()) {
      return;  // what tar makes of a file in /proc; it says nothing
    }
    SocketTable table{.source = member.source, .is_unix = member.path.ends_with("unix")};
    for (uint64_t number = 1; !content.empty(); ++number, content = after(content, "\n")) {
      const std::string_view text = TextContext::excerpt({before(content, "\n"), number});
      const SocketColumns columns = split_words(text);
      const std::optional<std::string> name =
          table.is_unix ? listening_path(columns) : listening_port(columns);
      if (name && facts_.has_room_for_record(listeners_read_++, member.source)) {
        table.listeners.emplace(*name, Evidence{member.source, number, std::string(trim(text))});
      }
    }
    facts_.services.socket_tables.push_back(std::move(table));
  }

 private:
  Facts& facts_;
  size_t listeners_read_ = 0;
};

}  // namespace

Format socket_table_format() {
  return {.name = "listening sockets",
          .sample = socket_table_sample,
          .sample_path = "proc/net/tcp",
          .by_path = make_path_parser<SocketTableParser>};
}

}  // namespace topotriage
