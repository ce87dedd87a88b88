// PCI functions in a copy of /sys, or in /sys itself. The path of a function's folder is its place in the
// tree:
//
//   sys/devices/pci0000:00/0000:00:03.0/0000:08:00.0/config
//   sys/bus/pci/devices/0000:08:00.0 -> ../../../devices/pci0000:00/0000:00:03.0/0000:08:00.0
#include <algorithm>

#include "parsers/facts/text.h"
#include "parsers/formats/format.h"
#include "parsers/formats/pci/config_space.h"
#include "parsers/formats/pci/sysfs_attributes.h"
#include "parsers/formats/pci/sysfs_path.h"
#include "parsers/formats/pci/vpd.h"

namespace topotriage {
namespace {

constexpr std::string_view pci_sysfs_sample = "0x15b3\n";

// One machine's copy of sysfs. An archive may hold several.
struct SysfsTree {
  std::string source;
  std::map<Address, PciFunction> functions;
  std::map<Address, SysfsAttributes> attributes;
  std::map<Address, std::string> slots;  // by function 0
  bool has_links = false;                // zip, and some ways of copying, drop them
  bool has_driver_links = false;
};

// The name of the member's ancestor whose path is `root`.
std::string source_of_root(const Member& member, std::string_view root) {
  std::string_view source = member.source;
  const std::string_view below = std::string_view(member.path).substr(root.size());
  if (source.ends_with(below)) {
    source.remove_suffix(below.size());
  }
  if (source.size() > 1 && (source.ends_with('/') || source.ends_with(':'))) {
    source.remove_suffix(1);
  }
  return source.empty() ? "sysfs" : std::string(source);
}

// "net/eth0/..." and "virtio3/net/eth0": the entry's name is the fact.
void note_child_name(std::string_view rest, PciFunction& function) {
  if (rest.starts_with("virtio")) {
    rest = after(rest, "/");
  }
  const std::string_view subsystem = before(rest, "/");
  const std::string_view name = before(after(rest, "/"), "/");
  if (!name.empty() &&
      (subsystem == "infiniband" || subsystem == "net" || subsystem == "drm" || subsystem == "nvme")) {
    function.child_names[std::string(subsystem)].emplace(name);
  }
}

void note_link(const Member& member, std::string_view name, SysfsTree& tree, PciFunction& function) {
  const std::string_view target = base_name(member.link_target);
  const auto evidence = [&] { return Evidence{member.source, std::nullopt, "-> " + member.link_target}; };
  if (name == "driver") {
    function.driver = Seen<std::string>{std::string(target), evidence()};
    tree.has_driver_links = true;
  } else if (name == "physfn") {
    function.is_vf = true;
    function.physical_function = parse_sysfs_address(target);
  } else if (const std::optional<int> group = parse_integer(target); group && name == "iommu_group") {
    function.iommu_group = Seen<int>{*group, evidence()};
  }
}

// A function's folder copied away from its place, as by `cp -rL /sys/bus/pci/devices`.
std::optional<SysfsPath> split_loose_path(std::string_view path) {
  SysfsPath parts;
  if (const size_t bus = path.find("bus/pci/devices/"); bus != std::string_view::npos) {
    parts.root = path.substr(0, bus);
    parts.rest = after(path, "bus/pci/devices/");
  } else {
    const std::string_view name = base_name(path);
    if (name.size() == path.size() ||
        !(wanted_attribute(name) || name.starts_with("resource") || name == "rom")) {
      return std::nullopt;
    }
    const std::string_view folder = base_name(path.substr(0, path.size() - name.size() - 1));
    parts.root = path.substr(0, path.size() - name.size() - 1 - folder.size());
    parts.rest = path.substr(parts.root.size());
  }
  const std::optional<Address> address = parse_sysfs_address(before(parts.rest, "/"));
  if (!address) {
    return std::nullopt;
  }
  parts.chain = {*address};
  parts.rest = after(parts.rest, "/");
  return parts;
}

std::optional<SysfsPath> locate_in_sysfs(std::string_view path) {
  std::optional<SysfsPath> parts = split_sysfs_path(path);
  return parts ? std::move(parts) : split_loose_path(path);
}

class PciSysfsParser : public PathParser {
 public:
  explicit PciSysfsParser(Facts& facts) : facts_(facts) {}

