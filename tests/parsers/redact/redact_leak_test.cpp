#include "analyzer/pipeline/analyze.h"
#include "parsers/facts/text.h"
#include "parsers/redact/leak_check.h"
#include "parsers/redact/scrubber.h"
#include "tests/support/redact.h"
#include "tests/support/wrappers.h"

namespace topotriage {
namespace {

const std::string lost_gpu_message = "NVRM: Xid (PCI:0000:3b:00): 79, pid=1, GPU has fallen off the bus.";

}  // namespace

TEST_CASE("redact: no wrapper hides a host name") {
  const std::string line = "Mar  3 18:39:18 saturn7 kernel: " + lost_gpu_message;
  std::vector<std::string> texts = {
      "- " + line,
      "1. `" + line + "`",
      "| when it died | " + line + " |",
      "| Mar  3 18:39:18 | saturn7 | kernel: " + lost_gpu_message + " |",
      "<tr><td>" + line + "</td></tr>",
      "<4>1 2026-03-03T18:39:18.000001Z saturn7 kernel - - - " + lost_gpu_message,
  };
  for (const Wrapper& wrapper : all_wrappers()) {
    texts.push_back(wrapper.wrap(line + "\n"));
  }
  for (const std::string& text : texts) {
    CAPTURE(text);
    const RedactedCopy copy = redact_text(text);
    CHECK(copy.holds("fallen off the bus"));
    CHECK_FALSE(copy.holds("saturn"));
  }
}

TEST_CASE("redact: many hosts stay apart and in order, however the input names them") {
  Files syslog;
  Files pdsh;
  Files folders;
  for (int number = 12; number > 0; --number) {
    const std::string message =
        number == 3 ? lost_gpu_message : "NVRM: Xid (PCI:0000:3b:00): 13, pid=1, Graphics Exception";
    syslog["all.log"] += fmt::format("Mar  3 18:39:18 saturn{:02} kernel: {}\n", number, message);
    pdsh["all.log"] += fmt::format("saturn{:02}: [ 5.000000] {}\n", number, message);
    folders[fmt::format("saturn-node{:02}/dmesg.txt", number)] = fmt::format("[ 5.000000] {}\n", message);
  }
  for (const Files& files : {syslog, pdsh, folders}) {
    const RedactedCopy copy = redact_files(files);
    const Diagnosis diagnosis = analyze(copy.facts);
    CHECK(diagnosis.hosts.size() == 12);
    CHECK(finding_of(diagnosis, "gpu-off-bus").host == "host03");
    CHECK_FALSE(copy.holds("saturn"));
  }
}

TEST_CASE("redact: a known name is replaced in another case, inside a word and in a list of hosts") {
  Scrubber scrubber(Limits().records);
  scrubber.learn_unused_line("Mar  3 18:39:18 saturn7 cron[1]: hello");
  scrubber.learn_line("max@gpu1:~$ dmesg");
  CHECK(scrubber.scrub("SATURN7 saturn7ib0 %2Fsaturn7") == "host1 host1ib0 %2Fhost1");
  CHECK(scrubber.scrub("on saturn[7-9], not cron[7]") == "on host[1-3], not cron[7]");
  CHECK(scrubber.scrub("GPU1 Max maximum saturn71") == "GPU1 Max maximum saturn71");
}

TEST_CASE("redact: a value that is replaced late is replaced in an earlier file too") {
  const std::string xid = "[ 5.0] NVRM: Xid (PCI:0000:3b:00): 79, pid=1, name=";
  const RedactedCopy copy =
      redact_files({{"a.log", xid + "x_a088c2112233, GPU has fallen off the bus.\n"},
                    {"b.log", xid + "a0:88:c2:11:22:33, GPU has fallen off the bus.\n"}});
  CHECK(copy.holds("x_ee0000000001"));
}

TEST_CASE("redact: the search of the copy finds a replaced value in any bytes, and no stand-in") {
  Pseudonyms pseudonyms(Limits().records);
  for (const std::string_view host : {"saturn7.acme.example.org", "host1", "db"}) {
    pseudonyms.replace(Identifier::host, host);
  }
  pseudonyms.replace(Identifier::ip_address, "10.1.2.3");
  const LeakCheck check(pseudonyms);
  CHECK(check.values_not_searched() == 1);
  CHECK(check.find_in("to 10.1.2.3:80") == Identifier::ip_address);
  CHECK_FALSE(check.find_in("host1 db 10.1.2.30 4.10.1.2.3"));

  const std::string across_blocks = std::string(stream_block_size - 3, '\1') + "Saturn7";
  MemoryStream stream(across_blocks);
  CHECK(check.find_in(stream) == Identifier::host);
}

}  // namespace topotriage
