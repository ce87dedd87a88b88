#include <algorithm>

#include "analyzer/report/junit.h"
#include "analyzer/report/markdown_report.h"
#include "analyzer/report/text_report.h"
#include "parsers/facts/text.h"
#include "tests/support/machines.h"

namespace topotriage {

TEST_CASE("a site's policy changes the verdict, and an ignored finding is still counted") {
  const Machine machine = diagnose_bundle("include hgx-h100\nset mlx5_2 width=8\nset mlx5_3 width=4").machine;
  const std::string code = "pcie-link-width-degraded";
  const Address first = finding_of(diagnose(machine, builtin_rulebook()), code).devices.front();

  const Diagnosis all_ignored = diagnose(machine, builtin_rulebook(), {.ignores = {{code}}});
  CHECK(all_ignored.verdict == Verdict::clean);
  CHECK(all_ignored.ignored.size() == 2);
  CHECK(tally_of(all_ignored, code).ignored == 2);
  CHECK(contains(text_report(all_ignored), "2 findings were ignored"));

  const Diagnosis one_ignored = diagnose(machine, builtin_rulebook(), {.ignores = {{code, first}}});
  CHECK(alarms(one_ignored) == Codes{code});
  CHECK(one_ignored.findings.front().devices.front() != first);

  CHECK(diagnose(machine, builtin_rulebook(), {.severities = {{code, Severity::error}}}).verdict ==
        Verdict::fault);
  CHECK(diagnose(machine, builtin_rulebook(), {.severities = {{code, Severity::info}}}).verdict ==
        Verdict::clean);
}

TEST_CASE("the report ends with the fewest commands that would settle what is open") {
  const Diagnosis paste =
      diagnose_text("GPU 0: NVIDIA H100 80GB HBM3 (UUID: GPU-11111111-2222-3333-4444-555555555555)\n");
  CHECK(paste.requests == std::vector<std::string>{"sudo topotriage-collect"});
  CHECK(std::ranges::count(paste.requests_without_collector, "nvidia-smi -q") == 1);
  CHECK(diagnose_bundle("include hgx-h100").requests.empty());
}

TEST_CASE("each report leads with the cause and names the part") {
  const Diagnosis diagnosis = diagnose_fixture("hgx-h100-gpu-off-bus");
  const std::string serial = *diagnosis.machine.gpus.at_address(pci_address("0000:9b:00.0"))->serial;

  const std::string text = text_report(diagnosis);
  const std::vector<std::string_view> lines = split(text, '\n');
  CHECK(lines.at(1).starts_with("FAULT    We found 1 root cause and 1 warning."));
  CHECK(lines.at(3) == "error    gpu-off-bus   GPU 4   0000:9b:00.0   serial " + serial + "   slot 5");
  CHECK(contains(text, "Xid 45 on 7 GPUs"));
  CHECK_FALSE(contains(text, "nvswitch-fatal-error"));
  CHECK(contains(text_report(diagnosis, {.is_verbose = true}), "nvswitch-fatal-error"));

  const std::string markdown = markdown_report(diagnosis);
  CHECK(contains(markdown, "| " + serial + " | 5 | 0000:9b:00.0 |"));
  CHECK(contains(markdown, "NVRM: Xid (PCI:0000:9b:00): 79"));

  CHECK(contains(junit_report(diagnosis, Severity::warning), "name=\"pcie-link-width-degraded\"><failure"));
  CHECK(contains(junit_report(diagnosis, Severity::error), "name=\"pcie-link-width-degraded\"><skipped"));
}

}  // namespace topotriage
