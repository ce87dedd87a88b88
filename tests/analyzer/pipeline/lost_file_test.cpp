// Removing or cutting one file of a faulty bundle may turn its failed check into a skip, never into a pass.
// Each file is lost in one way that a seed picks. With TOPOTRIAGE_EVERY_LOSS set, it is lost in every way.
#include <algorithm>
#include <cstdlib>
#include <random>

#include "parsers/facts/text.h"
#include "tests/support/diagnose.h"
#include "tools/generator/generate.h"

namespace topotriage {
namespace {

// The machines are small, since each is diagnosed once for every loss.
constexpr std::string_view small_dma_tray = R"(fabric rack
root 0000:00 numa=0
  grace-root
    cx8 chip=a
root 0008:00 numa=0
  grace-gpu-root acs=0x1c
    cx8-switch
      cx8-switch acs=0x19
        cx8-dma chip=a
      cx8-switch acs=0x15
        cx8-switch
          cx8-switch
            gb300
)";

constexpr std::string_view small_switched_box = R"(root 0000:00 numa=0
  intel-root
    pex890
      pex890 acs=0
        cx7
      pex890 acs=0
        rtx-pro-6000
)";

constexpr std::string_view small_numa_tray = R"(fabric rack
root 0000:00 numa=0
  grace-root
    cx7
root 0008:00 numa=0
  grace-gpu-root
    gb200
)";

// A lone GPU needs no fabric.
constexpr std::string_view small_rack_tray = R"(fabric rack
root 0008:00 numa=0
  grace-gpu-root
    gb200
  grace-gpu-root
    gb200
)";

constexpr std::string_view small_baseboard = R"(fabric baseboard
root 0000:00 numa=0
  intel-root
    h100
  intel-root
    h100
  intel-root
    nvswitch3
)";

struct PlantedFault {
  std::string_view code;
  std::string_view machine;
  std::string_view planted;
};

constexpr PlantedFault planted_faults[] = {
    {"acs-mismatch", small_dma_tray, "set 0008:02:00.0 acs=kernel"},
    {"iommu-group-mismatch", small_dma_tray, "set gpu0 iommu-group=90"},
    {"gpu-missing", small_dma_tray, "set gpu0 removed"},
    {"topology-unexpected", small_dma_tray, "set cx8-dma vpd.V3=none"},
    {"acs-redirect-on-p2p-path", small_switched_box, "set ^gpu0 acs=kernel"},
    {"ats-mismatch", small_numa_tray, "set cx7 ats=on"},
    {"pcie-link-width-degraded", small_numa_tray, "set cx7 width=4"},
    {"pcie-uncorrected-error", small_numa_tray, "set cx7 aer=SDES:3"},
    {"gpu-off-bus", small_numa_tray, "set gpu0 dead"},
    {"nic-link-errors", small_numa_tray, "set cx7 symbol-errors=60000 link-downed=40"},
    {"gpu-row-remap-pending", small_numa_tray, "smi gpu0 Remapped Rows/Pending = Yes"},
    {"fabric-registration-failed", small_rack_tray, "smi gpu0 Fabric/Status = Insufficient Resources"},
    {"nvlink-inactive", small_rack_tray, "set gpu0 inactive-nvlinks=16,17"},
    {"gpu-firmware-fault", small_numa_tray,
     "log 03:00:00 NVRM: Xid (PCI:{gpu0.pci}): 120, pid=7, name=train, GSP task exception"},
    {"fm-version-mismatch", small_baseboard, "fabric-manager mismatch"},
};

constexpr std::string_view bundle_manifest = "topotriage-manifest.txt";

enum class Loss { removed, emptied, cut_anywhere, cut_after_line };

bool is_in_folder_of(std::string_view path, const std::vector<Address>& devices) {
  return std::ranges::any_of(devices, [&](Address device) {
    const std::string_view rest = after(path, to_string(device) + "/");
    return !rest.empty() && !contains(rest, ":");
  });
}

// Every command's output, the sysfs files of the first device blamed, and a sample of the rest.
std::vector<std::string> files_to_lose(const Files& bundle, const std::vector<Address>& blamed,
                                       std::mt19937_64& random) {
  constexpr unsigned one_in = 50;
  std::vector<std::string> paths;
  for (const auto& [path, content] : bundle) {
    if (path != bundle_manifest &&
        (path.starts_with("commands/") || is_in_folder_of(path, blamed) || random() % one_in == 0)) {
      paths.push_back(path);
    }
  }
  return paths;
}

void lose_file(Files& bundle, const std::string& path, Loss loss, std::mt19937_64& random) {
  std::string& content = bundle.at(path);
  if (loss == Loss::removed || content.empty() || content.starts_with("-> ")) {
    bundle.erase(path);
    return;
  }
  content.resize(loss == Loss::emptied ? 0 : random() % content.size());
  if (loss == Loss::cut_after_line) {
    content.resize(content.rfind('\n') + 1);
  }
}

void check_fault_is_not_cleared(const PlantedFault& fault, const Files& bundle, const std::string& lost) {
  const bool has_manifest = bundle.contains(std::string(bundle_manifest));
  const auto left = bundle.find(lost);
  INFO(fmt::format("{}, {} the manifest: {} {}", fault.code, has_manifest ? "with" : "without", lost,
                   left == bundle.end() ? "removed" : fmt::format("cut to {} bytes", left->second.size())));
  const Diagnosis diagnosis = diagnose_files(bundle);
  const CheckTally tally = tally_of(diagnosis, fault.code);
  const bool has_passed = tally.passed > 0 && tally.failed == 0 && tally.skipped == 0;
  // With no manifest, a log that ends before the fault is the log of a healthy machine.
  const bool is_shorter_log = !has_manifest && left != bundle.end() && !left->second.empty() &&
                              (contains(lost, "kernel-this-boot") || contains(lost, "-journal"));
  CHECK_FALSE((has_passed && !is_shorter_log));
  CHECK_FALSE((has_manifest && diagnosis.verdict == Verdict::clean));
}

void try_losses(const PlantedFault& fault, bool tries_every_loss) {
  constexpr unsigned kinds_of_loss = 4;
  constexpr unsigned ways = 2 * kinds_of_loss;  // with the manifest and without
  std::mt19937_64 random(1);
  const Files whole =
      generator::generate(fmt::format("{}{}\n", fault.machine, fault.planted), generator::Form::directory);
  std::vector<Address> blamed = finding_of(diagnose_files(whole), fault.code).devices;
  blamed.resize(tries_every_loss ? blamed.size() : std::min<size_t>(blamed.size(), 1));
  for (const std::string& path : files_to_lose(whole, blamed, random)) {
    const auto picked = random() % ways;
    for (unsigned way = 0; way < ways; ++way) {
      if (!tries_every_loss && way != picked) {
        continue;
      }
      Files bundle = whole;
      if (way >= kinds_of_loss) {
        bundle.erase(std::string(bundle_manifest));
      }
      lose_file(bundle, path, static_cast<Loss>(way % kinds_of_loss), random);
      check_fault_is_not_cleared(fault, bundle, path);
    }
  }
}

}  // namespace

TEST_CASE("losing one file of a faulty bundle never clears its fault") {
  const bool tries_every_loss = std::getenv("TOPOTRIAGE_EVERY_LOSS") != nullptr;
  for (const PlantedFault& fault : planted_faults) {
    SUBCASE(std::string(fault.code).c_str()) {
      try_losses(fault, tries_every_loss);
    }
  }
}

}  // namespace topotriage
