// RDMA devices in sysfs, at their real paths or under the class:
//
//   sys/devices/.../0000:18:00.0/infiniband/mlx5_0/fw_ver
//   sys/class/infiniband/mlx5_0/ports/1/state          "4: ACTIVE"
#include <map>

#include "parsers/facts/text.h"
#include "parsers/formats/format.h"
#include "parsers/formats/nic/port_words.h"

namespace topotriage {
namespace {

constexpr std::string_view infiniband_sysfs_sample = "4: ACTIVE\n";

struct AdapterPath {
  std::optional<Address> address;
  std::string_view adapter;
  std::string_view file;  // below the adapter: "ports/1/state"
};

std::optional<AdapterPath> split_adapter_path(std::string_view path) {
  constexpr std::string_view marker = "/infiniband/";
  const size_t position = path.rfind(marker);
  if (position == std::string_view::npos) {
    return std::nullopt;
  }
  const std::string_view owner = base_name(path.substr(0, position));
  const std::string_view rest = path.substr(position + marker.size());
  const AdapterPath parts{parse_address(owner), before(rest, "/"), after(rest, "/")};
  const bool is_sysfs = parts.address || owner == "class";
  return is_sysfs && !parts.file.empty() ? std::optional(parts) : std::nullopt;
}

// An input may hold several machines, each with its mlx5_0.
std::string copy_of_sysfs_holding(std::string_view source) {
  const size_t top = std::min(source.find("devices/"), source.find("class/infiniband/"));
  return std::string(source.substr(0, top == std::string_view::npos ? 0 : top));
}

bool is_wanted_adapter_file(std::string_view file) {
  if (!consume(file, "ports/")) {
    return file == "fw_ver" || file == "board_id" || file == "hca_type";
  }
  file = after(file, "/");
  return file == "state" || file == "phys_state" || file == "rate" || file == "link_layer" ||
         file.starts_with("counters/");
}

void store_port_attribute(PortRecord& port, std::string_view name, const Evidence& evidence) {
  const std::string_view value = evidence.text;
  const std::string_view after_number = after(value, ": ");
  if (name == "state" && !after_number.empty()) {
    port.state = Seen<std::string>{to_lower(after_number), evidence};
  } else if (name == "phys_state" && !after_number.empty()) {
    port.physical_state = Seen<std::string>{std::string(after_number), evidence};
  } else if (name == "link_layer") {
    port.link_layer = value;
  } else if (const auto rate = parse_leading_number(value); rate && name == "rate") {
    port.rate = Seen<double>{*rate, evidence};
    port.lanes = lanes_in(value);
  } else if (const auto count = parse_integer<uint64_t>(value); count && consume(name, "counters/")) {
    port.counters[std::string(name)] = {*count, evidence};
  }
}

class InfinibandSysfsParser : public PathParser {
 public:
  explicit InfinibandSysfsParser(Facts& facts) : facts_(facts) {}

  // Directories and links are left to the PCI parser, which learns the adapter's name from them.
  Claim claim(const Member& member) override {
    const auto path = member.type == Member::Type::file ? split_adapter_path(member.path) : std::nullopt;
    if (!path || path->file.starts_with("device/")) {
      return Claim::none;
    }
    return is_wanted_adapter_file(path->file) ? Claim::content : Claim::name;
  }

  void read(const Member& member, std::string_view content) override {
    constexpr size_t longest_value = 100;
    const auto path = split_adapter_path(member.path);
    const std::string value(attribute_value(content).substr(0, longest_value));
    if (!path || value.empty() || !facts_.has_room_for_record(files_read_++, member.source)) {
      return;
    }
    const Evidence evidence{member.source, 1, value};
    AdapterRecord& adapter = adapters_[{copy_of_sysfs_holding(member.source), std::string(path->adapter)}];
    adapter.name = path->adapter;
    adapter.tool = PortTool::sysfs;
    if (path->address) {
      adapter.address = path->address;
    }
    if (adapter.evidence.source.empty() || evidence < adapter.evidence) {
      adapter.evidence = evidence;
    }

    std::string_view file = path->file;
    if (file == "fw_ver") {
      adapter.firmware = Seen<std::string>{value, evidence};
    } else if (file == "board_id") {
      adapter.board_id = value;
    } else if (file == "hca_type") {
      adapter.chip = value;
    } else if (const auto number = parse_integer<uint8_t>(before(after(file, "/"), "/"))) {
      store_port_attribute(adapter.ports[*number], after(after(file, "/"), "/"), evidence);
    }
  }

  void finish() override {
    for (auto& [name, adapter] : adapters_) {
      facts_.ports.adapters.push_back(std::move(adapter));
    }
  }

 private:
  Facts& facts_;
  std::map<std::pair<std::string, std::string>, AdapterRecord> adapters_;  // by copy of sysfs, and name
  size_t files_read_ = 0;
};

}  // namespace

Format infiniband_sysfs_format() {
  return {.name = "InfiniBand sysfs",
          .sample = infiniband_sysfs_sample,
          .sample_path = "sys/class/infiniband/mlx5_0/ports/1/state",
          .by_path = make_path_parser<InfinibandSysfsParser>};
}

}  // namespace topotriage
