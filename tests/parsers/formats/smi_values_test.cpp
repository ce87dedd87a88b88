// Values and tables as people hand them in: marked up, cut and wrapped.
#include <algorithm>
#include <string>

#include <fmt/ranges.h>

#include "parsers/facts/text.h"
#include "parsers/formats/remarks.h"
#include "tests/support/diagnose.h"
#include "tests/support/smi_samples.h"

namespace topotriage {
namespace {

std::string remap_query(std::string_view pending) {
  return sample_query(fmt::format(
      "    Remapped Rows\n        Pending  : {}\n        Remapping Failure Occurred : No", pending));
}

void check_is_unknown(const std::string& text) {
  const Diagnosis diagnosis = diagnose_text(text);
  CHECK(diagnosis.verdict == Verdict::inconclusive);
  CHECK(has_error(diagnosis.machine.errors, ErrorType::dump_malformed));
}

std::string wide_table(std::string_view ecc, std::string_view fan, std::string_view power) {
  return fmt::format(
      "| NVIDIA-SMI 570.86.15              Driver Version: 570.86.15      CUDA Version: 12.8     |\n"
      "|   0  NVIDIA H100 80GB HBM3          On  |   00000000:2A:00.0 Off | {:>20} |\n"
      "|{:>4}   31C    P0            {:>4} /  700W |       1MiB /  81559MiB |      0%      Default |\n"
      "|                                         |                        |             Disabled |\n"
      "+-----------------------------------------+------------------------+----------------------+\n",
      ecc, fan, power);
}

// As a terminal does it, or with `at_spaces` as a mail program does.
std::string wrapped_at_80(std::string_view text, bool at_spaces) {
  std::string wrapped;
  for (std::string_view line : split(text, '\n')) {
    while (line.size() > 80) {
      const size_t end = at_spaces ? std::min<size_t>(line.rfind(' ', 80), 80) : 80;
      wrapped.append(line.substr(0, end)).append("\n");
      line = at_spaces ? trim_left(line.substr(end)) : line.substr(end);
    }
    wrapped.append(line).append("\n");
  }
  return wrapped;
}

TEST_CASE("a value is read through the marks around it") {
  for (const std::string_view form :
       {"{}     <===", "**{}**", "`{}`", "{}</pre>", "<b>{}</b>", "{}{{code}}", "{} <-- see here",
        "{} ← this", "{}  (since Monday)", "{} # why?", "{{color:red}}{}{{color}}", "_{}_", "{}[/code]"}) {
    INFO(std::string(form));
    const auto marked = [&](std::string_view value) { return fmt::format(fmt::runtime(form), value); };
    CHECK(without_remarks(marked("Not Active")) == "Not Active");
    CHECK(alarms(diagnose_text(remap_query(marked("Yes")))) == Codes{"gpu-row-remap-pending"});
    CHECK(diagnose_text(remap_query(marked("No"))).verdict == Verdict::clean);
    CHECK(alarms(diagnose_text(sample_query("    Fabric\n        State  : Completed\n        Status : " +
                                            marked("Success"))))
              .empty());
    CHECK(
        has_finding(diagnose_text(sample_query("    Volatile\n        DRAM Uncorrectable : " + marked("2"))),
                    "gpu-memory-uncorrectable"));
  }
  CHECK(has_finding(diagnose_text("**Remapping Failure Occurred : Yes**\n"), "gpu-row-remap-failed"));
}

TEST_CASE("a value that is not understood is never fine") {
  for (const std::string_view value : {"Ye", "Oui", "No -> Yes", "Unknown Error", "[Unknown Error]", "???"}) {
    INFO(std::string(value));
    check_is_unknown(remap_query(value));
    CHECK(tally_of(diagnose_text(remap_query(value)), "gpu-row-remap-pending").passed == 0);
  }
  check_is_unknown(sample_query("    Volatile\n        DRAM Uncorrectable : 1,204"));
  check_is_unknown(sample_query("    Fabric\n        State  : Completed\n        Status : Succ"));
  CHECK(diagnose_text(remap_query("N/A")).verdict == Verdict::clean);
  CHECK(diagnose_text(sample_query("    Addressing Mode : Unknown Error")).verdict == Verdict::clean);
  CHECK(diagnose_text(remap_query("No") + "Reset Required: not that we know of\n").verdict == Verdict::clean);
}

TEST_CASE("an NVLink's state is read through marks, and is unknown when it is gone") {
  const auto with_last_link = [](std::string_view state) {
    return sample_links(0, "NVIDIA H100 80GB HBM3", std::string(18, '+')) +
           sample_links(1, "NVIDIA H100 80GB HBM3", std::string(17, '+')) +
           fmt::format("\t Link 17: {}\n", state);
  };
  for (const std::string_view state :
       {"<inactive>  <===", "**<inactive>**", "&lt;inactive&gt;", "<inactive></pre>"}) {
    INFO(std::string(state));
    CHECK(alarms(diagnose_text(with_last_link(state))) == Codes{"nvlink-inactive"});
  }
  CHECK(diagnose_text(with_last_link("25 GB/s{code}")).verdict == Verdict::clean);
  check_is_unknown(with_last_link(""));
  check_is_unknown(with_last_link("26.5"));
}

TEST_CASE("Blackwell's link counters are judged as DCGM does") {
  const auto with_counter = [](std::string_view line) {
    return diagnose_text(
        sample_links(0, "NVIDIA B200", "") +
        "\t Link 2: Rx packets: 91827364\n\t Link 2: Tx discards: 12\n\t Link 2: Rx Errors: 0\n"
        "\t Link 2: FEC Errors - 0: 51234567890\n\t Link 2: Symbol BER: 15e-255\n" +
        fmt::format("\t Link 2: {}\n", line));
  };
  CHECK(with_counter("Effective BER: 15e-255").verdict == Verdict::clean);
  CHECK(with_counter("Effective BER: 1e-14").verdict == Verdict::clean);
  for (const std::string_view line : {"Symbol Errors: 7", "Effective Errors: 1", "Effective BER: 3e-9",
                                      "Link recovery successful events: 2", "Malformed packet Errors: 4"}) {
    INFO(std::string(line));
    CHECK(alarms(with_counter(line)) == Codes{"nvlink-nonfatal-error"});
  }
}

TEST_CASE("a table that is wrapped at 80 columns says what the whole one does") {
  for (const bool at_spaces : {false, true}) {
    CHECK(diagnose_text(wrapped_at_80(wide_table("0", "N/A", "70W"), at_spaces)).verdict == Verdict::clean);
    const Diagnosis worn = diagnose_text(wrapped_at_80(wide_table("3", "N/A", "70W"), at_spaces));
    CHECK(finding_of(worn, "gpu-memory-uncorrectable").evidence.front().line == 3);
    CHECK(alarms(diagnose_text(wrapped_at_80(wide_table("ERR!", "ERR!", "ERR!"), at_spaces))) ==
          Codes{"gpu-unreadable"});
  }
}

TEST_CASE("a matrix that is wrapped inside its words is whole") {
  for (const std::string_view indentation : {"", " ", "  ", "   ", "    "}) {
    std::string spaced;
    const std::string tabbed = sample_matrix(16, [](int, int) { return "NV18"; });
    for (const std::string_view line : split(tabbed, '\n')) {
      spaced += fmt::format("{}{}\n", indentation, fmt::join(split(line, '\t'), "  "));
    }
    INFO(spaced);
    const Diagnosis diagnosis = diagnose_text(wrapped_at_80(spaced, false));
    REQUIRE(diagnosis.machine.matrix);
    CHECK(diagnosis.machine.matrix->gpus.size() == 16);
    CHECK(diagnosis.machine.matrix->min_nvlinks == 18);
    CHECK_FALSE(diagnosis.machine.matrix->is_partial);
  }
}

TEST_CASE("a table row that is cut, or an ERR! outside any row, is not clean") {
  const std::string healthy = wide_table("0", "N/A", "70W");
  check_is_unknown(healthy + "|   1  NVIDIA H100 80GB HBM3          On  |   00000000:3A:00.0 Off |\n");
  check_is_unknown(healthy + "\n                 ERR! |\n");
  CHECK(alarms(diagnose_text("|ERR!  ERR! ERR!     ERR! / 700W |  1MiB / 81559MiB |  ERR!  Default |\n")) ==
        Codes{"gpu-unreadable"});
  CHECK(has_finding(diagnose_text("|   1  NVIDIA A40    On  | 00000000:XX:00.0 Off |    5 |\n"),
                    "gpu-memory-uncorrectable"));
}

TEST_CASE("a table may show ECC's mode in place of its count") {
  for (const std::string_view mode : {"On", "Off", "N/A"}) {
    CHECK(diagnose_text(wide_table(mode, "N/A", "70W")).verdict == Verdict::clean);
  }
}

TEST_CASE("a UUID that is cut makes no second GPU") {
  std::string query = sample_query("");
  query.insert(query.find(sample_uuid(0)) + 38, "\n");
  CHECK(diagnose_text(query + sample_links(0, "NVIDIA L40S", "")).machine.gpus.all.size() == 1);

  const Machine machine =
      diagnose_text(sample_query("") + "GPU 0: NVIDIA L40S (UUID: GPU-00000001-11\n").machine;
  CHECK(machine.gpus.all.size() == 1);
  CHECK(machine.errors.empty());
}

TEST_CASE("ERR! for the fan or the power alone raises no alarm, and for both it does") {
  CHECK(diagnose_text(wide_table("0", "ERR!", "70W")).verdict == Verdict::clean);
  CHECK(diagnose_text(wide_table("0", "N/A", "ERR!")).verdict == Verdict::clean);
  CHECK(alarms(diagnose_text(wide_table("0", "ERR!", "ERR!"))) == Codes{"gpu-unreadable"});
}

TEST_CASE("seven GPUs are a warning on a host, and not in a container") {
  std::string list;
  for (int gpu = 0; gpu < 7; ++gpu) {
    list += sample_links(gpu, "NVIDIA H100 80GB HBM3", "");
  }
  CHECK(alarms(diagnose_text(list)) == Codes{"gpu-missing"});
  CHECK(alarms(diagnose_text("$ docker run --gpus all cuda nvidia-smi -L\n" + list)) == Codes{"gpu-missing"});
  for (const std::string sign :
       {"$ kubectl exec trainer -- nvidia-smi -L\n", "root@4be1c07a93d2:/# nvidia-smi -L\n",
        "root@serve-7d9c6b58f4-x2kqp:/work# nvidia-smi -L\n", "NVIDIA_VISIBLE_DEVICES=0,1,2,3,4,5,6\n"}) {
    INFO(sign);
    CHECK(alarms(diagnose_text(sign + list)).empty());
  }
}

}  // namespace
}  // namespace topotriage
