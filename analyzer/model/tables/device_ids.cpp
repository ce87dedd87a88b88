// Vendor and class say what a device is; this table names it. A new product is one row; GPUs
// are in gpu_models.cpp.
#include "analyzer/model/tables/device_ids.h"

#include <algorithm>
#include <array>

#include "analyzer/model/tables/gpu_models.h"

namespace topotriage {
namespace part_table {

using enum PartRole;
using pci_vendor::amazon;
using pci_vendor::mellanox;
using pci_vendor::nvidia;

constexpr auto parts = std::to_array<KnownPart>({
    // NVSwitches, and the root ports of NVIDIA's CPUs
    {nvidia, 0x1ac2, nvswitch, "NVSwitch 1"},
    {nvidia, 0x1af1, nvswitch, "NVSwitch 2"},
    {nvidia, 0x22a3, nvswitch, "NVSwitch 3"},
    {nvidia, 0x22b1, grace_root_port, "Grace root port"},
    {nvidia, 0x22b2, grace_root_port, "Grace root port"},
    {nvidia, 0x22b8, grace_root_port, "Grace root port"},
    {nvidia, 0x22b9, other, "Grace root port"},
    {nvidia, 0x2f95, vera_root_port, "Vera root port"},
    {nvidia, 0x2f96, vera_root_port, "Vera root port"},
    {nvidia, 0x2f97, other, "Vera root port"},
    {nvidia, 0x2f98, other, "Vera root port"},

    // NICs
    {mellanox, 0x1003, nic, "ConnectX-3"},
    {mellanox, 0x1007, nic, "ConnectX-3 Pro"},
    {mellanox, 0x1013, nic, "ConnectX-4"},
    {mellanox, 0x1015, nic, "ConnectX-4 Lx"},
    {mellanox, 0x1017, nic, "ConnectX-5"},
    {mellanox, 0x1019, nic, "ConnectX-5 Ex"},
    {mellanox, 0x101b, nic, "ConnectX-6"},
    {mellanox, 0x101d, nic, "ConnectX-6 Dx"},
    {mellanox, 0x101f, nic, "ConnectX-6 Lx"},
    {mellanox, 0xa2d2, nic, "BlueField"},
    {mellanox, 0xa2d6, nic, "BlueField-2"},
    {mellanox, 0xa2d9, nic, "BlueField-3 Lx"},
    {mellanox, 0xa2dc, nic, "BlueField-3"},
    {mellanox, 0xa2df, nic, "BlueField-4"},
    {mellanox, 0x1021, connectx_nic, "ConnectX-7"},
    {mellanox, 0x1023, connectx_nic, "ConnectX-8"},
    {mellanox, 0x1025, connectx_nic, "ConnectX-9"},
    {mellanox, 0x1027, connectx_nic, "ConnectX-10"},
    {mellanox, 0x1004, nic_vf, "ConnectX-3 VF"},
    {mellanox, 0x1014, nic_vf, "ConnectX-4 VF"},
    {mellanox, 0x1016, nic_vf, "ConnectX-4 Lx VF"},
    {mellanox, 0x1018, nic_vf, "ConnectX-5 VF"},
    {mellanox, 0x101a, nic_vf, "ConnectX-5 Ex VF"},
    {mellanox, 0x101c, nic_vf, "ConnectX-6 VF"},
    {mellanox, 0x101e, nic_vf, "ConnectX VF"},
    {mellanox, 0xa2d3, nic_vf, "BlueField VF"},
    {mellanox, 0x2100, nic_dma, "ConnectX-8 DMA"},
    {amazon, 0xefa0, nic, "EFA"},
    {amazon, 0xefa1, nic, "EFA"},
    {amazon, 0xefa2, nic, "EFA"},
    {amazon, 0xefa3, nic, "EFA"},
    {amazon, 0xefa4, nic, "EFA"},

    // PCIe switches
    {mellanox, 0x1979, connectx_switch, "ConnectX-7 switch"},
    {mellanox, 0x197c, connectx_switch, "ConnectX switch"},
    {mellanox, 0x197d, connectx_switch, "ConnectX-8 switch"},
    {mellanox, 0x1024, connectx_switch, "ConnectX-8 switch"},
    {mellanox, 0x197e, connectx_switch, "ConnectX-9 switch"},
    {mellanox, 0x197f, connectx_switch, "ConnectX-10 switch"},
    {0x1000, 0xc010, other, "PEX880xx"},
    {0x1000, 0xc012, other, "PEX880xx"},
    {0x1000, 0xc030, other, "PEX890xx"},
    {0x1000, 0xc034, other, "PEX890xx"},
    {0x11f8, 0x4128, other, "Switchtec"},
    {0x1dfa, 0x05c0, other, "Scorpio"},

    // Chipsets and ports that hypervisors emulate
    {0x8086, 0x1237, emulated, "440FX"},
    {0x8086, 0x29c0, emulated, "Q35"},
    {0x8086, 0x7190, emulated, "440BX"},
    {0x8086, 0x7192, emulated, "440BX"},
    {0x8086, 0x3420, emulated, "QEMU root port"},
    {0x104c, 0x8232, emulated, "QEMU switch"},
    {0x104c, 0x8233, emulated, "QEMU switch"},
    {0x15ad, 0x0790, emulated, "VMware port"},
    {0x15ad, 0x07a0, emulated, "VMware port"},
    {amazon, 0x0200, emulated, "AWS port"},
    {0x1ae0, 0xa010, emulated, "Google root port"},
});

}  // namespace part_table

KnownPart known_part(const PciFunction& function) {
  if (!function.vendor_id || !function.device_id) {
    return {};
  }
  if (const GpuModel* gpu =
          function.vendor_id == pci_vendor::nvidia ? gpu_model_of_id(*function.device_id) : nullptr) {
    const PartRole card = gpu->has_eight_lanes ? PartRole::gpu_card_x8 : PartRole::gpu_card;
    return {pci_vendor::nvidia, *function.device_id, gpu->is_module() ? PartRole::gpu_module : card,
            gpu->name};
  }
  const auto* const found = std::ranges::find_if(
      part_table::parts, [vendor = *function.vendor_id, device = *function.device_id](const KnownPart& part) {
        return part.device_id == device && part.vendor_id == vendor;
      });
  return found == part_table::parts.end() ? KnownPart() : *found;
}

}  // namespace topotriage
