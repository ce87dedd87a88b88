#include <algorithm>

#include "parsers/facts/text.h"
#include "tests/support/diagnose.h"
#include "tests/support/kernel_samples.h"
#include "tests/support/redact.h"

namespace topotriage {
namespace {

constexpr std::string_view diag_rule =
    "+---------------------------+------------------------------------------------+\n";

// As dcgmi cuts it.
std::string diag_rows(std::string_view name, std::string_view text) {
  std::string rows;
  for (size_t at = 0; at < text.size(); at += 45) {
    rows += fmt::format("| {:<26}| {:<47}|\n", at == 0 ? name : "", text.substr(at, 45));
  }
  return rows;
}

std::string diag_table(const std::string& rows) {
  return fmt::format("{0}{1}{2}{3}{0}", diag_rule, diag_rows("Diagnostic", "Result"),
                     diag_rows("Inforom", "Pass"), rows);
}

std::string failed_diag(std::string_view message) {
  return diag_table(diag_rows("GPU Memory", "Pass - GPUs: 0, 1") + diag_rows("", "Fail - GPU: 2") +
                    diag_rows("Warning", message));
}

std::string exported(std::string_view metric, std::string_view value, std::string_view host = "rack4") {
  return fmt::format(
      R"(DCGM_{}{{gpu="2",UUID="GPU-1111aaaa-2222",pci_bus_id="00000000:3B:00.0",Hostname="{}",pod="secret-job"}} {})"
      "\n",
      metric, host, value);
}

constexpr std::string_view health_json = R"({
	"body" : 
	{
		"GPU" : 
		{
			"children" : { "3" : { "children" : { "Errors" : { "children" : { "Memory system" : {
				"overflow" : [ "A pending retired page has been", "detected in GPU 3." ],
				"value" : "Warning" } } } }, "value" : "Warning" } }
		},
		"Overall Health" : { "value" : "Warning" }
	},
	"header" : [ "Health Monitor Report" ]
}
)";

}  // namespace

TEST_CASE("DCGM: the message decides the code, wherever the table cuts it") {
  for (size_t shift = 0; shift < 45; shift += 4) {
    const std::string table = failed_diag(fmt::format(
        "GPU 2 {} Detected clocks event due to thermal violation in GPU 2.", std::string(shift, 'x')));
    std::string squeezed = table;
    squeezed.erase(
        std::unique(squeezed.begin(), squeezed.end(), [](char a, char b) { return a == ' ' && b == ' '; }),
        squeezed.end());
    CHECK(alarms(diagnose_text(table)) == Codes{"gpu-slowdown"});
    CHECK(alarms(diagnose_text(squeezed)) == Codes{"gpu-slowdown"});
  }
}

TEST_CASE("DCGM: passes count only in a whole table") {
  const std::string table = diag_table(diag_rows("PCIe", "Pass - All") + diag_rows("EUD Test", "Skip - All"));
  CHECK(diagnose_text(table).verdict == Verdict::clean);
  CHECK(diagnose_text(table.substr(0, table.size() - diag_rule.size())).verdict == Verdict::inconclusive);
  CHECK(diagnose_text(diag_table(diag_rows("PCIe", "Fai"))).verdict == Verdict::inconclusive);
}

TEST_CASE("DCGM: a failure with no message or an unknown one is still a failure") {
  CHECK(alarms(diagnose_text(diag_table(diag_rows("pcie", "Fail") + diag_rows("", "GPU0: Pass")))) ==
        Codes{"dcgm-test-failed"});
  const Diagnosis unknown =
      diagnose_text(failed_diag("GPU 2 is unwell. Check DCGM and system logs for errors. Reset GPU."));
  CHECK(alarms(unknown) == Codes{"dcgm-test-failed"});
  CHECK(contains(unknown.findings.front().message, "is unwell"));
  CHECK(alarms(diagnose_text("Error: Unable to complete diagnostic for group 0. Return: (-21)\n")) ==
        Codes{"dcgm-test-failed"});
}

TEST_CASE("DCGM: a setting, a remark and another program's table raise no alarm") {
  CHECK(alarms(diagnose_text(failed_diag("Persistence mode for GPU 2 is currently disabled."))).empty());
  CHECK(alarms(diagnose_text(diag_table(diag_rows("Info", "GPU 2 had no NvLink errors")))).empty());
  CHECK(diagnose_text("| lint | Fail |\n| Warning | too long |\n").findings.empty());
}

TEST_CASE("DCGM: nvidia-smi gives its GPU an address, and an Xid its usual code") {
  const Diagnosis diagnosis = diagnose_files({{"diag.txt", failed_diag("GPU 2 Detected XID 79 for GPU 2")},
                                              {"gpus.csv", "index, pci.bus_id\n2, 00000000:3B:00.0\n"}});
  CHECK(alarms(diagnosis) == Codes{"gpu-off-bus"});
  CHECK(diagnosis.findings.front().devices == std::vector{pci_address("0000:3b:00.0")});
}

