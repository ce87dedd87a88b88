#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

// Builds synthetic machines from descriptions, whose language is in fixtures/README.md:
//
//   const Files files = generate("include hgx-h100\nset mlx5_2 width=8", Form::directory);
namespace topotriage::generator {

// Path to content. A path that ends in "/" is a directory; content that starts with "-> " is a link.
using Files = std::map<std::string, std::string>;

enum class Form {
  directory,  // the collector's layout, unpacked
  bundle,     // the same as one file, "bundle.tar.gz"
  dump,       // "dump.json", as `rdma_topo dump` writes it
  lspci,      // "lspci.txt", as from `lspci -nnDvvv`
  lspci_hex,  // "lspci.txt", as from `lspci -nnDvvvxxxx`
  text,       // "lspci.txt" and the commands' outputs: a folder of fixtures/
};

// `include NAME` reads NAME.machine from `folder` or, failing that, from fixtures/.
// Throws std::runtime_error, quoting the line, when the description is wrong.
Files generate(std::string_view description, Form form, const std::string& folder = {});

// A machine of a shape that rdma_topo knows. The seed also picks the number of faults, unless it is given.
std::string random_description(uint64_t seed, std::optional<int> faults = std::nullopt);

}  // namespace topotriage::generator
