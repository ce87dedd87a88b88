// From the lines of a description to a Server.
#include "tools/generator/server.h"

#include <algorithm>

#include "parsers/facts/text.h"
#include "tools/generator/outline.h"

namespace topotriage::generator {
namespace {

// A root bus, which hands out the bus numbers below it depth first, as firmware does.
struct RootBus {
  Address address;
  int numa_node = -1;
  int last_bus = 0;
};

PortType port_type_below(const Device* parent) {
  if (parent == nullptr) {
    return PortType::root;
  }
  return parent->faces_down() ? PortType::upstream : PortType::downstream;
}

Device& add_device(Server& server, const Part& part, Address address, Device* parent, const RootBus& root) {
  const std::string above = parent != nullptr
                                ? parent->path
                                : fmt::format("sys/devices/pci{:04x}:{:02x}", address.domain, address.bus);
  Device& device = server.devices.emplace_back(Device{
      .part = &part,
      .address = address,
      .class_code = part.class_code,
      .type = part.kind == Kind::bridge ? port_type_below(parent) : PortType::endpoint,
      .numa_node = root.numa_node,
      .path = fmt::format("{}/{}", above, address),
      .parent = parent,
      .capable = {part.generation, part.width},
      .has_vpd = part.kind != Kind::gpu && !part.product.empty(),
      .rate = part.rate,
      .firmware = std::string(part.firmware),
  });
  if (parent != nullptr) {
    parent->children.push_back(&device);
  }
  return device;
}

void add_bus(Server& server, const std::vector<Line>& lines, Device* parent, RootBus& root);

// Reads "[DD.F] PART [pfs=N] ATTRIBUTE...", and moves `address` on to the next device number.
void add_tree_line(Server& server, const Line& line, Address& address, Device* parent, RootBus& root) {
  std::vector<std::string_view> words = split_words(line.text);
  if (const auto given =
          parse_address(fmt::format("{:04x}:{:02x}:{}", address.domain, address.bus, words[0]));
      given && words.size() > 1) {
    address = *given;
    words.erase(words.begin());
  }
  const Part* part = find_part(words[0]);
  require(part != nullptr, "no such part");
  require(part->kind == Kind::bridge || line.below.empty(), "only a bridge has lines below it");
  int functions = 1;
  std::vector<std::string_view> attributes;
  for (std::string_view word : std::vector(words.begin() + 1, words.end())) {
    if (consume(word, "pfs=")) {
      functions = number_in(word, 1, part->kind == Kind::bridge ? 1 : 8 - address.function);
    } else {
      attributes.push_back(word);
    }
  }
  require(address.device < 32, "the bus is full");
  for (int count = 0; count < functions; ++count, ++address.function) {
    Device& device = add_device(server, *part, address, parent, root);
    for (const std::string_view attribute : attributes) {
      set_attribute(device, attribute);
    }
    if (device.is(Kind::bridge)) {
      require(root.last_bus < 0xff, "no bus number is left");
      device.secondary_bus = ++root.last_bus;
      add_bus(server, line.below, &device, root);
      device.subordinate_bus = root.last_bus;
    }
  }
  address = {address.domain, address.bus, static_cast<uint8_t>(address.device + 1), 0};
}

void add_bus(Server& server, const std::vector<Line>& lines, Device* parent, RootBus& root) {
  Address address = {root.address.domain, static_cast<uint8_t>(root.last_bus)};
  for (const Line& line : lines) {
    quoting(line, [&] { add_tree_line(server, line, address, parent, root); });
  }
}

// Reads "root DDDD:BB [numa=N]".
void add_root(Server& server, const Line& line) {
  const std::vector<std::string_view> words = split_words(line.text);
  const auto address = words.size() > 1 ? parse_address(fmt::format("{}:00.0", words[1])) : std::nullopt;
  require(address && words.size() <= 3, "expected root DDDD:BB [numa=N]");
  RootBus root = {*address, words.size() == 3 ? number_in(after(words[2], "numa="), -1, 63) : -1,
                  address->bus};
  add_bus(server, line.below, nullptr, root);
}

void name_devices(Server& server) {
  std::map<Address, Device*> by_address;
  for (Device& device : server.devices) {
    require(by_address.emplace(device.address, &device).second,
            fmt::format("two devices are at {}", device.address));
  }
  const std::map<Kind, std::string> prefixes = {{Kind::gpu, "gpu"},
                                                {Kind::nic, "mlx5_"},
                                                {Kind::nic_vf, "mlx5_"},
                                                {Kind::nvme, "nvme"},
                                                {Kind::nvswitch, "nvswitch-"}};
  std::map<std::string, int> counts;
  for (const auto& [address, device] : by_address) {
    if (const auto prefix = prefixes.find(device->part->kind); prefix != prefixes.end()) {
      device->name = prefix->second + std::to_string(counts[prefix->second]++);
    }
  }
}

bool is_target(const Device& device, std::string_view target) {
  return target == device.name || target == device.part->name || parse_address(target) == device.address ||
         (target == "gpus" && device.is(Kind::gpu)) || (target == "nics" && device.is_rdma()) ||
         (target == "ports" && device.faces_down());
}

// A target is an address, a name, a part or a group; "^" in front climbs to the parent.
std::vector<Device*> find_targets(Server& server, std::string_view target) {
  const size_t climbs = consume_while(target, [](char c) { return c == '^'; }).size();
  std::vector<Device*> found;
  for (Device& device : server.devices) {
    Device* chosen = is_target(device, target) ? &device : nullptr;
    for (size_t step = 0; step < climbs && chosen != nullptr; ++step) {
      chosen = chosen->parent;
    }
    if (chosen != nullptr) {
      found.push_back(chosen);
    }
  }
  require(!found.empty(), "no such device");
  return found;
}

void apply_setting(Server& server, std::string_view key, std::string_view value) {
  const std::map<std::string_view, std::string*> texts = {{"host", &server.host},
                                                          {"product", &server.product},
                                                          {"bios", &server.bios},
                                                          {"arch", &server.arch},
                                                          {"kernel", &server.kernel},
                                                          {"driver", &server.driver},
                                                          {"virtualization", &server.virtualization}};
  require(!value.empty(), "expected a statement and its value");
  if (texts.contains(key)) {
    *texts.at(key) = value;
  } else if (key == "iommu") {
    server.iommu = one_of<bool>(value, {{"on", true}, {"off", false}});
  } else if (key == "fabric") {
    server.fabric = one_of<Fabric>(value, {{"none", Fabric::none},
                                           {"direct", Fabric::direct},
                                           {"baseboard", Fabric::baseboard},
                                           {"rack", Fabric::rack}});
  } else if (key == "fabric-manager") {
    using enum FabricManager;
    server.fabric_manager = one_of<FabricManager>(value, {{"absent", absent},
                                                          {"running", running},
                                                          {"mismatch", mismatch},
                                                          {"killed", killed},
                                                          {"no-ib-umad", no_ib_umad}});
  } else if (key == "rack") {
    server.rack = number_in(value, 0, 255);
  } else {
    require(key == "seed", "no such statement");
    const auto seed = parse_integer<uint64_t>(value);
    require(seed.has_value(), "expected a number");
    server.seed = *seed;
  }
}

void apply_statement(Server& server, const Line& line) {
  require(line.below.empty(), "this statement takes no lines below it");
  const std::string_view verb = before(line.text, " ");
  const std::string_view rest = trim(after(line.text, " "));
  const std::string_view subject = before(rest, " ");
  const std::string_view details = after(rest, " ");
  if (verb == "set") {
    require(!details.empty(), "expected set TARGET ATTRIBUTE...");
    for (Device* device : find_targets(server, subject)) {
      for (const std::string_view attribute : split_words(details)) {
        set_attribute(*device, attribute);
      }
    }
  } else if (verb == "smi") {
    require(contains(details, "="), "expected smi TARGET KEY = VALUE");
    for (Device* device : find_targets(server, subject)) {
      require(device->is(Kind::gpu), "not a GPU");
      device->smi_changes.emplace_back(trim(before(details, "=")), trim(after(details, "=")));
    }
  } else if (verb == "log") {
    require(subject.size() == 8 && split(subject, ':').size() == 3, "expected log HH:MM:SS MESSAGE");
    server.log.emplace_back(subject, details);
  } else {
    apply_setting(server, verb, rest);
  }
}

}  // namespace

std::vector<const Device*> Server::sorted() const {
  std::vector<const Device*> result;
  result.reserve(devices.size());
  for (const Device& device : devices) {
    result.push_back(&device);
  }
  std::ranges::sort(result, {}, &Device::address);
  return result;
}

std::vector<const Device*> Server::sorted(Kind kind) const {
  std::vector<const Device*> result = sorted();
  std::erase_if(result, [&](const Device* device) { return !device->is(kind); });
  return result;
}

bool Server::has_nvswitch_manager() const {
  return std::ranges::any_of(devices, &Device::manages_nvswitches);
}

Server build_server(std::string_view description, const std::string& folder) {
  const std::vector<Line> lines = read_outline(description, folder);
  Server server;
  // The whole tree comes first, because names such as gpu4 count through all of it.
  for (const Line& line : lines) {
    if (line.text.starts_with("root ")) {
      quoting(line, [&] { add_root(server, line); });
    }
  }
  name_devices(server);
  for (const Line& line : lines) {
    if (!line.text.starts_with("root ")) {
      quoting(line, [&] { apply_statement(server, line); });
    }
  }
  derive(server);
  return server;
}

}  // namespace topotriage::generator
