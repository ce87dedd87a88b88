#include <functional>

#include <fmt/ranges.h>

#include "parsers/facts/text.h"
#include "tests/support/machines.h"

namespace topotriage {
namespace {

std::string with_each_line(std::string_view text,
                           const std::function<std::string(std::string_view)>& change) {
  std::string changed;
  for (const std::string_view line : split(text.substr(0, text.rfind('\n')), '\n')) {
    changed += change(line) + "\n";
  }
  return changed;
}

std::string with_replaced(std::string_view text, char old, std::string_view replacement) {
  return fmt::format("{}", fmt::join(split(text, old), replacement));
}

struct PasteForm {
  std::string name;
  std::function<std::string(const std::string&)> apply;
};

PasteForm around_lines(const std::string& name, const std::string& prefix, const std::string& suffix = "") {
  return {name, [=](const std::string& text) {
            return with_each_line(text,
                                  [&](std::string_view line) { return prefix + std::string(line) + suffix; });
          }};
}

std::vector<PasteForm> paste_forms() {
  return {
      {"in an issue",
       [](const std::string& text) {
         return "## Bug\n\nSince Monday we see Xid 79 errors:\n\n```text\n" + text + "```\n\nThanks!\n";
       }},
      {"byte-order mark", [](const std::string& text) { return "\ufeff" + text; }},
      {"no last newline", [](const std::string& text) { return text.substr(0, text.size() - 1); }},
      {"non-breaking spaces", [](const std::string& text) { return with_replaced(text, ' ', "\u00a0"); }},
      {"tabs as spaces", [](const std::string& text) { return with_replaced(text, '\t', "        "); }},
      {"CR", [](const std::string& text) { return with_replaced(text, '\n', "\r"); }},
      around_lines("CRLF", "", "\r"),
      around_lines("quoted", "> "),
      around_lines("quoted twice", "> > "),
      around_lines("indented", "    "),
      around_lines("coloured", "\x1b[1;32m", "\x1b[0m\x1b[K"),
      around_lines("pdsh", "node17: "),
      around_lines("clush, no digit", "gpu-box: "),
      around_lines("kubectl", "2026-03-02T04:00:00.123456789Z "),
      around_lines("kubectl --prefix", "[pod/driver-x1/main] 2026-03-02T04:00:00.123456789Z "),
  };
}

Files one_of_each_kind_of_text() {
  Files files = fixture_files("gb200-not-in-partition");
  for (const char* name : {"kernel-this-boot.txt", "lspci.txt", "nvidia-smi-query.txt"}) {
    files[std::string("dead-gpu-") + name] = fixture_files("hgx-h100-gpu-off-bus").at(name);
  }
  for (const char* name : {"fabricmanager-journal.txt", "fabricmanager-status.txt"}) {
    files[name] = fixture_files("hgx-a100-fm-mismatch").at(name);
  }
  files.erase("lspci.txt");
  return files;
}

const std::string xid_79_line =
    "[  100.5] NVRM: Xid (PCI:0000:9b:00): 79, pid=1, GPU has fallen off the bus.\n";

}  // namespace

TEST_CASE("each form of paste of each kind of text gives the clean file's diagnosis") {
  for (const auto& file : one_of_each_kind_of_text()) {
    const Diagnosis clean = diagnose_files({file});
    CAPTURE(file.first);
    REQUIRE(clean.machine.errors.empty());
    for (const PasteForm& form : paste_forms()) {
      // A node list is told by its file's name, and a file of that name holds nothing else.
      if (file.first == "nodes_config.cfg" && form.name == "in an issue") {
        continue;
      }
      CAPTURE(form.name);
      CHECK(outline_of(diagnose_files({{file.first, form.apply(file.second)}})) == outline_of(clean));
    }
  }
}

TEST_CASE("all outputs in one message give the diagnosis of the separate files") {
  for (const char* name : {"hgx-h100-gpu-off-bus", "hgx-b200-no-ib-umad", "gb300"}) {
    CAPTURE(name);
    std::string message = "Hello,\n\nthe node is down again.\n";
    for (const auto& [file, text] : fixture_files(name)) {
      message += fmt::format("\nHere is {}:\n\n```\n{}```\n", file, text);
    }
    const Diagnosis pasted = diagnose_text(message);
    const Diagnosis separate = diagnose_fixture(name);
    CHECK(alarms(pasted) == alarms(separate));
    CHECK(pasted.verdict == separate.verdict);
    CHECK(pasted.machine.gpus.all.size() == separate.machine.gpus.all.size());
    CHECK(pasted.machine.topology.complexes.size() == separate.machine.topology.complexes.size());
  }
}

TEST_CASE("evidence has the line number of the original") {
  const Diagnosis diagnosis = diagnose_text("Hi,\r\n\r\n> \x1b[31m" + xid_79_line);
  CHECK(finding_of(diagnosis, "gpu-off-bus").evidence.front().line == 3);
}

TEST_CASE("a line that straddles two blocks is read whole") {
  for (size_t filler = (128 << 10) - 60; filler < (128 << 10) + 2; filler += 20) {
    const Diagnosis diagnosis = diagnose_text(std::string(filler, '\n') + xid_79_line);
    CHECK(finding_of(diagnosis, "gpu-off-bus").evidence.front().line == filler + 1);
  }
}

TEST_CASE("prose and commands that mention an error are not evidence") {
  const Diagnosis diagnosis = diagnose_text(
      "Last year a GPU has fallen off the bus (Xid 79), so I checked for it:\n"
      "root@node3:~# dmesg | grep 'NVRM: Xid (PCI:0000:9b:00): 79, GPU has fallen off the bus'\n"
      "$ journalctl | grep NV_WARN_NOTHING_TO_DO\n"
      "I looked for error 802: system not yet initialized, and saw none.\n"
      "Is the fabric manager not running a problem?\n");
  CHECK(diagnosis.findings.empty());
  CHECK(diagnosis.verdict == Verdict::inconclusive);
}

TEST_CASE("the file name that grep adds changes nothing") {
  CHECK(alarms(diagnose_text("/var/log/kern.log:Sep 23 18:37:03 node3 kernel: " + xid_79_line)) ==
        Codes{"gpu-off-bus"});
}

TEST_CASE("journal entries in JSON are read as lines") {
  const Diagnosis diagnosis =
      diagnose_text(R"({"__REALTIME_TIMESTAMP":"1772413220000000","_HOSTNAME":"node3","_TRANSPORT":"kernel",)"
                    R"("MESSAGE":"NVRM: Xid (PCI:0000:9b:00): 79, pid=1, GPU has fallen off the bus."})");
  CHECK(alarms(diagnosis) == Codes{"gpu-off-bus"});
  CHECK(iso_time(diagnosis.machine.timeline.events.front().first.when) == "2026-03-02T01:00:20Z");
}

TEST_CASE("listings of two moments or two machines are a typed error, and invent no missing part") {
  const std::string healthy = fixture_files("hgx-h100").at("lspci.txt");
  for (const char* other : {"hgx-h100-gpu-off-bus", "gb300"}) {
    const Diagnosis diagnosis = diagnose_text(healthy + "\n" + fixture_files(other).at("lspci.txt"));
    CHECK(has_error(diagnosis.machine.errors, ErrorType::input_mixed));
    CHECK_FALSE(has_finding(diagnosis, "gpu-missing"));
    CHECK_FALSE(has_finding(diagnosis, "nvswitch-missing"));
  }
  CHECK(diagnose_text(healthy + "\n" + healthy).machine.errors.empty());
}

TEST_CASE("what cannot be read beside a log is named") {
  const Facts facts = facts_of_files({{"dmesg.txt", xid_79_line},
                                      {"link.txt", "-> ../other.txt"},
                                      {"more.7z", "7z\xbc\xaf'"},
                                      {"._logs.tgz", std::string("\0\5\x16\7\0\2", 6)}});
  REQUIRE(facts.errors.size() == 1);
  CHECK(contains(facts.errors.front().message, "7z"));
  CHECK(facts.sources.size() == 4);
}

TEST_CASE("UTF-16 gets a message that names it") {
  const Facts facts = facts_of(std::string("\xff\xfeN\0V\0", 6));
  REQUIRE(facts.errors.size() == 1);
  CHECK(contains(facts.errors.front().message, "UTF-16"));
}

TEST_CASE("two machines in one paste are told apart") {
  const auto shows_several = [](const std::string& text) { return !diagnose_text(text).hosts.empty(); };
  CHECK(shows_several("node1: " + xid_79_line + "node2: " + xid_79_line));
  CHECK(shows_several("root@node1:~# dmesg\n" + xid_79_line + "root@node2:~# dmesg\n" + xid_79_line));
  const std::string dashes = "---------------\n";
  CHECK(
      shows_several(dashes + "n[1-3] (3)\n" + dashes + xid_79_line + dashes + "n4\n" + dashes + xid_79_line));
  CHECK_FALSE(shows_several("node1: " + xid_79_line + "node1: " + xid_79_line));
  CHECK_FALSE(shows_several("me@login:~$ ssh node2\nroot@node2:~# dmesg\n" + xid_79_line));
}

}  // namespace topotriage
