#include "tests/support/diagnose.h"
#include "tests/support/smi_samples.h"

namespace topotriage {
namespace {

Matrix parsed_matrix(std::string_view text) {
  return diagnose_text(text).machine.matrix.value();
}

TEST_CASE("every damaged shape of one matrix gives the same cells") {
  // NOLINTBEGIN(bugprone-suspicious-missing-comma): a matrix takes several lines
  const std::vector<std::string> shapes = {
      "\t\x1b[4mGPU0\tGPU1\tNIC0\tCPU Affinity\tGPU NUMA ID\x1b[0m\nGPU0\t X \tNV12\tPXB\t0-7\t\tN/A\n"
      "GPU1\tNV12\t X \tSYS\t\t\tN/A\nNIC0\tPXB\tSYS\t X \t\t\n",
      "^[[4mGPU0 GPU1 NIC0 CPU Affinity^[[0m\nGPU0 X NV12 PXB 0\nGPU1 NV12 X SYS 1\nNIC0 PXB SYS X\n",
      "GPU0GPU1NIC0CPU Affinity\nGPU0 X NV12PXB0-7\nGPU1NV12 XSYS8-15\nNIC0PXBSYS X\n",
      "| | GPU0 | GPU1 | NIC0 |\n|---|---|---|---|\n| **GPU0** | X | NV12 | PXB |\n| GPU1 | NV12 | X | SYS "
      "|\n"
      "| NIC0 | PXB | SYS | X |\n",
      "GPU Topology:\n GPU0 GPU1\nNIC0 CPU Affinity\nGPU0 X NV12\nPXB 0-7\n\nGPU1 NV12 X\nSYS 8-15\nNIC0 PXB "
      "SYS\nX\n",
  };
  // NOLINTEND(bugprone-suspicious-missing-comma)
  for (const std::string& text : shapes) {
    CAPTURE(text);
    const Matrix matrix =
        parsed_matrix(text + "\nLegend:\n\n  X    = Self\n\nNIC Legend:\n\n  NIC0: mlx5_10\n");
    CHECK(matrix.cells == std::vector<Codes>{{"X", "NV12", "PXB"}, {"NV12", "X", "SYS"}});
    CHECK(matrix.nics == Codes{"mlx5_10"});
    CHECK(matrix.min_nvlinks == 12);
    CHECK_FALSE(matrix.is_partial);
  }
}

TEST_CASE("a matrix that is cut anywhere shows no narrower bond and no fault") {
  const std::string text = sample_matrix(3, [](int, int) { return "NV18"; });
  const size_t first_bond_end = text.find("NV18") + 4;
  for (size_t size = first_bond_end; size < text.rfind('X'); ++size) {
    CAPTURE(size);
    const Diagnosis diagnosis = diagnose_text(text.substr(0, size));
    CHECK(diagnosis.machine.matrix.value().is_partial);
    CHECK(diagnosis.machine.matrix.value().min_nvlinks == 18);
    CHECK(alarms(diagnosis).empty());
  }
}

TEST_CASE("a row that has lost a cell is not read askew") {
  const Matrix matrix = parsed_matrix("GPU0 GPU1 GPU2\nGPU0 X PIX SYS\nGPU1 X SYS\nGPU2 SYS SYS X\n");
  CHECK(matrix.is_partial);
  CHECK(matrix.cells[1] == Codes{"", "", ""});
  CHECK(matrix.sys_pairs.size() == 2);
}

TEST_CASE("topo -p2p and rocm-smi give no matrix") {
  CHECK_FALSE(diagnose_text("\tGPU0\tGPU1\n GPU0\tX\tOK\n GPU1\tOK\tX\n").machine.matrix);
  CHECK_FALSE(diagnose_text("       GPU0  GPU1\nGPU0   0     XGMI\nGPU1   XGMI  0\n").machine.matrix);
}

TEST_CASE("topo -mp proves nothing about NVLink, and does not contradict topo -m") {
  const std::string pci_only = "$ nvidia-smi topo -mp\n" + sample_matrix(2, [](int, int) { return "SYS"; });
  CHECK_FALSE(has_finding(diagnose_text(pci_only), "gpu-peers-cross-numa"));

  const Machine both =
      diagnose_text(pci_only + "$ nvidia-smi topo -m\n" + sample_matrix(2, [](int, int) { return "NV4"; }))
          .machine;
  CHECK(both.matrix.value().min_nvlinks == 4);
  CHECK(both.errors.empty());
}

TEST_CASE("two matrices that disagree are reported, and a repeat is not") {
  const std::string first = sample_matrix(2, [](int, int) { return "NV4"; });
  const std::string second = sample_matrix(2, [](int, int) { return "PHB"; });
  CHECK(has_error(diagnose_text(first + second).machine.errors, ErrorType::input_mixed));
  CHECK(facts_of(first + first).gpu.matrices.size() == 1);
}

}  // namespace
}  // namespace topotriage
