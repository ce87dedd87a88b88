// One libFuzzer program for all targets, since each link is slow. tools/fuzz runs it.
//
//   TOPOTRIAGE_FUZZ_TARGET=NAME  picks the target; without it, the program lists them
//   TOPOTRIAGE_FUZZ_SEEDS=DIR    first writes the target's seeds there
#include <clocale>
#include <cstdint>
#include <cstdlib>
#include <fstream>

#include <fmt/format.h>

#include "tests/fuzz/targets.h"

namespace topotriage::fuzz {
namespace {

const Target& find_target() {
  const char* const name = std::getenv("TOPOTRIAGE_FUZZ_TARGET");
  for (const Target& target : targets()) {
    if (name == nullptr) {
      fmt::print("{}\n", target.name);
    } else if (target.name == name) {
      return target;
    }
  }
  if (name != nullptr) {
    fmt::print(stderr, "There is no target named {}.\n", name);
  }
  std::exit(name == nullptr ? EXIT_SUCCESS : EXIT_FAILURE);
}

const Target& chosen_target() {
  static const Target& target = find_target();
  return target;
}

void write_seeds(const Target& target, std::string_view folder) {
  std::map<std::string, std::string> seeds = kept_inputs(target);
  for (const std::string& seed : target.generate_seeds()) {
    seeds.emplace(fmt::format("generated-{}", seeds.size()), seed);
  }
  for (const auto& [name, content] : seeds) {
    std::ofstream file(fmt::format("{}/{}", folder, name), std::ios::binary);
    file.exceptions(std::ios::failbit);
    file << content;
  }
}

}  // namespace
}  // namespace topotriage::fuzz

// NOLINTBEGIN(readability-identifier-naming): libFuzzer chooses these names.
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  std::setlocale(LC_CTYPE, "C.UTF-8");
  const topotriage::fuzz::Target& target = topotriage::fuzz::chosen_target();
  if (const char* const folder = std::getenv("TOPOTRIAGE_FUZZ_SEEDS")) {
    topotriage::fuzz::write_seeds(target, folder);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  topotriage::fuzz::chosen_target().run({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
// NOLINTEND(readability-identifier-naming)
