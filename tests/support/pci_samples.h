#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "tests/support/diagnose.h"
#include "tools/generator/generate.h"

namespace topotriage {

// Builds a function's config space, one register at a time.
class ConfigSample {
 public:
  // 4096 bytes with these ids, and a PCI Express capability at 0x40.
  ConfigSample(uint16_t vendor, uint16_t device, uint32_t class_code);

  ConfigSample& put8(size_t offset, unsigned value);
  ConfigSample& put16(size_t offset, unsigned value);
  ConfigSample& put32(size_t offset, uint32_t value);
  ConfigSample& extended(size_t offset, unsigned id, unsigned next);

  std::string bytes;
};

// `description` is in the generator's language, such as "include gb300\nset gpu2 dead".
Diagnosis diagnose_machine(std::string_view description, generator::Form form = generator::Form::dump,
                           std::optional<bool> virtualization = std::nullopt);

// The one file of a machine in the form of a dump or of lspci text.
std::string machine_as_text(std::string_view description, generator::Form form);

// The test stops if there is no such device.
const PciDevice& device_at(const Machine& machine, std::string_view address);

// The test stops if `from` is not in the text.
std::string replace_first(std::string text, std::string_view from, std::string_view to);

}  // namespace topotriage