  Claim claim(const Member& member) override {
    if (member.type == Member::Type::link && claim_index_link(member)) {
      return Claim::name;
    }
    if (contains(member.path, "bus/pci/slots/")) {
      const bool is_address = member.type == Member::Type::file && base_name(member.path) == "address";
      return is_address ? Claim::content : Claim::name;
    }
    const std::optional<std::string_view> rest = visit(member);
    if (!rest) {
      return Claim::none;
    }
    if (visited_.function == nullptr) {
      return Claim::name;
    }
    note_child_name(*rest, *visited_.function);
    if (member.type == Member::Type::link) {
      note_link(member, *rest, *visited_.tree, *visited_.function);
    }
    // All else is claimed unopened: reading resourceN or rom of a live device touches its hardware.
    return member.type == Member::Type::file && wanted_attribute(*rest) ? Claim::content : Claim::name;
  }

  void read(const Member& member, std::string_view content) override {
    if (const size_t slots = member.path.find("bus/pci/slots/"); slots != std::string::npos) {
      if (const std::optional<Address> address = parse_address(attribute_value(content))) {
        std::string& slot = tree_at(member, std::string_view(member.path).substr(0, slots)).slots[*address];
        const std::string name(before(after(member.path, "bus/pci/slots/"), "/"));
        slot = slot.empty() ? name : std::min(slot, name);
      }
      return;
    }
    const std::optional<std::string_view> rest = visit(member);
    const std::optional<std::string_view> name = rest ? wanted_attribute(*rest) : std::nullopt;
    if (!name || visited_.function == nullptr) {
      return;
    }
    SysfsAttributes& attributes = visited_.tree->attributes[visited_.function->address];
    attributes.source = std::string_view(member.source).substr(0, member.source.rfind('/') + 1);
    const bool is_binary = name == "config" || name == "vpd";
    attributes.files[*name] =
        content.substr(0, is_binary ? largest_vpd : std::min(content.find('\0'), extended_config_size));
  }

  void finish() override {
    for (auto& [root, tree] : trees_) {
      if (tree.functions.empty()) {
        continue;
      }
      PciListing listing = list_functions(tree);
      report_unprivileged_config(listing, facts_);
      facts_.pci.listings.push_back(std::move(listing));
    }
  }

 private:
  struct Visited {
    std::string folder;  // with its final slash
    SysfsTree* tree = nullptr;
    PciFunction* function = nullptr;
  };

  // Sets `visited_` to the member's function, and returns its path below that; nothing if it is not in sysfs.
  // A function's files mostly come together, so its long path is taken apart once for all of them.
  std::optional<std::string_view> visit(const Member& member) {
    std::string_view rest = member.path;
    if (visited_.function != nullptr && member.source.starts_with(visited_.tree->source) &&
        consume(rest, visited_.folder) && !contains(rest, ":")) {
      return rest;
    }
    const std::optional<SysfsPath> path = locate_in_sysfs(member.path);
    if (!path) {
      return std::nullopt;
    }
    visited_.function = enter(member, path->root, *path);
    if (visited_.function != nullptr) {
      visited_.tree = &tree_at(member, path->root);
      visited_.folder = std::string_view(member.path).substr(0, member.path.size() - path->rest.size());
      visited_.folder += visited_.folder.ends_with('/') ? "" : "/";
    }
    return path->rest;
  }

  SysfsTree& tree_at(const Member& member, std::string_view root) {
    // Members of different archives have the same paths.
    const std::string source = source_of_root(member, root);
    const auto [tree, is_new] = trees_.try_emplace({source, std::string(root)});
    if (is_new) {
      tree->second.source = source;
    }
    return tree->second;
  }

