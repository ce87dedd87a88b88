// A capture with holes in it is neither clean nor faulty for what is missing.
#include <string>

#include "tests/support/diagnose.h"
#include "tests/support/pci_samples.h"
#include "tests/support/smi_samples.h"

namespace topotriage {
namespace {

std::string manifest_with_item(std::string_view item) {
  return fmt::format("topotriage-bundle\t1\nhost\tgpu07\nitem\t{}\nend\n", item);
}

// A port that has its driver link, and a GPU with `gpu_driver` or none.
Files partial_bundle(std::string_view item, std::string_view gpu_driver) {
  const std::string port = "sys/devices/pci0000:00/0000:00:03.0/";
  Files files = {
      {"topotriage-manifest.txt", manifest_with_item(item)},
      {port + "config", ConfigSample(0x8086, 0x352a, 0x060400).bytes},
      {port + "driver", "-> ../../../bus/pci/drivers/pcieport"},
      {port + "0000:10:00.0/config", ConfigSample(0x10de, 0x26b9, 0x030200).bytes},
  };
  if (!gpu_driver.empty()) {
    files[port + "0000:10:00.0/driver"] = fmt::format("-> ../../../../bus/pci/drivers/{}", gpu_driver);
  }
  return files;
}

TEST_CASE("a link that a timed-out copy of sysfs lacks is unknown, not absent") {
  CHECK(has_finding(diagnose_files(partial_bundle("sys\tok\t-\t-\t/sys", "")), "driver-not-loaded"));
  const Diagnosis diagnosis = diagnose_files(partial_bundle("sys\ttimed-out\t-\t-\t/sys", ""));
  CHECK(diagnosis.verdict == Verdict::inconclusive);
  CHECK_FALSE(diagnosis.machine.pci.is_complete);
}

TEST_CASE("a bundle with GPUs and no word from nvidia-smi is not clean, unless they are kept for guests") {
  const std::string_view item = "commands/nvidia-smi-query.txt\tnot-installed\t-\t-\tnvidia-smi -q";
  Files files = partial_bundle(item, "nvidia");
  CHECK(has_error(diagnose_files(files).machine.errors, ErrorType::collection_failed));
  CHECK(diagnose_files(partial_bundle(item, "vfio-pci")).machine.errors.empty());
  files["query.txt"] = sample_query("");
  CHECK(diagnose_files(files).machine.errors.empty());
}

TEST_CASE("the collector's files show a full disk") {
  const auto has_failed = [](std::string_view fields, const std::string& content) {
    const Facts facts = facts_of_files(
        {{"topotriage-manifest.txt",
          manifest_with_item(fmt::format("commands/nvidia-smi-query.txt\t{}\tnvidia-smi -q", fields))},
         {"commands/nvidia-smi-query.txt", content}});
    return has_error(facts.errors, ErrorType::collection_failed);
  };
  CHECK_FALSE(has_failed("ok\t0\t1", "Attached GPUs : 8\n"));
  CHECK(has_failed("ok\t0\t1", "Attached GPUs : 8\nGPU 0000"));
  CHECK(has_failed("failed\t0\t1", "Attached GPUs : 8\n"));
  CHECK(has_failed("ok\t0\t0", ""));
}

TEST_CASE("a text that ends inside a line at a disk block's end is cut, and shows no GPU as missing") {
  std::string list;
  for (int gpu = 0; gpu < 7; ++gpu) {
    list += sample_links(gpu, "NVIDIA H100 80GB HBM3", "");
  }
  list += "GP";
  const Diagnosis cut = diagnose_text(std::string(4096 - list.size(), '\n') + list);
  CHECK(cut.verdict == Verdict::inconclusive);
  CHECK(has_error(cut.machine.errors, ErrorType::input_truncated));
  CHECK(diagnose_text(list).machine.errors.empty());
}

}  // namespace
}  // namespace topotriage
