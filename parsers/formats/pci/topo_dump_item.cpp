#include "parsers/formats/pci/topo_dump_item.h"

#include <boost/beast/core/detail/base64.hpp>
#include <nlohmann/json.hpp>
#include <zlib.h>

#include "parsers/formats/pci/config_space.h"
#include "parsers/formats/pci/sysfs_path.h"
#include "parsers/formats/pci/vpd.h"

namespace topotriage {

namespace base64 = boost::beast::detail::base64;

std::optional<std::string> unpack_dump_bytes(std::string_view text, size_t most) {
  std::vector<Bytef> packed(base64::decoded_size(text.size()) + 3);
  const size_t packed_size = base64::decode(packed.data(), text.data(), text.size()).first;
  std::string bytes(most, '\0');
  uLongf size = most;
  if (uncompress(reinterpret_cast<Bytef*>(bytes.data()), &size, packed.data(), packed_size) != Z_OK) {
    return std::nullopt;
  }
  bytes.resize(size);
  return bytes;
}

std::string pack_dump_bytes(std::string_view bytes) {
  uLongf size = compressBound(bytes.size());
  std::vector<Bytef> packed(size);
  compress(packed.data(), &size, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  std::string text(base64::encoded_size(size), '\0');
  base64::encode(text.data(), packed.data(), size);
  return text;
}

namespace {

class DumpItemReader {
 public:
  DumpItemReader(const nlohmann::json& object, DumpItem& item)
      : object_(object), function_(*item.function), problems_(item.problems) {}

  void read() {
    const nlohmann::json* modalias = member("modalias");
    if (modalias == nullptr || !modalias->is_string() ||
        !read_modalias(modalias->get<std::string>(), function_)) {
      problems_.emplace_back("has no sound modalias");
    }
    if (const std::optional<std::string> config = bytes("config", extended_config_size)) {
      function_.fill_gaps_from(decode_config_space(function_.address, *config, function_.evidence));
    } else if (member("config") == nullptr) {
      function_.damage = Seen<std::string>{"its item has no config space", function_.evidence};
    }
    if (const std::optional<std::string> vpd = bytes("vpd", largest_vpd)) {
      decode_vpd(*vpd, function_.evidence, function_);
    }
    function_.numa_node = number("numa_node");
    if (const std::optional<int> group = number("iommu_group")) {
      function_.iommu_group = Seen<int>{*group, function_.evidence};
      function_.iommu_group->evidence.text = fmt::format("{}: iommu_group {}", function_.address, *group);
    }
    read_child_names();
  }

 private:
  // Null if it is missing or JSON's null.
  const nlohmann::json* member(const char* key) const {
    const auto found = object_.find(key);
    return found == object_.end() || found->is_null() ? nullptr : &*found;
  }

  std::optional<std::string> bytes(const char* key, size_t most) {
    const nlohmann::json* value = member(key);
    if (value == nullptr) {
      return std::nullopt;
    }
    auto unpacked =
        value->is_string() ? unpack_dump_bytes(value->get_ref<const std::string&>(), most) : std::nullopt;
    if (!unpacked) {
      problems_.push_back(fmt::format("has a {} that is not base64 of zlib of at most {} bytes", key, most));
    }
    return unpacked;
  }

  // -1 means none.
  std::optional<int> number(const char* key) {
    const nlohmann::json* value = member(key);
    if (value == nullptr) {
      return std::nullopt;
    }
    if (!value->is_number_integer() || value->get<int64_t>() > std::numeric_limits<int>::max()) {
      problems_.push_back(fmt::format("has no sound {}", key));
      return std::nullopt;
    }
    return value->get<int64_t>() < 0 ? std::nullopt : std::optional(value->get<int>());
  }

  void read_child_names() {
    const nlohmann::json* subsystems = member("subsystems");
    if (subsystems == nullptr) {
      return;
    }
    if (!subsystems->is_object()) {
      problems_.emplace_back("has no sound subsystems");
      return;
    }
    for (const auto& [subsystem, names] : subsystems->items()) {
      for (const nlohmann::json& name : names) {
        if (name.is_string()) {
          function_.child_names[subsystem].insert(name.get<std::string>());
        }
      }
    }
  }

  const nlohmann::json& object_;
  PciFunction& function_;
  std::vector<std::string>& problems_;
};

}  // namespace

DumpItem read_dump_item(std::string_view json, Evidence origin) {
  DumpItem item;
  const nlohmann::json object = nlohmann::json::parse(json, nullptr, false);
  if (!object.is_object()) {
    item.problems.emplace_back("is not valid JSON");
    return item;
  }
  const auto real_path = object.find("realpath");
  const bool has_path = real_path != object.end() && real_path->is_string();
  const auto path = has_path ? split_sysfs_path(real_path->get_ref<const std::string&>()) : std::nullopt;
  if (!path || path->chain.empty() || !path->rest.empty()) {
    item.problems.emplace_back("has no realpath that ends in a PCI address");
    return item;
  }
  item.function = function_at(*path);
  origin.text = *item.function->sysfs_path;
  item.function->evidence = std::move(origin);
  DumpItemReader(object, item).read();
  return item;
}

}  // namespace topotriage
