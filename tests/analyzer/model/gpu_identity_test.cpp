#include "tests/support/diagnose.h"
#include "tests/support/smi_samples.h"

namespace topotriage {
namespace {

TEST_CASE("the bus, the kernel log and nvidia-smi -L meet in one GPU") {
  const Gpus gpus =
      diagnose_files({{"lspci", sample_gpu_lspci(2)},
                      {"dmesg", "[   10.000000] NVRM: GPU at PCI:0000:10:00: " + sample_uuid(1) + "\n"},
                      {"list", sample_links(0, "NVIDIA L40S", "") + sample_links(1, "NVIDIA L40S", "")}})
          .machine.gpus;
  REQUIRE(gpus.all.size() == 2);
  CHECK(gpus.at_index(1)->address == pci_address("0000:10:00.0"));
  CHECK(gpus.at_index(1)->is_on_bus);
}

TEST_CASE("an index never comes from bus order, and no GPU is counted twice") {
  const Gpus gpus =
      diagnose_text(sample_gpu_lspci(2) + sample_matrix(2, [](int, int) { return "PHB"; })).machine.gpus;
  REQUIRE(gpus.all.size() == 2);
  CHECK_FALSE(gpus.all[0].index);
  CHECK(gpus.unplaced.size() == 2);
}

TEST_CASE("a list ties a record with only an index to one with only an address") {
  const Gpus gpus = diagnose_files({{"a", "index, pstate\n3, P0\n"},
                                    {"b", sample_links(3, "NVIDIA L40S", "")},
                                    {"c", sample_query_header(8) + sample_query_block(3)}})
                        .machine.gpus;
  CHECK(gpus.records().size() == 1);
}

TEST_CASE("a UUID that a scrubbed capture repeats joins nothing") {
  const std::string line = "NVIDIA L4 (UUID: " + sample_uuid(0) + ")\n";
  const Machine machine = diagnose_text("GPU 0: " + line + "GPU 1: " + line).machine;
  CHECK(machine.gpus.all.size() == 2);
  CHECK(machine.errors.empty());
}

TEST_CASE("two different GPUs in one place mean two machines") {
  const Machine machine =
      diagnose_files({{"a", sample_query("")}, {"b", "GPU 0: NVIDIA L40S (UUID: " + sample_uuid(5) + ")\n"}})
          .machine;
  CHECK(has_error(machine.errors, ErrorType::input_mixed));
}

TEST_CASE("a fragment that names no GPU is judged, and adds none") {
  const Diagnosis diagnosis =
      diagnose_files({{"lspci", sample_gpu_lspci(4)}, {"grep", "    GPU Recovery Action    : Reset\n"}});
  CHECK(diagnosis.machine.gpus.all.size() == 4);
  CHECK(finding_of(diagnosis, "gpu-reset-required").devices.empty());
}

TEST_CASE("a fabric fragment beside a fuller list of GPUs is still judged") {
  const Diagnosis diagnosis = diagnose_files({{"topo", sample_matrix(8, [](int, int) { return "NV18"; })},
                                              {"grep", "    Fabric\n        State  : In Progress\n"}});
  CHECK(alarms(diagnosis) == Codes{"fabric-not-registered"});
}

TEST_CASE("a fragment with a line for every GPU is matched by position") {
  const Diagnosis diagnosis =
      diagnose_files({{"query", sample_query_header(2) + sample_query_block(0) + sample_query_block(1)},
                      {"grep", "    GPU Recovery Action  : None\n    GPU Recovery Action  : Reset\n"}});
  CHECK(finding_of(diagnosis, "gpu-reset-required").devices == std::vector{pci_address("0000:11:00.0")});
}

}  // namespace
}  // namespace topotriage
