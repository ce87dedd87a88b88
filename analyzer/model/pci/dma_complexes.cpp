// One ConnectX-8 shows in two places. VPD field V3 ties them together.
//
//   root port - switch +- port - DMA function                 root port - switch - port - PFs
//                      \- port - switch - port - GPU
#include "analyzer/model/pci/dma_complexes.h"

#include <map>

namespace topotriage {
namespace {

class DmaMatcher {
 public:
  DmaMatcher(const PciTree& pci, Topology& topology) : pci_(pci), topology_(topology) {
    for (const PciDevice* gpu : pci.of_kind(DeviceKind::gpu)) {
      for (const PciDevice* bridge : pci.ancestors(gpu->address)) {
        gpus_below_[bridge->address].push_back(gpu->address);
      }
    }
    for (const auto& [address, device] : pci.devices) {
      const std::optional<std::string> v3 = device.vpd_field("V3");
      if (v3 && device.is_rdma_nic()) {
        pfs_of_v3_[*v3].push_back(address);
      }
    }
  }

  void add_complex(const PciDevice& dma) {
    Complex complex;
    complex.topology_class = TopologyClass::dma;
    complex.dma = dma.address;
    complex.numa_node = dma.numa_node;
    find_gpu(dma, complex);
    find_pfs(dma, complex);
    topology_.complexes.push_back(std::move(complex));
  }

 private:
  void find_gpu(const PciDevice& dma, Complex& complex) {
    constexpr size_t bridges_above_dma = 3;
    constexpr size_t bridges_above_gpu = 5;
    const std::vector<const PciDevice*> above = pci_.ancestors(dma.address);
    for (const PciDevice* bridge : above) {
      if (const auto gpus = gpus_below_.find(bridge->address); gpus != gpus_below_.end()) {
        complex.gpus = gpus->second;
        complex.shared_switch = bridge->address;
        break;
      }
    }
    const bool is_below_switch = above.size() == bridges_above_dma;
    if (is_below_switch && complex.gpus.empty()) {
      complex.shared_switch = above[1]->address;
      add_misfit(dma, "has no GPU below its switch", dma.evidence);
      return;
    }
    complex.is_known_shape = is_below_switch && complex.shared_switch == above[1]->address &&
                             complex.gpus.size() == 1 &&
                             pci_.ancestors(complex.gpus.front()).size() == bridges_above_gpu;
    if (!complex.is_known_shape) {
      add_error(ErrorType::topology_not_supported, dma,
                "is not on a switch below a root port with one GPU behind a second switch, which is the only "
                "known shape",
                dma.evidence);
    }
  }

  void find_pfs(const PciDevice& dma, Complex& complex) {
    const std::optional<std::string> v3 = dma.vpd_field("V3");
    if (!dma.vpd && pfs_of_v3_.empty()) {
      add_error(ErrorType::topology_not_supported, dma,
                "cannot be tied to its NIC, because the input has no VPD; reading VPD needs root",
                dma.evidence);
    } else if (!v3) {
      add_misfit(dma, "has no VPD field V3 to tie it to its NIC", dma.vpd ? dma.vpd->evidence : dma.evidence);
    } else if (const auto pfs = pfs_of_v3_.find(*v3); pfs != pfs_of_v3_.end()) {
      complex.pfs = pfs->second;
    } else {
      add_misfit(dma, fmt::format("has VPD field V3 {}, and no NIC function has the same", *v3),
                 dma.vpd->evidence);
    }
  }

  // What a cut or filtered listing lacks may well be in the machine.
  void add_misfit(const PciDevice& dma, const std::string& what, const Evidence& evidence) {
    if (pci_.is_complete) {
      add_error(ErrorType::topology_unexpected, dma, what, evidence);
    } else {
      add_error(ErrorType::topology_not_supported, dma,
                what + ", but the input shows only part of the machine", evidence);
    }
  }

  void add_error(ErrorType type, const PciDevice& dma, const std::string& what, const Evidence& evidence) {
    topology_.errors.push_back(
        {type, fmt::format("DMA function {} {}.", dma.address, what), {dma.address}, {evidence}});
  }

  const PciTree& pci_;
  Topology& topology_;
  std::map<Address, std::vector<Address>> gpus_below_;
  std::map<std::string, std::vector<Address>> pfs_of_v3_;
};

}  // namespace

void add_dma_complexes(const PciTree& pci, Topology& topology) {
  DmaMatcher matcher(pci, topology);
  for (const PciDevice* dma : pci.of_kind(DeviceKind::nic_dma)) {
    matcher.add_complex(*dma);
  }
}

}  // namespace topotriage
