// Random machines of the shapes that rdma_topo knows, for differential tests.
#include <algorithm>
#include <random>

#include "tools/generator/generate.h"
#include "tools/generator/server.h"

namespace topotriage::generator {
namespace {

// The standard fixes the engine's output but not that of its distributions, so none is used.
class Dice {
 public:
  explicit Dice(uint64_t seed) : engine_(seed) {}
  int below(size_t limit) { return static_cast<int>(engine_() % limit); }
  std::string pick(const std::vector<std::string>& choices) { return choices[below(choices.size())]; }

 private:
  std::mt19937_64 engine_;
};

// A ConnectX port that leads to a further switch with one device.
std::string branch(std::string_view chip, std::string_view port_acs, std::string_view leaf_acs,
                   std::string_view leaf) {
  return fmt::format("      {0} acs={1}\n        {0}\n          {0} acs={2}\n            {3}\n", chip,
                     port_acs, leaf_acs, leaf);
}

std::string maybe_nvme(Dice& dice, std::string_view chip, std::string_view acs) {
  return dice.below(3) == 0 ? branch(chip, acs, acs, "nvme") : "";
}

std::string nic_attributes(Dice& dice, int index) {
  const int pfs = 1 << dice.below(3);
  const int vfs = dice.below(4) == 0 ? 2 : 0;
  return fmt::format("pfs={} vfs={} chip=c{} board=b{}", pfs, vfs, index, index / 2);
}

std::string dma_machine(Dice& dice) {
  const int count = 1 + dice.below(4);
  const int crossing = dice.below(count);
  std::string text = "# shape: dma\narch aarch64\nfabric rack\n";
  for (int index = 0; index < count; ++index) {
    text += fmt::format(
        "root {:04x}:00 numa={}\n  grace-root\n    cx8-switch\n      cx8-switch\n        cx8 {}\n", index,
        index / 2, nic_attributes(dice, index));
    text += maybe_nvme(dice, "cx8-switch", "kernel");
    text += fmt::format(
        "root {:04x}:00 numa={}\n  grace-gpu-root acs=0x1c\n    cx8-switch\n      cx8-switch acs=0x19\n"
        "        cx8-dma chip=c{} board=b{}\n",
        8 + (index + crossing) % count, index / 2, index, index / 2);
    text += branch("cx8-switch", "0x15", "kernel", "gb300");
  }
  return text;
}

std::string inline_machine(Dice& dice, bool virtualised) {
  const int count = 1 + dice.below(8);
  const bool cx8 = dice.below(2) == 0;
  const std::string_view chip = cx8 ? "cx8-switch" : "cx7-switch";
  const std::string_view acs = virtualised ? "kernel" : "0";
  std::string text = fmt::format("# shape: {}\niommu {}\n", virtualised ? "inline-virt" : "inline",
                                 virtualised || dice.below(2) == 0 ? "on" : "off");
  for (int index = 0; index < count; ++index) {
    text += fmt::format(
        "root 0000:{0:02x} numa={1}\n  amd-root acs={2}\n    {3}\n      {3} acs={4}\n        {5} {6} "
        "ats={7}\n",
        0x10 * (index + 1), index * 2 / count, acs, chip, virtualised ? "0x5d" : "0", cx8 ? "cx8" : "cx7",
        nic_attributes(dice, index), virtualised ? "on" : "none");
    text += branch(chip, acs, acs, cx8 ? "b300" : "h200");
    text += maybe_nvme(dice, chip, acs);
  }
  return text;
}

std::string numa_machine(Dice& dice) {
  const bool vera = dice.below(2) == 0;
  const std::string_view family = vera ? "vera" : "grace";
  const std::string_view chip = vera ? "cx8-switch" : "cx7-switch";
  const int nodes = 1 + dice.below(2);
  std::string text = "# shape: numa\narch aarch64\nfabric rack\n";
  for (int node = 0; node < nodes; ++node) {
    for (int gpu = dice.below(2); gpu < 2; ++gpu) {
      text += fmt::format("root {:04x}:00 numa={}\n  {}-gpu-root\n    {}\n", 0x10 * node + 8 + gpu, node,
                          family, vera ? "rubin" : "gb200");
    }
    for (int nic = dice.below(4); nic < 4; ++nic) {
      const std::string card =
          fmt::format("{} {}", vera ? "cx9" : "cx7", nic_attributes(dice, 4 * node + nic));
      text += fmt::format("root {:04x}:00 numa={}\n  {}-root\n", 0x10 * node + nic, node, family);
      if (dice.below(2) == 0) {
        text += fmt::format("    {}\n", card);
      } else {
        text +=
            fmt::format("    {0}\n      {0}\n        {1}\n{2}", chip, card, maybe_nvme(dice, chip, "kernel"));
      }
    }
  }
  return text;
}

// Picks a device, then a fault that fits it.
std::string random_fault(Dice& dice, const Server& server) {
  std::vector<const Device*> devices = server.sorted();
  std::erase_if(devices, [](const Device* device) {
    return !device->faces_down() && !device->is(Kind::gpu) && !device->has_vpd;
  });
  const Device& device = *devices[dice.below(devices.size())];
  std::vector<std::string> faults = {"removed", "dead", "width=4"};
  if (device.faces_down()) {
    faults = {"acs=0", "acs=kernel", fmt::format("acs={:#x}", *device.acs ^ 1 << dice.below(5))};
  } else if (server.iommu) {
    faults.push_back(
        fmt::format("iommu-group={}", dice.below(2) == 0 ? 900 : *server.sorted(Kind::gpu)[0]->iommu_group));
  }
  if (device.has_vpd) {
    faults.insert(faults.end(), {"vpd.V3=none", "vpd.V3=0123456789abcdef0123456789abcdef", "vpd.SN=none",
                                 "vpd.SN=MT2500000000"});
  }
  if (device.is(Kind::nic)) {
    faults.emplace_back(device.ats == Ats::none ? "ats=on" : "ats=none");
  }
  return fmt::format("set {} {}\n", device.address, dice.pick(faults));
}

}  // namespace

std::string random_description(uint64_t seed, std::optional<int> faults) {
  Dice dice(seed);
  std::string text;
  switch (const int shape = dice.below(4); shape) {
    case 0:
      text = dma_machine(dice);
      break;
    case 1:
      text = numa_machine(dice);
      break;
    default:
      text = inline_machine(dice, shape == 3);
  }
  text += fmt::format("seed {}\n", seed);
  const Server healthy = build_server(text, "");
  const int count = faults.value_or(std::max(dice.below(6) - 2, 0));
  text += fmt::format("# faults: {}\n", count);
  for (int fault = 0; fault < count; ++fault) {
    text += random_fault(dice, healthy);
  }
  return text;
}

}  // namespace topotriage::generator
