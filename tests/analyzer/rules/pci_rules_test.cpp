#include <algorithm>

#include "parsers/facts/text.h"
#include "tests/support/pci_samples.h"

namespace topotriage {
namespace {

struct PlantedPciFault {
  std::string_view machine;
  std::string_view change;
  std::string code;
  std::string_view device;
};

std::string description_with(std::string_view machine, std::string_view change) {
  return fmt::format("include {}\n{}", machine, change);
}

Diagnosis diagnose_planted(std::string_view machine, std::string_view change,
                           generator::Form form = generator::Form::dump) {
  return diagnose_machine(description_with(machine, change), form);
}

bool suggests_command(const Finding& finding, std::string_view part) {
  return std::ranges::any_of(finding.commands,
                             [&](const std::string& command) { return contains(command, part); });
}

}  // namespace

TEST_CASE("a planted PCI fault is found on its device, with no other alarm, from every form") {
  using generator::Form;
  const std::vector<PlantedPciFault> faults = {
      {"gb300", "set ^gpu2 acs=0", "acs-mismatch", "0018:05:00.0"},
      {"hgx-b300", "set ^mlx5_0 acs=0x1c", "acs-mismatch", "0000:12:00.0"},
      {"hgx-h100", "set ^gpu2 acs=0x1d", "acs-redirect-on-p2p-path", "0000:4a:01.0"},
      {"pcie-box", "set ^gpu3 acs=0x1d", "acs-redirect-on-p2p-path", "0000:62:01.0"},
      {"gb300", "set gpu2 iommu-group=999", "iommu-group-mismatch", "0018:06:00.0"},
      {"gb200-cx7", "set gpu1 iommu-group=3", "iommu-group-mismatch", "0009:01:00.0"},
      {"vera-rubin", "set mlx5_1 ats=on", "ats-mismatch", "0003:01:00.0"},
      {"hgx-h100", "set mlx5_2 width=8", "pcie-link-width-degraded", "0000:4b:00.0"},
      {"hgx-h100", "set ^^gpu2 width=8", "pcie-link-width-degraded", "0000:49:00.0"},
      {"gb200-cx7", "set gpu1 width=8", "pcie-link-width-degraded", "0009:01:00.0"},
      {"flat-guest", "set gpu3 width=4", "pcie-link-width-degraded", "0000:00:08.0"},
      {"hgx-h100", "set gpu2 speed=8", "pcie-link-speed-degraded", "0000:4c:00.0"},
      {"hgx-h100", "set gpu2 removed", "gpu-missing", "0000:4a:01.0"},
      {"pcie-box", "set gpu3 removed", "gpu-missing", "0000:62:01.0"},
  };
  for (const PlantedPciFault& fault : faults) {
    for (const Form form : {Form::directory, Form::dump, Form::lspci}) {
      INFO(description_with(fault.machine, fault.change), " in form ", static_cast<int>(form));
      const Diagnosis diagnosis = diagnose_planted(fault.machine, fault.change, form);
      CHECK(alarms(diagnosis) == Codes{fault.code});
      CHECK(to_string(finding_of(diagnosis, fault.code).devices.at(0)) == std::string(fault.device));
      CHECK_FALSE(finding_of(diagnosis, fault.code).evidence.empty());
    }
  }
}

TEST_CASE("what only looks wrong on the PCI side raises no alarm") {
  const std::vector<std::pair<std::string_view, std::string_view>> harmless = {
      {"hgx-h100", "set ^gpus acs=0x01"},       {"hgx-h100", "set ^gpus acs=0x1d\nset nics ats=on"},
      {"hgx-h100", "set ^^^gpus acs=0x1d"},     {"hgx-h100", "set gpu2 speed=2.5"},
      {"hgx-h100", "set ^nics max-width=8"},    {"hgx-h100", "set ^mlx5_2 max-width=8"},
      {"hgx-h100", "set mlx5_2 latched=RxErr"}, {"gb200-cx7", "set gpus width=1 speed=16"},
      {"flat-guest", "set gpus width=8"},       {"pcie-box", "set gpu3 removed\nset gpu5 removed"},
  };
  for (const auto& change : harmless) {
    INFO(description_with(change.first, change.second));
    CHECK(alarms(diagnose_planted(change.first, change.second)) == Codes{});
  }
}

TEST_CASE(
    "the kernel's default ACS is one finding with a fix to paste, and the split groups follow from it") {
  const Diagnosis diagnosis = diagnose_machine("include gb300-acs-default");
  REQUIRE(alarms(diagnosis) == Codes{"acs-mismatch", "iommu-group-mismatch"});
  const Finding& acs = diagnosis.findings[0];
  CHECK(contains(acs.message, "4 ports towards a DMA function need ReqRedir off"));
  CHECK(suggests_command(
      acs, R"(pci=config_acs=\"xx111x0@0008:00:00.0;xx110x1@0008:02:00.0;xx101x1@0008:02:03.0;)"));
  CHECK(suggests_command(acs, "ECAP_ACS+0x6.w=0019:001d"));
  CHECK(diagnosis.findings[1].caused_by == 0U);
}

TEST_CASE("the boot argument keeps the ports that are right only because of it") {
  const Diagnosis diagnosis = diagnose_planted("gb300", "set ^gpu2 acs=0");
  CHECK(suggests_command(finding_of(diagnosis, "acs-mismatch"), "xx110x1@0008:02:00.0"));
  CHECK(suggests_command(finding_of(diagnosis, "acs-mismatch"),
                         "sudo setpci -s 0018:05:00.0 ECAP_ACS+0x6.w=001d:001d"));
}

TEST_CASE("ATS is not checked against a mode that was inferred from ATS") {
  const std::string_view machine = "include multi-nic-board";
  CHECK(tally_of(diagnose_machine(machine), "ats-mismatch").passed == 0);
  CHECK(tally_of(diagnose_machine(machine, generator::Form::dump, false), "ats-mismatch").passed == 8);

  const Diagnosis given = diagnose_machine(machine, generator::Form::dump, true);
  CHECK(contains(finding_of(given, "acs-mismatch").message, "mode given"));
  CHECK(finding_of(given, "ats-mismatch").devices.size() == 8);

  const Diagnosis odd_nic = diagnose_planted("multi-nic-board", "set mlx5_0 ats=on");
  CHECK(alarms(odd_nic) == Codes{"ats-mismatch"});
  CHECK(contains(odd_nic.findings.at(0).message, "mode inferred"));
}

TEST_CASE("an inline host that runs VMs needs isolation, and direct translated P2P at the NIC") {
  const std::string_view for_vms = "set nics ats=on\nset ports acs=kernel";
  CHECK(contains(finding_of(diagnose_planted("multi-nic-board", for_vms), "acs-mismatch").message,
                 "DirectTrans on"));
  CHECK(alarms(diagnose_planted("multi-nic-board", fmt::format("{}\nset ^nics acs=0x5d", for_vms))) ==
        Codes{});
}

TEST_CASE("redirect is no fault on a host that is said to run VMs") {
  CHECK(alarms(diagnose_machine("include hgx-h100\nset ^gpus acs=0x1d", generator::Form::dump, true)) ==
        Codes{});
}

TEST_CASE("a GPU at the lowest speed is a fault only if it is known to be busy") {
  const Diagnosis busy = diagnose_planted("hgx-h100", "set gpu2 speed=2.5", generator::Form::text);
  CHECK(alarms(busy) == Codes{"pcie-link-speed-degraded"});
  CHECK(tally_of(diagnose_planted("hgx-h100", "set gpu2 speed=2.5"), "pcie-link-speed-degraded").skipped ==
        1);
}

TEST_CASE("one GPU in a narrower port than all its siblings is a fault") {
  CHECK(alarms(diagnose_planted("hgx-h100", "set ^gpu2 max-width=8")) == Codes{"pcie-link-width-degraded"});
}

TEST_CASE("AER errors count where one link is unlike its siblings") {
  const auto alarms_of = [](std::string_view change) {
    return alarms(diagnose_planted("multi-nic-board", change, generator::Form::directory));
  };
  CHECK(alarms_of("set ^gpu2 aer=RxErr:900") == Codes{"pcie-corrected-errors"});
  CHECK(alarms_of("set gpu2 latched=RxErr,BadTLP") == Codes{"pcie-corrected-errors"});
  CHECK(alarms_of("set gpu2 aer=CmpltTO:1") == Codes{"pcie-uncorrected-error"});
  CHECK(alarms_of("set gpu2 latched=SDES") == Codes{"pcie-uncorrected-error"});
  CHECK(alarms_of("set gpus aer=RxErr:900,UnsupReq:4 latched=RxErr,BadTLP,SDES") == Codes{});
}

TEST_CASE("a dead switch is one cause, even where its bus numbers cannot be read") {
  for (const generator::Form form : {generator::Form::dump, generator::Form::lspci}) {
    const Diagnosis diagnosis = diagnose_planted("hgx-h100", "set ^^gpu2 dead", form);
    REQUIRE(alarms(diagnosis) == Codes{"device-not-responding", "gpu-off-bus"});
    CHECK(diagnosis.findings[0].devices.at(0) == pci_address("0000:49:00.0"));
    CHECK(diagnosis.findings[1].caused_by == 0U);
    CHECK(diagnosis.machine.topology.complexes.size() == 8);
  }
}

TEST_CASE("a DMA function with no GPU is a missing GPU") {
  CHECK(alarms(diagnose_planted("gb300", "set gpu2 removed")) == Codes{"gpu-missing", "topology-unexpected"});
}

TEST_CASE("removing or cutting a file of a faulty device never turns its check into a pass") {
  const std::string description = description_with(
      "multi-nic-board", "set gpu0 width=8 aer=RxErr:900 iommu-group=99\nset ^gpu0 acs=0x1d");
  Files files = generator::generate(description, generator::Form::directory);
  std::erase_if(files, [](const auto& file) { return !contains(file.first, "sys/devices/pci0000:00/"); });
  const Diagnosis whole = diagnose_files(files);
  REQUIRE(alarms(whole).size() == 4);
  for (const auto& [path, content] : files) {
    if (!contains(path, "0000:05:00.0/") || path.ends_with('/')) {
      continue;
    }
    Files without = files;
    without.erase(path);
    Files cut = files;
    cut[path].resize(content.starts_with("-> ") ? content.size() : content.size() / 2);
    for (const Diagnosis& damaged : {diagnose_files(without), diagnose_files(cut)}) {
      for (const std::string& code : alarms(whole)) {
        INFO(path, " ", code);
        const CheckTally tally = tally_of(damaged, code);
        CHECK((tally.failed > 0 || (tally.skipped > 0 && tally.passed <= tally_of(whole, code).passed)));
      }
    }
  }
}

}  // namespace topotriage
