// The XML of lstopo, versions 1 to 3. Objects nest as the hardware does.
//
// hwloc leaves out the devices that it finds uninteresting, so its listing is never whole.
#include <bitset>

#include "parsers/facts/text.h"
#include "parsers/formats/format.h"
#include "parsers/formats/pci/lspci_names.h"
#include "parsers/formats/xml_lines.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

constexpr std::string_view hwloc_sample = R"(
<topology version="2.0">
  <object type="Package" nodeset="0x00000001">
    <object type="Bridge" bridge_type="0-1" bridge_pci="0000:[10-10]">
      <object type="PCIDev" pci_busid="0000:10:1b.0" pci_type="0200 [1d0f:efa0] [1d0f:efa0] 00">
        <object type="OSDev" name="rdmap16s27" osdev_type="3"/>
      </object>
    </object>
  </object>
</topology>
)";

using NodeSet = std::bitset<1024>;

std::string_view hwloc_attribute(const XmlAttributes& attributes, std::string_view name) {
  constexpr size_t longest_value = 512;
  const auto found = attributes.find(name);
  return found == attributes.end() ? std::string_view() : found->second.substr(0, longest_value);
}

// Words of 32 bits, the highest first, where an empty one is zero: "0x00000003,,0x00000001".
NodeSet parse_node_set(std::string_view text) {
  NodeSet nodes;
  for (const std::string_view word : split(text, ',')) {
    nodes = (nodes << 32U) | NodeSet(parse_hex<uint32_t>(word).value_or(0));
  }
  return nodes;
}

// "0302 [10de:20b0] [10de:134f] a1", and from version 3 the interface after it.
void read_pci_type(std::string_view text, PciFunction& function) {
  const std::vector<std::string_view> words = split_words(text);
  if (words.size() < 4) {
    return;
  }
  if (const std::optional<uint16_t> class_id = parse_class_name(words[0])) {
    function.class_code =
        (uint32_t{*class_id} << 8U) | (words.size() > 4 ? parse_hex<uint8_t>(words[4]).value_or(0) : 0U);
  }
  const NamedDevice device = parse_device_name(words[1]);
  const NamedDevice subsystem = parse_device_name(words[2]);
  function.vendor_id = device.vendor_id;
  function.device_id = device.device_id;
  function.subsystem_vendor_id = subsystem.vendor_id;
  function.subsystem_id = subsystem.device_id;
  function.revision = parse_hex<uint8_t>(words[3]);
}

class HwlocParser : public XmlLinesParser {
 public:
  explicit HwlocParser(TextContext& text_context) : XmlLinesParser(text_context, "topology") {}

 private:
  // What an object's children inherit.
  struct Scope {
    std::string type;
    NodeSet nodes;
    std::optional<size_t> function;  // a position in functions_
  };

  void on_start(std::string_view element, const XmlAttributes& attributes, const Line& line) override {
    if (element == "topology") {
      is_version_3_ = parse_leading_number(hwloc_attribute(attributes, "version")).value_or(1) >= 3;
    } else if (element == "object") {
      open_object(attributes, line);
    } else if (element == "info") {
      read_info(hwloc_attribute(attributes, "name"), std::string(trim(hwloc_attribute(attributes, "value"))),
                line);
    }
  }

  void on_end(std::string_view element, std::string_view /*text*/, const Line& /*line*/) override {
    if (element == "object" && !scopes_.empty()) {
      scopes_.pop_back();
    }
  }

  void on_document_end() override {
    if (!functions_.empty()) {
      context().facts.pci.listings.push_back(
          {PciFormat::hwloc, context().source, false, true, false, std::move(functions_)});
    }
    functions_.clear();
    scopes_.clear();
    gpu_memory_nodes_.reset();
  }

  void open_object(const XmlAttributes& attributes, const Line& line) {
    Scope scope = scopes_.empty() ? Scope() : scopes_.back();
    scope.type = hwloc_attribute(attributes, "type");
    if (attributes.contains("nodeset")) {
      scope.nodes = parse_node_set(hwloc_attribute(attributes, "nodeset"));
    }
    if (scope.type == "NUMANode" && hwloc_attribute(attributes, "subtype") == "GPUMemory") {
      gpu_memory_nodes_ |= scope.nodes;
    } else if (scope.type == "OSDev" && scope.function) {
      read_os_device(attributes, functions_[*scope.function]);
    } else if (scope.type == "Bridge" || scope.type == "PCIDev") {
      scope.function = add_function(attributes, scope, line);
    }
    scopes_.push_back(std::move(scope));
  }

