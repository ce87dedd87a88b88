#include <algorithm>
#include <set>

#include <boost/filesystem/directory.hpp>
#include <re2/re2.h>

#include "analyzer/report/html/machine_page.h"
#include "analyzer/report/markdown_report.h"
#include "analyzer/report/phrases.h"
#include "analyzer/report/summary.h"
#include "analyzer/report/text_report.h"
#include "analyzer/rules/core/sentences.h"
#include "parsers/facts/text.h"
#include "tests/support/fabric_inputs.h"
#include "tests/support/machines.h"

namespace topotriage {
namespace {

// What is wrong with a message or a fix; empty if nothing is.
std::string flaw_in_wording(const std::string& text) {
  static const RE2 quotation(R"("[^"]*")");
  static const RE2 hole(
      R"(\{\w*\}|(?:^| )\(\)|\( | \)|\w  +\w| [.,;:](?: |$)|[,;:][.,;]|\w\.\.(?: |$)|^[ .,;:])");
  static const RE2 no_subject(R"(^(?:It|Its|They|Their) )");
  std::string own_words = text;
  RE2::GlobalReplace(&own_words, quotation, "Q");
  if (RE2::PartialMatch(own_words, hole)) {
    return "an empty placeholder";
  }
  if (RE2::PartialMatch(own_words, no_subject)) {
    return "no subject";
  }
  const std::vector<std::string_view> sentences = sentences_of(text);
  for (size_t one = 0; one < sentences.size(); ++one) {
    for (size_t other = 0; other < sentences.size(); ++other) {
      if (one != other && is_said_by(sentences[one], sentences[other])) {
        return "a repeated sentence";
      }
    }
  }
  return "";
}

void check_wording_of(const Diagnosis& diagnosis) {
  for (const Finding& finding : diagnosis.findings) {
    for (const std::string& text : {finding.message, finding.fix}) {
      const std::string flaw = text.empty() ? "no text" : flaw_in_wording(text);
      CHECK_MESSAGE(flaw.empty(), fmt::format("{} has {}: {}", finding.code.name, flaw, text));
    }
  }
  for (const std::string& text : {verdict_sentences(diagnosis), topology_sentences(diagnosis.machine)}) {
    CHECK_MESSAGE(flaw_in_wording(text).empty(), text);
  }
}

}  // namespace

TEST_CASE("the test of wording knows each flaw") {
  CHECK(flaw_in_wording("No driver is bound to the 2 GPUs on the bus. No driver is bound to 2 GPUs.") ==
        "a repeated sentence");
  CHECK(flaw_in_wording("Its config space reads all ones.") == "no subject");
  for (const char* text :
       {"Port {port} is down.", "The port  is down.", "It is down ().", "Packets went to ."}) {
    CHECK(flaw_in_wording(text) == "an empty placeholder");
  }
  CHECK(flaw_in_wording("The link runs at x8 (not x16). Reseat the card.").empty());
}

TEST_CASE("no fixture's report repeats a sentence, lacks a subject or has an empty placeholder") {
  size_t findings = 0;
  for (const auto& entry : boost::filesystem::directory_iterator(fixture_path(""))) {
    if (boost::filesystem::is_directory(entry.status())) {
      const Diagnosis diagnosis = diagnose_fixture(entry.path().filename().string());
      check_wording_of(diagnosis);
      findings += diagnosis.findings.size();
    }
  }
  CHECK(findings > 0);
}

TEST_CASE("nor does that of any rule's example") {
  size_t findings = 0;
  for (const Rule& entry : builtin_rulebook().entries()) {
    for (const Example& example : entry.matches) {
      const Diagnosis diagnosis = diagnose_text(std::string(example.text) + "\n");
      check_wording_of(diagnosis);
      findings += diagnosis.findings.size();
    }
  }
  CHECK(findings > 100);
}

TEST_CASE("joined messages say each thing once") {
  const std::string fuller = "No driver is bound to the 2 GPUs on the bus.";
  CHECK(with_new_sentences(fuller, "No driver is bound to 2 GPUs.") == fuller);
  CHECK(with_new_sentences("No driver is bound to 2 GPUs. Why is not shown.", fuller) ==
        fuller + " Why is not shown.");
  CHECK(with_new_sentences("Link 3 is up.", "Link 3 is not up. Link 4 is up.") ==
        "Link 3 is up. Link 3 is not up. Link 4 is up.");
  CHECK(sentences_of("It says \"Lost. Reboot\" (twice. Or more). Do so.").size() == 2);
}

TEST_CASE("a date with no year names its month") {
  const Diagnosis diagnosis = diagnose_text(
      "Oct 16 15:04:44 rack3 kernel: NVRM: Xid (PCI:0000:3b:00): 79, GPU has fallen off the bus.\n");
  CHECK(moment_phrase(diagnosis.findings.at(0).first_seen) == "Oct 16 15:04:44");
}

TEST_CASE("the headline says why there is no all-clear") {
  const Diagnosis unexplained = diagnose_text("[   71.5] mlx5_core 0000:4c:00.0: frobnication failed\n");
  CHECK(contains(verdict_sentences(unexplained), "serious lines that no rule explains"));
  const Diagnosis fragment = diagnose_text(fabric_inputs::unit_status("inactive (dead)", "nvidia-imex"));
  CHECK(contains(verdict_sentences(fragment), "shows too little"));
}

TEST_CASE("the header counts the GPUs, and explains a guest's class") {
  const Machine guest = diagnose_fixture("flat-guest").machine;
  CHECK(machine_phrase(guest).starts_with("HGX A100 with 8 GPUs, virtual machine"));
  CHECK(contains(topology_sentences(guest), "The hypervisor hides"));
  CHECK_FALSE(contains(topology_sentences(diagnose_fixture("hgx-h100").machine), "hypervisor"));
}

TEST_CASE("a reply numbers its steps, and puts a command under the step that it does") {
  const std::string reply = markdown_report(
      diagnose_text("NVRM: Xid (PCI:0000:3b:00): 62, pid=1, 00000000 00000000 00000000 00000000\n"));
  const size_t command = reply.find("\n   sudo nvidia-smi --gpu-reset");
  REQUIRE(command != std::string::npos);
  CHECK(reply.find("\n1. Reset the GPU") < command);
  CHECK(reply.find("\n2. If ", command) != std::string::npos);
}

TEST_CASE("a reply and a page show no folder of the reader's disk") {
  const std::string line = "NVRM: Xid (PCI:0000:3b:00): 79, GPU has fallen off the bus.\n";
  const Diagnosis diagnosis = diagnose_files({{"home/private/first/dmesg.txt", line},
                                              {"home/private/second/dmesg.txt", line},
                                              {"home/private/letter.txt", "Dear support,\n"},
                                              {"home/private/logs.tar.gz", "\x1f\x8b\x08"}});
  REQUIRE_FALSE(diagnosis.machine.errors.empty());
  for (const std::string& report : {markdown_report(diagnosis), html_report(diagnosis)}) {
    CHECK(contains(report, "/dmesg.txt, line 1"));
    CHECK(contains(report, "letter.txt"));
    CHECK_FALSE(contains(report, "private"));
  }
}

}  // namespace topotriage
