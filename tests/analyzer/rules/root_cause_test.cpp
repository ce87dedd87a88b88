#include "analyzer/rules/core/root_cause.h"

#include <algorithm>
#include <random>

#include "analyzer/rules/core/verdicts.h"
#include "tests/support/diagnose.h"
#include "tests/support/kernel_samples.h"

namespace topotriage {
namespace {

// "code" for a root cause, "code<cause" for a consequence.
Codes chains_of(const std::vector<Finding>& findings) {
  Codes chains;
  for (const Finding& finding : findings) {
    chains.push_back(finding.caused_by
                         ? fmt::format("{}<{}", finding.code.name, findings[*finding.caused_by].code.name)
                         : std::string(finding.code));
  }
  return chains;
}

Codes chains_in_log(const std::string& log) {
  return chains_of(diagnose_text(log).findings);
}

Finding present_fault(std::string_view code, std::vector<Address> devices = {}) {
  Verdicts out(*builtin_rulebook().find_code(code));
  return out.fail(std::move(devices)).rate(Severity::error).say("Seen.").finding();
}

Codes chains_of_states(std::initializer_list<std::string_view> codes) {
  std::vector<Finding> findings;
  for (const std::string_view code : codes) {
    findings.push_back(present_fault(code));
  }
  return chains_of(order_by_cause({}, builtin_rulebook(), findings));
}

}  // namespace

TEST_CASE("a GPU off the bus is the one root cause of all that its sources show") {
  // The narrow link is a NIC's, and has nothing to do with it.
  CHECK(chains_of(diagnose_fixture("hgx-h100-gpu-off-bus").findings) ==
        Codes{"gpu-off-bus", "nvswitch-fatal-error<gpu-off-bus", "gpu-xid<gpu-off-bus",
              "pcie-link-width-degraded"});
}

TEST_CASE("a port's errors belong to the GPU that fell off below it, with no tree too") {
  const std::string loss = xid_line(100, "3b", 79);
  const std::string error = ": PCIe Bus Error: severity=Uncorrected (Fatal), type=Transaction Layer";
  CHECK(chains_in_log(dmesg_line(99, "pcieport 0000:3a:00.0" + error) + loss) == Codes{"gpu-off-bus"});
  CHECK(chains_in_log(dmesg_line(99, "pcieport 0000:80:01.0" + error) + loss) ==
        Codes{"gpu-off-bus", "pcie-uncorrected-error"});
}

TEST_CASE("a GPU that hangs and then leaves the bus is one incident") {
  CHECK(chains_in_log(xid_line(10, "3b", 119) + xid_line(100, "3b", 79)) ==
        Codes{"gpu-off-bus", "gpu-firmware-fault<gpu-off-bus"});
}

TEST_CASE("memory errors fold under the gravest") {
  CHECK(chains_in_log(xid_line(10, "3b", 48) + xid_line(11, "3b", 63) + xid_line(12, "3b", 94)) ==
        Codes{"gpu-memory-uncorrectable", "gpu-row-remap-pending<gpu-memory-uncorrectable"});
  CHECK(chains_in_log(xid_line(10, "3b", 48) + xid_line(11, "3b", 64)) ==
        Codes{"gpu-row-remap-failed", "gpu-memory-uncorrectable<gpu-row-remap-failed"});
}

TEST_CASE("an application fault follows from hardware only if the hardware failed first") {
  CHECK(chains_in_log(xid_line(100, "3b", 62) + xid_line(105, "3b", 31)) ==
        Codes{"gpu-firmware-fault", "application-fault<gpu-firmware-fault"});
  CHECK(chains_in_log(xid_line(100, "3b", 31) + xid_line(9000, "3b", 62)) ==
        Codes{"gpu-firmware-fault", "application-fault"});
}

TEST_CASE("faults days apart on different GPUs stay separate, the gravest first") {
  CHECK(chains_in_log(xid_line(100, "3b", 119) + xid_line(200'000, "9b", 79) + xid_line(400'000, "bb", 74)) ==
        Codes{"gpu-off-bus", "gpu-firmware-fault", "nvlink-fatal-error"});
}

TEST_CASE("causes of the present state chain across subjects") {
  CHECK(chains_of_states({"iommu-group-mismatch", "acs-mismatch"}) ==
        Codes{"acs-mismatch", "iommu-group-mismatch<acs-mismatch"});
  CHECK(chains_of_states(
            {"cuda-system-not-ready", "fm-not-running", "fm-version-mismatch", "driver-version-mismatch"}) ==
        Codes{"driver-version-mismatch", "fm-version-mismatch<driver-version-mismatch",
              "fm-not-running<fm-version-mismatch", "cuda-system-not-ready<fm-version-mismatch"});
}

TEST_CASE("a dead switch comes before the GPU below it, and not before another") {
  Machine machine;
  machine.timeline.devices[pci_address("30:00.0")].buses = {0x31, 0x3f};
  const Finding dead_switch = present_fault("device-not-responding", {pci_address("30:00.0")});
  CHECK(chains_of(order_by_cause(machine, builtin_rulebook(),
                                 {present_fault("gpu-off-bus", {pci_address("3b:00.0")}), dead_switch})) ==
        Codes{"device-not-responding", "gpu-off-bus<device-not-responding"});
  CHECK(chains_of(order_by_cause(machine, builtin_rulebook(),
                                 {present_fault("gpu-off-bus", {pci_address("9b:00.0")}), dead_switch})) ==
        Codes{"gpu-off-bus", "device-not-responding"});
}

TEST_CASE("what two sources say of one device is one finding") {
  Finding from_log = present_fault("gpu-off-bus", {pci_address("3b:00.0")});
  Finding from_listing = from_log;
  from_log.evidence = {{"dmesg.txt", 4, "Xid 79"}};
  from_listing.evidence = {{"lspci.txt", 9, "rev ff"}};
  const std::vector<Finding> joined =
      order_by_cause({}, builtin_rulebook(),
                     {from_log, from_listing, present_fault("gpu-off-bus", {pci_address("9b:00.0")})});
  REQUIRE(joined.size() == 2);
  CHECK(joined[0].evidence.size() == 2);
}

TEST_CASE("any mix of findings keeps them all, each after its cause, in one order") {
  std::mt19937 random(11);
  for (int round = 0; round < 40; ++round) {
    std::vector<Finding> findings;
    for (const auto& [code, rule] : builtin_rulebook().codes()) {
      if (random() % 3 == 0) {
        findings.push_back(present_fault(code, {Address{.bus = static_cast<uint8_t>(random() % 2)}}));
      }
    }
    const std::vector<Finding> ordered = order_by_cause({}, builtin_rulebook(), findings);
    REQUIRE(ordered.size() == findings.size());
    for (size_t position = 0; position < ordered.size(); ++position) {
      CHECK((!ordered[position].caused_by || *ordered[position].caused_by < position));
    }
    std::ranges::shuffle(findings, random);
    CHECK(chains_of(order_by_cause({}, builtin_rulebook(), findings)) == chains_of(ordered));
  }
}

}  // namespace topotriage
