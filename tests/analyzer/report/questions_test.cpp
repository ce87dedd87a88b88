#include <algorithm>

#include <fmt/ranges.h>

#include "analyzer/report/markdown_report.h"
#include "analyzer/report/question_phrases.h"
#include "analyzer/report/text_report.h"
#include "parsers/facts/text.h"
#include "tests/support/fabric_inputs.h"
#include "tests/support/kernel_samples.h"
#include "tests/support/machines.h"

namespace topotriage {
namespace {

std::string asked_of(const Diagnosis& diagnosis) {
  return fmt::format("{}", fmt::join(commands_to_ask_for(diagnosis.questions), "; "));
}

constexpr std::string_view lost_gpu_line = "NVRM: Xid (PCI:0000:3b:00): 79, GPU has fallen off the bus.\n";

}  // namespace

TEST_CASE("a short paste gets its fault and the next question, and the full list is behind --verbose") {
  const Diagnosis diagnosis = diagnose_text(lost_gpu_line);
  CHECK(asked_of(diagnosis).starts_with(missing::kernel_log.command));
  const std::string text = text_report(diagnosis);
  CHECK(split(text, '\n').size() < 20);
  CHECK(contains(text, "topotriage collector"));
  for (const char* word : {"ibstat", "fabricmanager", "nvlink"}) {
    CHECK_FALSE(contains(text, word));
    CHECK(contains(text_report(diagnosis, {.is_verbose = true}), word));
  }
}

TEST_CASE("only hardware that the machine has is asked about") {
  const Diagnosis desktop =
      diagnose_text("GPU 0: NVIDIA GeForce RTX 4090 (UUID: GPU-11111111-2222-3333-4444-555555555555)\n");
  CHECK(contains(asked_of(desktop), "nvidia-smi -q"));
  for (const char* word : {"InfiniBand", "Fabric Manager", "NVLink", "ibstat"}) {
    CHECK_FALSE(contains(markdown_report(desktop), word));
  }
  const Diagnosis baseboard = diagnose_text(fabric_inputs::hgx_h100_listing());
  CHECK(std::ranges::count(baseboard.questions.unchecked, missing::fm_status.what) == 1);
}

TEST_CASE("a fault of the fabric with no known cause asks for Fabric Manager's side first") {
  const Diagnosis diagnosis = diagnose_text(
      "RuntimeError: Unexpected error from cudaGetDeviceCount(). Error 802: "
      "system not yet initialized\n");
  REQUIRE_FALSE(diagnosis.questions.commands.empty());
  CHECK(contains(diagnosis.questions.commands.front().command, "nvidia-fabricmanager"));
}

TEST_CASE("nothing is asked where the cause is certain, or a whole bundle was sent") {
  const Diagnosis certain = diagnose_text(fabric_inputs::failed_start("10:00:00", fabric_inputs::mismatch));
  REQUIRE(alarms(certain).at(0) == "fm-version-mismatch");
  CHECK_FALSE(certain.requests.empty());
  for (const Diagnosis& diagnosis : {certain, diagnose_bundle("include hgx-h100\nset mlx5_2 width=8")}) {
    CHECK_FALSE(contains(markdown_report(diagnosis), "What to send"));
    CHECK_FALSE(contains(text_report(diagnosis), "Ask for"));
  }
}

TEST_CASE("a finding that is history keeps the action that a site gave its code") {
  const std::string fault = dmesg_line(600, "NVRM: Xid (PCI:0000:3b:00): 31, pid=7, name=python");
  const Machine machine = diagnose_text(quiet_boot() + fault + quiet_boot()).machine;
  const std::string code = "application-fault";
  REQUIRE(finding_of(diagnose(machine, builtin_rulebook()), code).is_history);
  CHECK(finding_of(diagnose(machine, builtin_rulebook()), code).action == Action::none);
  CHECK(
      finding_of(diagnose(machine, builtin_rulebook(), {.actions = {{code, Action::reboot}}}), code).action ==
      Action::reboot);
}

}  // namespace topotriage
