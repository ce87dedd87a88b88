#pragma once

#include <cstdint>
#include <string_view>

// The chips that a description can name.
namespace topotriage::generator {

enum class Kind { bridge, gpu, nvswitch, nic, nic_vf, nic_dma, nvme, other };
enum class GpuFamily { none, ampere, hopper, blackwell };

struct Part {
  std::string_view name;
  Kind kind;
  uint16_t vendor;
  uint16_t device;
  uint32_t class_code;
  int generation;  // of PCIe
  int width;
  std::string_view lspci_name;
  std::string_view product;  // as nvidia-smi or the VPD names it

  int rate = 0;  // of a NIC's port, in Gb/s
  std::string_view firmware;

  GpuFamily family = GpuFamily::none;
  int nvlinks = 0;
};

// Null when there is no such part.
const Part* find_part(std::string_view name);

std::string_view vendor_name(const Part& part);
std::string_view class_name(uint32_t class_code);

}  // namespace topotriage::generator
