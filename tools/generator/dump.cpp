// The JSON of `rdma_topo dump`. No string in it needs escaping, so it is printed directly.
#include <stdexcept>

#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>
#include <fmt/ranges.h>
#include <zlib.h>

#include "tools/generator/output.h"
#include "tools/generator/registers.h"

namespace topotriage::generator {
namespace {

std::string base64_of_zlib(const std::string& bytes) {
  uLongf size = compressBound(bytes.size());
  std::vector<Bytef> packed(size);
  if (compress(packed.data(), &size, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()) != Z_OK) {
    throw std::runtime_error("zlib cannot compress");
  }
  namespace iterators = boost::archive::iterators;
  using Base64 = iterators::base64_from_binary<iterators::transform_width<const Bytef*, 6, 8>>;
  return std::string(Base64(packed.data()), Base64(packed.data() + size)) +
         std::string((3 - size % 3) % 3, '=');
}

std::string dump_item(const Device& device) {
  std::vector<std::string> subsystems;
  for (const auto& [subsystem, name] : child_names(device)) {
    subsystems.push_back(fmt::format(R"("{}": ["{}"])", subsystem, name));
  }
  std::vector<std::string> members = {
      fmt::format(R"("realpath": "/{}")", device.path),
      fmt::format(R"("config": "{}")", base64_of_zlib(config_space(device))),
      fmt::format(R"("iommu_group": {})", device.iommu_group ? std::to_string(*device.iommu_group) : "null"),
      fmt::format(R"("modalias": "{}")", modalias(device)),
      fmt::format(R"("numa_node": {})", device.numa_node),
      fmt::format(R"("subsystems": {{{}}})", fmt::join(subsystems, ", ")),
  };
  if (device.has_vpd && !device.dead) {
    members.push_back(fmt::format(R"("vpd": "{}")", base64_of_zlib(vpd_bytes(device))));
  }
  return fmt::format("    {{\n        {}\n    }}", fmt::join(members, ",\n        "));
}

}  // namespace

std::string dump_json(const Server& server) {
  std::vector<std::string> items;
  for (const Device* device : server.sorted()) {
    items.push_back(dump_item(*device));
  }
  return fmt::format("[\n{}\n]\n", fmt::join(items, ",\n"));
}

}  // namespace topotriage::generator
