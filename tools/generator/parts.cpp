#include "tools/generator/parts.h"

#include <algorithm>
#include <map>

namespace topotriage::generator {
namespace {

constexpr Part bridge_part(std::string_view name, uint16_t vendor, uint16_t device, int generation,
                           std::string_view lspci_name = "Device") {
  return {name, Kind::bridge, vendor, device, 0x060400, generation, 16, lspci_name};
}

constexpr Part gpu_part(std::string_view name, uint16_t device, int generation, GpuFamily family, int nvlinks,
                        std::string_view product, std::string_view lspci_name = "Device") {
  return {name,       Kind::gpu, 0x10de, device, 0x030200, generation, 16,
          lspci_name, product,   0,      "",     family,   nvlinks};
}

constexpr Part nic_part(std::string_view name, uint16_t device, int generation, int rate,
                        std::string_view firmware, std::string_view product, std::string_view lspci_name) {
  return {name, Kind::nic, 0x15b3, device, 0x020700, generation, 16, lspci_name, product, rate, firmware};
}

constexpr Part all_parts[] = {
    bridge_part("intel-root", 0x8086, 0x352a, 5),
    bridge_part("amd-root", 0x1022, 0x153e, 5),
    bridge_part("grace-root", 0x10de, 0x22b2, 5),
    bridge_part("grace-gpu-root", 0x10de, 0x22b1, 5),
    bridge_part("vera-root", 0x10de, 0x2f95, 6),
    bridge_part("vera-dpu-root", 0x10de, 0x2f96, 6),
    bridge_part("vera-gpu-root", 0x10de, 0x2f98, 6),
    bridge_part("pex880", 0x1000, 0xc010, 4, "PEX880xx PCIe Gen 4 Switch"),
    bridge_part("pex890", 0x1000, 0xc030, 5, "PEX890xx PCIe Gen 5 Switch"),
    bridge_part("switchtec", 0x11f8, 0x4128, 4),
    bridge_part("cx7-switch", 0x15b3, 0x1979, 5, "MT2910 Family [ConnectX-7 PCIe Bridge]"),
    bridge_part("cx8-switch", 0x15b3, 0x197c, 6, "ConnectX/BlueField Family mlx5Gen PCIe Bridge"),

    gpu_part("a100", 0x20b2, 4, GpuFamily::ampere, 12, "NVIDIA A100-SXM4-80GB", "GA100 [A100 SXM4 80GB]"),
    gpu_part("h100", 0x2330, 5, GpuFamily::hopper, 18, "NVIDIA H100 80GB HBM3", "GH100 [H100 SXM5 80GB]"),
    gpu_part("h200", 0x2335, 5, GpuFamily::hopper, 18, "NVIDIA H200", "GH100 [H200 SXM 141GB]"),
    gpu_part("b200", 0x2901, 5, GpuFamily::blackwell, 18, "NVIDIA B200"),
    gpu_part("b300", 0x3182, 6, GpuFamily::blackwell, 18, "NVIDIA B300 SXM6 AC"),
    gpu_part("gb200", 0x2941, 6, GpuFamily::blackwell, 18, "NVIDIA GB200"),
    gpu_part("gb300", 0x31c2, 6, GpuFamily::blackwell, 18, "NVIDIA GB300"),
    gpu_part("rtx-pro-6000", 0x2bb5, 5, GpuFamily::blackwell, 0,
             "NVIDIA RTX PRO 6000 Blackwell Server Edition"),
    // Only the id is a real Rubin's; the rest stands in from Blackwell.
    gpu_part("rubin", 0x3041, 6, GpuFamily::blackwell, 18, "NVIDIA Graphics Device"),

    nic_part("cx6", 0x101b, 4, 200, "20.43.1014", "ConnectX-6", "MT28908 Family [ConnectX-6]"),
    nic_part("cx6-dx", 0x101d, 4, 100, "22.43.1014", "ConnectX-6 Dx", "MT2892 Family [ConnectX-6 Dx]"),
    nic_part("cx7", 0x1021, 5, 400, "28.43.1014", "ConnectX-7", "MT2910 Family [ConnectX-7]"),
    nic_part("cx8", 0x1023, 6, 800, "40.45.1020", "ConnectX-8", "CX8 Family [ConnectX-8]"),
    nic_part("cx9", 0x1025, 6, 800, "82.48.1000", "ConnectX-9", "CX9 Family [ConnectX-9]"),
    nic_part("bluefield3", 0xa2dc, 5, 200, "32.43.1014", "BlueField-3",
             "MT43244 BlueField-3 integrated ConnectX-7 network controller"),
    nic_part("bluefield4", 0xa2df, 6, 400, "82.48.1000", "BlueField-4", "Device"),

    {"cx-vf", Kind::nic_vf, 0x15b3, 0x101e, 0x020700, 4, 16, "ConnectX Family mlx5Gen Virtual Function", "",
     200, "28.43.1014"},
    {"cx8-dma", Kind::nic_dma, 0x15b3, 0x2100, 0x080100, 6, 16, "Device", "ConnectX-8"},
    {"nvswitch2", Kind::nvswitch, 0x10de, 0x1af1, 0x068000, 3, 2, "GA100 [A100 NVSwitch]"},
    {"nvswitch3", Kind::nvswitch, 0x10de, 0x22a3, 0x068000, 4, 2, "GH100 [H100 NVSwitch]"},
    {"nvme", Kind::nvme, 0x144d, 0xa80a, 0x010802, 4, 4, "NVMe SSD Controller PM9A1/PM9A3/980PRO"},
    {"bmc-vga", Kind::other, 0x1a03, 0x2000, 0x030000, 2, 1, "ASPEED Graphics Family"},
    {"bluefield3-manager", Kind::other, 0x15b3, 0xc2d5, 0x080100, 5, 16,
     "MT43244 BlueField-3 SoC Management Interface", "BlueField-3"},
    {"pex-manager", Kind::other, 0x1000, 0x00b2, 0x010700, 5, 16, "PCIe Switch management endpoint"},
    {"switchtec-manager", Kind::other, 0x11f8, 0x4128, 0x058000, 4, 16, "Device"},
};

}  // namespace

const Part* find_part(std::string_view name) {
  const Part* found = std::ranges::find(all_parts, name, &Part::name);
  return found == std::end(all_parts) ? nullptr : found;
}

std::string_view vendor_name(const Part& part) {
  static const std::map<uint16_t, std::string_view> names = {
      {0x1000, "Broadcom / LSI"},
      {0x1022, "Advanced Micro Devices, Inc. [AMD]"},
      {0x10de, "NVIDIA Corporation"},
      {0x11f8, "PMC-Sierra Inc."},
      {0x144d, "Samsung Electronics Co Ltd"},
      {0x15b3, "Mellanox Technologies"},
      {0x1a03, "ASPEED Technology, Inc."},
      {0x8086, "Intel Corporation"},
  };
  return names.at(part.vendor);
}

std::string_view class_name(uint32_t class_code) {
  static const std::map<uint32_t, std::string_view> names = {
      {0x0107, "Serial Attached SCSI controller"},
      {0x0108, "Non-Volatile memory controller"},
      {0x0200, "Ethernet controller"},
      {0x0207, "Infiniband controller"},
      {0x0300, "VGA compatible controller"},
      {0x0302, "3D controller"},
      {0x0580, "Memory controller"},
      {0x0604, "PCI bridge"},
      {0x0680, "Bridge"},
      {0x0801, "DMA controller"},
  };
  return names.at(class_code >> 8);
}

}  // namespace topotriage::generator