TEST_CASE("DCGM: a fault of one numbered GPU explains none of another") {
  const auto cause_of_repair_on = [](int gpu) {
    const std::string repair = diag_rows("Warning", fmt::format("GPU {} row remappings are pending", gpu));
    const std::string error = diag_rows("Warning", "GPU 2 had an uncontained error");
    return finding_of(diagnose_text(diag_table(error + repair)), "gpu-row-remap-pending").caused_by;
  };
  CHECK(cause_of_repair_on(2).has_value());
  CHECK_FALSE(cause_of_repair_on(3).has_value());
}

TEST_CASE("DCGM: JSON gives error numbers and serials, and what precedes a cut is kept") {
  const std::string json =
      R"({"DCGM Diagnostic": {"test_categories": [{"tests": [{"name": "memory", "results": [
  {"entity_group": "GPU", "entity_id": 2, "status": "Fail",
   "warnings": [{"error_id": 80, "warning": "in new words"}]}]}]}]},
  "entity_groups": [{"entities": [{"entity_id": 2, "serial_num": "1650000000042"}], "entity_group": "GPU"}]}
)";
  const Diagnosis whole = diagnose_text(json);
  CHECK(finding_of(whole, "gpu-row-remap-failed").evidence.front().line == 3);
  REQUIRE(whole.machine.gpus.at_index(2) != nullptr);
  CHECK(whole.machine.gpus.at_index(2)->serial == "1650000000042");
  const Diagnosis cut = diagnose_text(before(json, "\"entity_groups"));
  CHECK(alarms(cut) == Codes{"gpu-row-remap-failed"});
  CHECK(has_error(cut.machine.errors, ErrorType::input_truncated));
  CHECK_FALSE(redact_text(json).holds("1650000000042"));
}

TEST_CASE("DCGM: a health report as JSON, and another document with a body") {
  CHECK(alarms(diagnose_text(health_json)) == Codes{"gpu-row-remap-pending"});
  CHECK(facts_of("{\n \"body\": {\n  \"size\": 3\n }\n}\n").gpu.dcgm_outputs.empty());
  redact_text(health_json);
}

TEST_CASE("DCGM: an incident in the host engine's log is over once the driver is loaded again") {
  const std::string incident =
      "2026-03-02 03:12:07.412 ERROR [812:830] [[Health]] Detected a FAILURE in health system Memory: "
      "'Detected 1 "
      "volatile double-bit ECC error(s) in GPU 2.'\n";
  const auto with_load_on = [&](std::string_view day) {
    return alarms(diagnose_files(
        {{"nv-hostengine.log", incident},
         {"kernel.txt", fmt::format("{}T08:00:00+0000 rack4 kernel: {}\n", day, driver_load_message)}}));
  };
  CHECK(with_load_on("2026-03-01") == Codes{"gpu-memory-uncorrectable"});
  CHECK(with_load_on("2026-03-04").empty());
}

TEST_CASE("dcgm-exporter: faults, blanks and counters") {
  const auto alarms_of = [](const std::string& text) { return alarms(diagnose_text(text)); };
  CHECK(alarms_of(exported("FI_DEV_XID_ERRORS", "79")) == Codes{"gpu-off-bus"});
  CHECK(alarms_of(exported("FI_DEV_XID_ERRORS", "0")).empty());
  CHECK(alarms_of(exported("FI_DEV_ROW_REMAP_FAILED", "1")) == Codes{"gpu-row-remap-failed"});
  CHECK(alarms_of(exported("FI_DEV_ROW_REMAP_FAILURE", "9223372036854775794")).empty());
  CHECK(alarms_of(exported("FI_DEV_CLOCK_THROTTLE_REASONS", "4")).empty());
  CHECK(alarms_of(exported("FI_DEV_CLOCK_THROTTLE_REASONS", "4") +
                  exported("FI_DEV_CLOCK_THROTTLE_REASONS", "136")) == Codes{"gpu-slowdown"});
  const std::string replays = exported("FI_DEV_PCIE_REPLAY_COUNTER", "70");
  CHECK(alarms_of(replays + replays).empty());
  CHECK(alarms_of(replays + exported("FI_DEV_PCIE_REPLAY_COUNTER", "900")) == Codes{"pcie-corrected-errors"});
  CHECK(diagnose_text(exported("FI_DEV_XID_ERRORS", "45") + exported("FI_DEV_ROW_REMAP_FAILURE", "0"))
            .verdict == Verdict::inconclusive);
}

TEST_CASE("dcgm-exporter: each host has its own series") {
  const std::string scrape =
      exported("FI_DEV_XID_ERRORS", "0", "rack4") + exported("FI_DEV_XID_ERRORS", "48", "rack5");
  const Diagnosis diagnosis = diagnose_text(scrape);
  CHECK(diagnosis.hosts.size() == 2);
  CHECK(alarms(diagnosis) == Codes{"gpu-memory-uncorrectable"});
  CHECK(diagnosis.findings.front().host == "rack5");
  const RedactedCopy copy = redact_text(scrape);
  CHECK_FALSE(copy.holds("rack5"));
  CHECK_FALSE(copy.holds("secret-job"));
}

}  // namespace topotriage
