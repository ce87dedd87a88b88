#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// The parts of PCI config space that rules look at.
namespace topotriage {

enum class PortType {
  conventional,  // not PCI Express
  endpoint,
  integrated,  // part of the root complex, with no link
  root_port,
  upstream_port,
  downstream_port,
  pci_bridge,  // between PCI Express and conventional PCI
};

struct BusRange {
  uint8_t secondary = 0;
  uint8_t subordinate = 0;
};

// Zero means unknown, or that the link is down.
struct LinkMode {
  int generation = 0;
  int width = 0;

  bool operator==(const LinkMode&) const = default;
};

// 4 for "16.0 GT/s PCIe" or "16GT/s"; 0 for anything that is not a speed.
int generation_of_speed(std::string_view text);

// "16 GT/s" for generation 4.
std::string_view speed_of_generation(int generation);

// Where a PF's enabled VFs are, in routing ids from its own.
struct SriovLayout {
  uint16_t count = 0;
  uint16_t offset = 0;
  uint16_t stride = 0;
  uint16_t device_id = 0;
};

namespace acs_bit {
inline constexpr uint16_t source_validation = 0x01;
inline constexpr uint16_t request_redirect = 0x04;
inline constexpr uint16_t completion_redirect = 0x08;
inline constexpr uint16_t upstream_forwarding = 0x10;
inline constexpr uint16_t egress_control = 0x20;

// What the kernel turns on when there is an IOMMU.
inline constexpr uint16_t isolation =
    source_validation | request_redirect | completion_redirect | upstream_forwarding;

// Any of these sends peer traffic up to the root complex.
inline constexpr uint16_t redirect = request_redirect | completion_redirect | egress_control;

inline constexpr uint16_t all = 0x7f;
}  // namespace acs_bit

struct Acs {
  bool is_present = false;
  uint16_t supported = 0;
  uint16_t control = 0;

  bool operator==(const Acs&) const = default;
};

struct Ats {
  bool is_present = false;
  bool is_enabled = false;

  bool operator==(const Ats&) const = default;
};

// Latched bits, which say that an error happened but not how often. Only named bits are kept.
struct AerStatus {
  bool is_present = false;
  uint32_t correctable = 0;
  uint32_t uncorrectable = 0;  // without the masked ones

  bool operator==(const AerStatus&) const = default;
};

// A register bit, by the name that lspci prints.
struct NamedBit {
  std::string_view name;
  uint32_t mask = 0;
};

std::span<const NamedBit> acs_bit_names();

// Both leave out the bits that healthy machines set while they probe the bus.
std::span<const NamedBit> correctable_error_names();
std::span<const NamedBit> uncorrectable_error_names();

uint32_t mask_of(std::span<const NamedBit> bits);
std::vector<std::string> names_of_set_bits(uint32_t value, std::span<const NamedBit> bits);

}  // namespace topotriage
