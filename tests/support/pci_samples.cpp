#include "tests/support/pci_samples.h"

#include "analyzer/pipeline/analyze.h"

namespace topotriage {

ConfigSample::ConfigSample(uint16_t vendor, uint16_t device, uint32_t class_code) : bytes(4096, '\0') {
  put16(0x00, vendor).put16(0x02, device).put16(0x06, 0x10).put32(0x08, class_code << 8U);
  put8(0x0e, class_code >> 8U == pci_class::pci_bridge ? 1 : 0).put8(0x34, 0x40).put8(0x40, 0x10);
}

ConfigSample& ConfigSample::put8(size_t offset, unsigned value) {
  bytes.at(offset) = static_cast<char>(value);
  return *this;
}

ConfigSample& ConfigSample::put16(size_t offset, unsigned value) {
  return put8(offset, value).put8(offset + 1, value >> 8U);
}

ConfigSample& ConfigSample::put32(size_t offset, uint32_t value) {
  return put16(offset, value).put16(offset + 2, value >> 16U);
}

ConfigSample& ConfigSample::extended(size_t offset, unsigned id, unsigned next) {
  return put32(offset, id | (1U << 16U) | (next << 20U));
}

Diagnosis diagnose_machine(std::string_view description, generator::Form form,
                           std::optional<bool> virtualization) {
  return analyze(facts_of_files(generator::generate(description, form)), {.virtualization = virtualization});
}

std::string machine_as_text(std::string_view description, generator::Form form) {
  return generator::generate(description, form).begin()->second;
}

const PciDevice& device_at(const Machine& machine, std::string_view address) {
  const PciDevice* device = machine.pci.find(pci_address(address));
  REQUIRE_MESSAGE(device != nullptr, "no device at ", std::string(address));
  return *device;
}

std::string replace_first(std::string text, std::string_view from, std::string_view to) {
  const size_t position = text.find(from);
  REQUIRE_MESSAGE(position != std::string::npos, "the text lacks ", std::string(from));
  return text.replace(position, from.size(), to);
}

}  // namespace topotriage