  // The links in sys/bus/pci/devices and sys/class/infiniband, which lead into the tree.
  bool claim_index_link(const Member& member) {
    const size_t index =
        std::min(member.path.find("bus/pci/devices/"), member.path.find("class/infiniband/"));
    const std::optional<SysfsPath> target = split_sysfs_path(member.link_target);
    if (index == std::string::npos || !target) {
      return false;
    }
    const std::string_view root = std::string_view(member.path).substr(0, index);
    if (PciFunction* function = enter(member, root, *target)) {
      note_child_name(target->rest, *function);
      tree_at(member, root).has_links = true;
    }
    return true;
  }

  // The function at the end of the path, added if it is new. Null if there is none, or no room.
  PciFunction* enter(const Member& member, std::string_view root, const SysfsPath& path) {
    if (path.chain.empty()) {
      return nullptr;
    }
    SysfsTree& tree = tree_at(member, root);
    const Address address = path.chain.back();
    if (!tree.functions.contains(address)) {
      if (!facts_.has_room_for_record(facts_.pci.function_count, tree.source)) {
        return nullptr;
      }
      ++facts_.pci.function_count;
      tree.functions[address].address = address;
    }
    PciFunction& function = tree.functions[address];
    if (!path.real_path.empty()) {
      place(function, path, tree);
    }
    return &function;
  }

  void place(PciFunction& function, const SysfsPath& path, const SysfsTree& tree) {
    if (function.sysfs_path && path_ends_with(*function.sysfs_path, path.real_path)) {
      return;
    }
    const PciFunction placed = function_at(path);
    if (function.sysfs_path) {
      facts_.add_error({ErrorType::dump_malformed, tree.source,
                        fmt::format("{} is at more than one place in the tree", function.address)});
    }
    if (!function.sysfs_path || placed.sysfs_path < function.sysfs_path) {
      function.sysfs_path = placed.sysfs_path;
      function.parent = placed.parent;
    }
  }

  static PciListing list_functions(SysfsTree& tree) {
    PciListing listing{PciFormat::sysfs, tree.source, true, false, tree.has_links, {}};
    add_unlisted_bridges(tree.functions);
    listing.functions.reserve(tree.functions.size());
    while (!tree.functions.empty()) {
      PciFunction function = std::move(tree.functions.extract(tree.functions.begin()).mapped());
      function.evidence = {tree.source, std::nullopt,
                           function.sysfs_path.value_or(to_string(function.address))};
      if (const auto attributes = tree.attributes.extract(function.address)) {
        decode_sysfs_attributes(attributes.mapped(), function);
      }
      if (const auto slot = tree.slots.find(function.address.function_zero()); slot != tree.slots.end()) {
        function.slot = slot->second;
      }
      listing.is_whole = listing.is_whole && function.vendor_id && function.class_code;
      listing.shows_tree = listing.shows_tree || function.sysfs_path || function.buses;
      listing.functions.push_back(std::move(function));
    }
    listing.is_whole = listing.is_whole && listing.shows_tree;
    for (PciFunction& function : listing.functions) {
      if (!function.driver && listing.is_whole && tree.has_driver_links) {
        function.driver = Seen<std::string>{
            "", {tree.source, std::nullopt, function.evidence.text + " has no driver link"}};
      }
    }
    return listing;
  }

  Facts& facts_;
  std::map<std::pair<std::string, std::string>, SysfsTree> trees_;  // by source and root
  Visited visited_;
};

}  // namespace

Format pci_sysfs_format() {
  return {.name = "PCI sysfs",
          .sample = pci_sysfs_sample,
          .sample_path = "sys/devices/pci0000:00/0000:00:03.0/0000:08:00.0/vendor",
          .by_path = make_path_parser<PciSysfsParser>};
}

}  // namespace topotriage
