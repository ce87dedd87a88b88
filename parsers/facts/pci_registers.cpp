#include "parsers/facts/pci_registers.h"

#include <array>

#include "parsers/facts/text.h"

namespace topotriage {
namespace {

constexpr std::array<std::string_view, 8> speed_names = {
    "an unknown speed", "2.5 GT/s", "5 GT/s", "8 GT/s", "16 GT/s", "32 GT/s", "64 GT/s", "128 GT/s"};

}  // namespace

int generation_of_speed(std::string_view text) {
  const std::optional<double> speed = parse_leading_number(text);
  if (!speed || !contains(text, "GT/s")) {
    return 0;
  }
  for (size_t generation = 1; generation < speed_names.size(); ++generation) {
    if (parse_leading_number(speed_names[generation]) == speed) {
      return static_cast<int>(generation);
    }
  }
  return 0;
}

std::string_view speed_of_generation(int generation) {
  const auto position = static_cast<size_t>(generation);
  return speed_names[position < speed_names.size() ? position : 0];
}

std::span<const NamedBit> acs_bit_names() {
  static constexpr std::array<NamedBit, 7> bits = {{
      {"SrcValid", 0x01},
      {"TransBlk", 0x02},
      {"ReqRedir", 0x04},
      {"CmpltRedir", 0x08},
      {"UpstreamFwd", 0x10},
      {"EgressCtrl", 0x20},
      {"DirectTrans", 0x40},
  }};
  return bits;
}

std::span<const NamedBit> correctable_error_names() {
  static constexpr std::array<NamedBit, 5> bits = {{
      {"RxErr", 0x0001},
      {"BadTLP", 0x0040},
      {"BadDLLP", 0x0080},
      {"Rollover", 0x0100},
      {"Timeout", 0x1000},
  }};
  return bits;
}

std::span<const NamedBit> uncorrectable_error_names() {
  static constexpr std::array<NamedBit, 9> bits = {{
      {"DLP", 0x000010},
      {"SDES", 0x000020},
      {"TLP", 0x001000},
      {"FCP", 0x002000},
      {"CmpltTO", 0x004000},
      {"RxOF", 0x020000},
      {"MalfTLP", 0x040000},
      {"ECRC", 0x080000},
      {"ACSViol", 0x200000},
  }};
  return bits;
}

uint32_t mask_of(std::span<const NamedBit> bits) {
  uint32_t mask = 0;
  for (const NamedBit& bit : bits) {
    mask |= bit.mask;
  }
  return mask;
}

std::vector<std::string> names_of_set_bits(uint32_t value, std::span<const NamedBit> bits) {
  std::vector<std::string> names;
  for (const NamedBit& bit : bits) {
    if ((value & bit.mask) != 0) {
      names.emplace_back(bit.name);
    }
  }
  return names;
}

}  // namespace topotriage