  // A host bridge has no address, and is no function.
  std::optional<size_t> add_function(const XmlAttributes& attributes, const Scope& scope, const Line& line) {
    Facts& facts = context().facts;
    const std::optional<Address> address = parse_address(hwloc_attribute(attributes, "pci_busid"));
    if (!address || !facts.has_room_for_record(facts.pci.function_count, context().source)) {
      return std::nullopt;
    }
    ++facts.pci.function_count;
    PciFunction function;
    function.address = *address;
    function.evidence = context().evidence(line);
    function.numa_node = only_cpu_node(scope.nodes);
    if (scope.function) {
      function.parent = functions_[*scope.function].address;
    }
    read_pci_type(hwloc_attribute(attributes, "pci_type"), function);
    functions_.push_back(std::move(function));
    return functions_.size() - 1;
  }

  std::optional<int> only_cpu_node(NodeSet nodes) const {
    nodes &= ~gpu_memory_nodes_;
    if (nodes.count() != 1) {
      return std::nullopt;
    }
    size_t node = 0;
    while (!nodes[node]) {
      ++node;
    }
    return static_cast<int>(node);
  }

  // Version 3 turned the type from a number into a mask.
  void read_os_device(const XmlAttributes& attributes, PciFunction& function) const {
    const unsigned type = parse_integer<unsigned>(hwloc_attribute(attributes, "osdev_type")).value_or(0);
    const std::string_view name = hwloc_attribute(attributes, "name");
    if (is_version_3_ ? (type & 32U) != 0 : type == 3) {
      function.child_names["infiniband"].emplace(name);
    } else if (is_version_3_ ? (type & 16U) != 0 : type == 2) {
      function.child_names["net"].emplace(name);
    }
  }

  void read_info(std::string_view name, std::string value, const Line& line) {
    if (value.empty()) {
      return;
    }
    if (!scopes_.empty() && scopes_.back().function && scopes_.back().type != "OSDev") {
      PciFunction& function = functions_[*scopes_.back().function];
      if (name == "PCISlot") {
        function.slot = std::move(value);
      } else if (name == "PCIDevice") {
        function.listed_name = std::move(value);
      }
    } else if (std::vector<Seen<std::string>>* claims = host_claims(name);
               claims != nullptr && context().facts.has_room_for_record(claims->size(), context().source)) {
      claims->push_back({std::move(value), context().evidence(line)});
    }
  }

  std::vector<Seen<std::string>>* host_claims(std::string_view name) {
    HostFacts& host = context().facts.host;
    if (name == "HostName") {
      return &host.names;
    }
    if (name == "DMIProductName") {
      return &host.products;
    }
    if (name == "DMIBIOSVersion") {
      return &host.bios_versions;
    }
    return name == "OSRelease" ? &host.kernel_releases : nullptr;
  }

  std::vector<Scope> scopes_;
  std::vector<PciFunction> functions_;
  NodeSet gpu_memory_nodes_;
  bool is_version_3_ = false;
};

// hwloc records all that it can find out, down to asset tags and the job's cgroup.
std::string without_unused_info(std::string_view line, std::string_view mark) {
  static const Pattern info(R"re(<info name="([^"]*)" value="([^"]+))re");
  static const Pattern used_name(
      "^(?:PCI(?:Slot|Device|Vendor)|HostName|DMIProductName|DMIBIOSVersion|OSRelease)$");
  std::string kept;
  while (const std::optional<Captures> found = info.find(line)) {
    const std::string_view value = (*found)[2];
    const auto start = static_cast<size_t>(value.data() - line.data());
    kept.append(line.substr(0, start)).append(used_name.matches((*found)[1]) ? value : mark);
    line.remove_prefix(start + value.size());
  }
  return kept.append(line);
}

}  // namespace

Format hwloc_format() {
  return {.name = "hwloc XML",
          .sample = hwloc_sample,
          .by_text = make_text_parser<HwlocParser>,
          .opening = {.cues = {"<topology"}},
          .for_redact = {.without_unused = without_unused_info}};
}

}  // namespace topotriage
