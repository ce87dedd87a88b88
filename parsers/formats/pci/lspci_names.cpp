#include "parsers/formats/pci/lspci_names.h"

#include <algorithm>
#include <array>

#include "parsers/facts/text.h"

namespace topotriage {
namespace {

struct NamedId {
  std::string_view name;
  uint16_t id = 0;
};

constexpr auto class_names = std::to_array<NamedId>({
    {"Non-VGA unclassified device", 0x0000},
    {"SCSI storage controller", 0x0100},
    {"IDE interface", 0x0101},
    {"RAID bus controller", 0x0104},
    {"SATA controller", 0x0106},
    {"Serial Attached SCSI controller", 0x0107},
    {"Non-Volatile memory controller", 0x0108},
    {"Mass storage controller", 0x0180},
    {"Ethernet controller", 0x0200},
    {"Infiniband controller", 0x0207},
    {"Fabric controller", 0x0208},
    {"Network controller", 0x0280},
    {"VGA compatible controller", 0x0300},
    {"3D controller", 0x0302},
    {"Display controller", 0x0380},
    {"Multimedia audio controller", 0x0401},
    {"Audio device", 0x0403},
    {"Multimedia controller", 0x0480},
    {"RAM memory", 0x0500},
    {"CXL", 0x0502},
    {"Memory controller", 0x0580},
    {"Host bridge", 0x0600},
    {"ISA bridge", 0x0601},
    {"PCI bridge", 0x0604},
    {"Bridge", 0x0680},
    {"Serial controller", 0x0700},
    {"Communication controller", 0x0780},
    {"PIC", 0x0800},
    {"DMA controller", 0x0801},
    {"SD Host controller", 0x0805},
    {"IOMMU", 0x0806},
    {"System peripheral", 0x0880},
    {"Co-processor", 0x0b40},
    {"USB controller", 0x0c03},
    {"Fibre Channel", 0x0c04},
    {"SMBus", 0x0c05},
    {"InfiniBand", 0x0c06},
    {"Serial bus controller", 0x0c80},
    {"Encryption controller", 0x1080},
    {"Performance counters", 0x1101},
    {"Signal processing controller", 0x1180},
    {"Processing accelerators", 0x1200},
    {"Non-Essential Instrumentation", 0x1300},
});

constexpr auto vendor_names = std::to_array<NamedId>({
    {"Intel Corporation", 0x8086},
    {"NVIDIA Corporation", 0x10de},
    {"nVidia Corporation", 0x10de},
    {"Mellanox Technologies", 0x15b3},
    {"Advanced Micro Devices, Inc. [AMD]", 0x1022},
    {"Advanced Micro Devices, Inc. [AMD/ATI]", 0x1002},
    {"Broadcom / LSI", 0x1000},
    {"LSI Logic / Symbios Logic", 0x1000},
    {"Broadcom Inc. and subsidiaries", 0x14e4},
    {"PLX Technology, Inc.", 0x10b5},
    {"PMC-Sierra Inc.", 0x11f8},
    {"Microchip Technology", 0x11f8},
    {"Astera Labs, Inc.", 0x1dfa},
    {"ASPEED Technology, Inc.", 0x1a03},
    {"Ampere Computing, LLC", 0x1def},
    {"IBM", 0x1014},
    {"Micron Technology Inc", 0x1344},
    {"Samsung Electronics Co Ltd", 0x144d},
    {"Texas Instruments", 0x104c},
    {"Amazon.com, Inc.", 0x1d0f},
    {"Google, Inc.", 0x1ae0},
    {"Microsoft Corporation", 0x1414},
    {"VMware", 0x15ad},
    {"Red Hat, Inc.", 0x1af4},
});

struct NamedPart {
  uint16_t vendor_id = 0;
  std::string_view words;  // a part of the name
  uint16_t device_id = 0;
};

// Where pci.ids gives several ids one name, any of them serves. The first match wins.
constexpr auto part_names = std::to_array<NamedPart>({
    {0x10de, "[V100 SXM3", 0x1db8},
    {0x10de, "[Tesla V100 SXM3", 0x1db8},
    {0x10de, "[A100 SXM4 40GB]", 0x20b0},
    {0x10de, "[A100 SXM4 80GB]", 0x20b2},
    {0x10de, "[A800-SXM4-80GB]", 0x20f3},
    {0x10de, "[H100 SXM5 80GB]", 0x2330},
    {0x10de, "[H100 SXM5 94GB]", 0x2339},
    {0x10de, "[H800]", 0x2324},
    {0x10de, "[H200 SXM", 0x2335},
    {0x10de, "[H20]", 0x2329},
    {0x10de, "[GH200 120GB", 0x2342},
    {0x10de, "[GH200 144G", 0x2348},
    {0x10de, "[B200]", 0x2901},
    {0x10de, "GB200]", 0x2941},
    {0x10de, "[B300", 0x3182},
    {0x10de, "GB300]", 0x31c2},
    {0x10de, "[Tesla T4]", 0x1eb8},
    {0x10de, "[A2 / A16]", 0x25b6},
    {0x10de, "[A100 NVSwitch]", 0x1af1},
    {0x10de, "[H100 NVSwitch]", 0x22a3},
    {0x15b3, "mlx5Gen Virtual Function", 0x101e},
    {0x15b3, "mlx5Gen PCIe Bridge", 0x197c},
    {0x15b3, "[ConnectX-7 PCIe Bridge]", 0x1979},
    {0x15b3, "[ConnectX-8 PCIe Bridge]", 0x197d},
    {0x15b3, "[ConnectX-9 PCIe Bridge]", 0x197e},
    {0x15b3, "Data Direct", 0x2100},
    {0x15b3, "[ConnectX-5]", 0x1017},
    {0x15b3, "[ConnectX-5 Ex]", 0x1019},
    {0x15b3, "[ConnectX-6]", 0x101b},
    {0x15b3, "[ConnectX-6 Virtual Function]", 0x101c},
    {0x15b3, "[ConnectX-6 Dx]", 0x101d},
    {0x15b3, "[ConnectX-6 Lx]", 0x101f},
    {0x15b3, "[ConnectX-7]", 0x1021},
    {0x15b3, "[ConnectX-8]", 0x1023},
    {0x15b3, "[ConnectX-9]", 0x1025},
    {0x15b3, "BlueField-2 integrated", 0xa2d6},
    {0x15b3, "BlueField-3 integrated", 0xa2dc},
    {0x15b3, "BlueField-4 integrated", 0xa2df},
    {0x1000, "PEX880xx", 0xc010},
    {0x1000, "PEX890xx", 0xc030},
    {0x1d0f, "Elastic Fabric Adapter", 0xefa0},
    {0x8086, "440FX", 0x1237},
    {0x8086, "440BX/ZX/DX - 82443BX/ZX/DX Host bridge", 0x7190},
    {0x8086, "82G33/G31/P35/P31 Express DRAM", 0x29c0},
    {0x15ad, "PCI Express Root Port", 0x07a0},
});

std::optional<uint16_t> parse_four_digits(std::string_view text) {
  consume(text, "0x");
  return text.size() == 4 ? parse_integer<uint16_t>(text, 16) : std::nullopt;
}

bool read_id_pair(std::string_view text, NamedDevice& device) {
  const std::optional<uint16_t> vendor_id = parse_four_digits(before(text, ":"));
  const std::optional<uint16_t> device_id = parse_four_digits(after(text, ":"));
  if (vendor_id && device_id) {
    device.vendor_id = vendor_id;
    device.device_id = device_id;
  }
  return vendor_id && device_id;
}

// What is between the brackets that end `text`, if it has this size.
std::string_view last_brackets(std::string_view text, size_t inner_size) {
  const bool has_them =
      text.size() >= inner_size + 2 && text.ends_with(']') && text[text.size() - inner_size - 2] == '[';
  return has_them ? text.substr(text.size() - inner_size - 1, inner_size) : std::string_view();
}

}  // namespace

std::optional<uint16_t> parse_class_name(std::string_view text) {
  if (const std::optional<uint16_t> id = parse_four_digits(last_brackets(text, 4))) {
    return id;
  }
  const auto* const named = std::ranges::find(class_names, text, &NamedId::name);
  if (named != class_names.end()) {
    return named->id;
  }
  consume(text, "Class ");
  consume(text, "0x");
  // Six digits include the interface.
  return parse_four_digits(text.size() == 6 && parse_hex(text) ? text.substr(0, 4) : text);
}

NamedDevice parse_device_name(std::string_view text) {
  constexpr size_t pair_size = std::string_view("10de:2330").size();
  NamedDevice device;
  if (read_id_pair(text, device)) {
    return device;
  }
  if (read_id_pair(last_brackets(text, pair_size), device)) {
    text = trim_right(text.substr(0, text.size() - pair_size - 2));
  }
  if (consume(text, "Vendor ")) {
    device.vendor_id = parse_four_digits(before(text, " "));
    text = after(text, " ");
  }
  const auto* const vendor =
      std::ranges::find_if(vendor_names, [&](const NamedId& row) { return text.starts_with(row.name); });
  if (vendor != vendor_names.end()) {
    device.vendor_id = device.vendor_id.value_or(vendor->id);
    text = trim_left(text.substr(vendor->name.size()));
  }
  // "Device", "Device 2330" or "Device 10de:2330" stands for a name that pci.ids lacks.
  const std::string_view number = text.starts_with("Device ") ? after(text, " ") : std::string_view();
  if (const std::optional<uint16_t> id = parse_four_digits(number)) {
    device.device_id = id;
  } else if (!read_id_pair(number, device) && text != "Device") {
    device.name = text;
  }
  for (const NamedPart& part : part_names) {
    if (!device.device_id && device.vendor_id == part.vendor_id && contains(device.name, part.words)) {
      device.device_id = part.device_id;
    }
  }
  return device;
}

void read_device_description(std::string_view text, PciFunction& function) {
  constexpr size_t longest_name = 200;
  constexpr uint16_t hidden_id = 0xffff;
  function.revision = parse_hex<uint8_t>(before(after(text, " (rev "), ")"));
  if (const auto interface = parse_hex<uint8_t>(after(text, " (prog-if ").substr(0, 2));
      interface && function.class_code) {
    *function.class_code |= *interface;
  }
  const NamedDevice device = parse_device_name(before(before(text, " (rev "), " (prog-if "));
  // A VF or a dead device, as `lspci -F` shows them.
  if (device.vendor_id == hidden_id || text.starts_with("Illegal Vendor ID")) {
    return;
  }
  function.vendor_id = device.vendor_id;
  function.device_id = device.device_id;
  if (!device.name.empty()) {
    function.listed_name = device.name.substr(0, longest_name);
  }
}

}  // namespace topotriage
