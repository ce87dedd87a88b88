#include "tests/support/wrappers.h"

#include <algorithm>

#include "parsers/bundle/paste_marks.h"
#include "parsers/bundle/unwrapping_reader.h"
#include "parsers/facts/text.h"
#include "tests/support/machines.h"

namespace topotriage {
namespace {

struct Unwrapped {
  std::string text;
  Source source;
  std::vector<InputError> errors;

  uint64_t line_of(std::string_view part) const {
    REQUIRE(contains(text, part));
    return source.line_numbers.in_file(static_cast<uint64_t>(std::ranges::count(before(text, part), '\n')) +
                                       1);
  }
};

Unwrapped unwrap(std::string_view text) {
  Unwrapped result;
  Facts facts;
  MemoryStream stream(text);
  UnwrappingReader reader(stream, facts, result.source);
  for (std::string_view lines = reader.next_lines(); !lines.empty(); lines = reader.next_lines()) {
    result.text += lines;
  }
  result.source.lines = static_cast<uint64_t>(std::ranges::count(result.text, '\n'));
  reader.finish();
  result.errors = facts.errors;
  return result;
}

std::string counting_log(int lines) {
  std::string log;
  for (int second = 1; second <= lines; ++second) {
    log += fmt::format("[{:5}.000000] message {} of this log\n", second, second);
  }
  return log;
}

}  // namespace

TEST_CASE("each wrapper around each kind of text gives the bare text's diagnosis") {
  const Files files = fixture_files("hgx-h100-gpu-off-bus");
  const std::string lspci = files.at("lspci.txt");
  const std::string query = fixture_files("hgx-h100").at("nvidia-smi-query.txt");
  for (const std::string& text :
       {files.at("kernel-this-boot.txt"), lspci.substr(0, lspci.find("\n\n", 6000) + 1),
        query.substr(0, query.find("\n\n", 3000) + 1),
        fixture_files("hgx-a100-fm-mismatch").at("fabricmanager-journal.txt")}) {
    const std::string bare = outline_of(diagnose_text(text));
    for (const Wrapper& wrapper : all_wrappers()) {
      CAPTURE(wrapper.name);
      CAPTURE(text.substr(0, 40));
      if (wrapper.keeps_all) {
        const bool is_same = outline_of(diagnose_text(wrapper.wrap(text))) == bare;
        CHECK(is_same);
      }
    }
  }
}

TEST_CASE("wrappers come off") {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"Link 4: &lt;inactive&#62;<br>a&#x20;&amp;amp;&nbsp;b &copy;\n", "Link 4: <inactive>\na & b &copy;\n"},
      {"<table>\n<tr><td>a</td><td>b</td></tr>\n</table>\n", "a b\n"},
      {"see [code]Pending : Yes[/code]\n", "see\nPending : Yes\n"},
      {"- Mar  2 03:12:07 n3 kernel: a\n2. Mar  2 03:12:08 n3 kernel: b\n",
       "Mar  2 03:12:07 n3 kernel: a\nMar  2 03:12:08 n3 kernel: b\n"},
      {"| 1 | Mar  2 03:12:07 | n3 | `kernel: a` |\n", "Mar  2 03:12:07 n3 kernel: a\n"},
      {R"({"body": "a\r\n\u001b[31mb\tc, and then it was cut)", "a\nb\tc, and then it was cut\n"},
      {R"({"stdout": "a b\nc", "stdout_lines": ["a b", "c"], "rc": 0})", "a b\nc\n"},
      {R"({"host": "n3", "message": "a b"})", "n3: a b\n"},
      {"2026-03-02T03:12:07.4Z stdout P Lin\n2026-03-02T03:12:07.5Z stdout F k\n",
       "2026-03-02T03:12:07.500000000Z Link\n"},
      {"5:19:00.0 3D controller: x\n9:3b:00.0 3D controller: x\n",
       "19:00.0 3D controller: x\n3b:00.0 3D controller: x\n"},
      {"45:    Pending : Yes\n--\n98-GPU 1\n99:    Pending : No\n",
       "    Pending : Yes\n--\nGPU 1\n    Pending : No\n"},
      {"$ nvidia-smi -L No devices were found\n", "$ nvidia-smi -L\nNo devices were found\n"},
      {"b'a\\n\\tb\\n'\n", "a\n\tb\n\n"},
  };
  for (const auto& [text, expected] : cases) {
    CHECK(unwrap(text).text == expected);
  }
}

TEST_CASE("text that only looks wrapped stays as it is") {
  for (const std::string_view text : {
           "17:00.0 PCI bridge: x\n18:00.0 PCI bridge: x\n",
           "10000:e1:00.0 Non-Volatile memory controller: x\n",
           "     0  a table\n     1  with an\n     2  index\n",
           "10: 00 00 00 00\n20: ff ff 00 00\n",
           "12:30:01 started\n13:30:01 ended\n2026-03-02 done\n",
           "0:     Pending : No\n1:     Pending : No\n1:     Pending : No\n",
           "transport/net.cc:12 NCCL WARN\n/var/log/messages:\n/var/log/a.log: No such file\n",
           "Link 4: <inactive>\n<TASK>\n[1,0]<stdout>: a < b && c > d\n<4>[ 1.0] e\n",
           "<process_name>a &amp; b</process_name>\n",
           "|   0  NVIDIA H100 | 00000000:19:00.0 Off |\n",
           R"({"apiVersion": "v1", "message": "a\nb"})"
           "\n",
           "{\n  \"@odata.id\": \"/x\",\n  \"Message\": \"a\\nb\"\n}\n",
           R"([{"realpath": "/sys/devices/pci0000:00", "config": "eJzt"}])"
           "\n",
           R"("GPU 0", "a b")"
           "\n",
           "Mar  2 03:12:07 n3 kernel: [   81.200000] a message that has two stamps and is long enough to be "
           "looked into\n",
           "[ 5000.000000] before\n[    0.000000] a reboot\n[    1.000000] after\n",
       }) {
    const Unwrapped result = unwrap(text);
    CHECK(result.text == text);
    CHECK(result.errors.empty());
  }
}

TEST_CASE("the journal's entries are opened only where a program copied another's output") {
  const auto entry = [](std::string_view program, std::string_view message) {
    return fmt::format(R"({{"SYSLOG_IDENTIFIER":"{}","MESSAGE":"{}"}})"
                       "\n",
                       program, message);
  };
  const std::string own = entry("kernel", "    a") + entry("nv-fabricmanager", "    b") + entry("cron", "c");
  CHECK(unwrap(own + entry("check", "GPU 0") + entry("check", "    d")).text == own + "GPU 0\n    d\n");
}

TEST_CASE("a log that lost its line breaks or its order is put right") {
  const std::string log = counting_log(6);
  CHECK(unwrap(wrapped("one line", log)).text == log);
  CHECK(unwrap(wrapped("reversed", log)).text == log);
  CHECK(unwrap(wrapped("reversed", log)).line_of("message 2") == 5);

  const std::string later_lines = "[    9.000000] first\n    second\n    third\n";
  CHECK(unwrap(later_lines + wrapped("reversed", log)).text == log + later_lines);

  const std::string longer_than_a_batch = counting_log(9000);
  CHECK(unwrap(wrapped("reversed", longer_than_a_batch)).text == longer_than_a_batch);
}

TEST_CASE("a listing that lost its line breaks or its order is a typed error") {
  const std::string query =
      "GPU 00000000:19:00.0\n    Remapped Rows\n        Correctable Error     : 0\n"
      "        Uncorrectable Error   : 1\n        Pending               : Yes\n";
  CHECK(unwrap(query).errors.empty());
  CHECK(contains(unwrap("Hi,\n" + wrapped("one line", query)).errors.at(0).message,
                 "line 2: a listing has lost"));
  CHECK(contains(unwrap(wrapped("reversed", query)).errors.at(0).message, "reverse"));
}

TEST_CASE("lines keep the numbers that they have in the file") {
  const std::string log = counting_log(3);
  CHECK(unwrap(wrapped("comments", log)).line_of("message 3") == 4);
  CHECK(unwrap(wrapped("comments", log)).line_of("state") == 5);
  CHECK(unwrap(wrapped("comments", log)).source.lines == 7);
  CHECK(unwrap(wrapped("json-pretty", log)).line_of("message 2") == 7);

  // Entries lie across the end of a batch.
  const Unwrapped journal = unwrap(wrapped("json-pretty", counting_log(4000)));
  CHECK(std::ranges::count(journal.text, '\n') == 4000);
  CHECK(journal.line_of("message 4000") == 15999);

  // The lines after a wrapper, in the batches that have none.
  CHECK(unwrap("a<br>b<br>c\n" + counting_log(9000)).line_of("message 9000") == 9001);

  const Facts facts = facts_of("Hi,\n" + wrapped("issue", "<nvidia_smi_log>\n<gpu>\n</gnu>\n"));
  CHECK(facts.errors.at(0).message.starts_with("line 2:"));
}

TEST_CASE("nvidia-smi's CSV gives the same findings after a spreadsheet has saved it") {
  for (const std::string_view text : {
           "index, pci.bus_id, remapped_rows.pending\n1, 00000000:3B:00.0, Yes\n",
           "INDEX,Pci.Bus Id , Remapped Rows.Pending\n1,00000000:3B:00.0,Yes\n",
           "index; pci.bus_id; remapped_rows.pending;\n1; 00000000:3B:00.0; Yes;\n",
           "index\tpci.bus_id\tremapped_rows.pending\tRemarks\n1\t00000000:3B:00.0\tYes\tseen\n",
           "\"index\",\" pci.bus_id\",\" remapped_rows.pending\"\n\"1\",\" 00000000:3B:00.0\",\" Yes\"\n",
           "index, pci.bus_id, remapped_rows.pending\n1.0, 00000000:3B:00.0, Yes\n",
       }) {
    CAPTURE(std::string(text));
    CHECK(alarms(diagnose_text(text)) == Codes{"gpu-row-remap-pending"});
  }
  CHECK_FALSE(facts_of("Hello, memory. It is full\nName, Power\n").anything_recognized());
}

TEST_CASE("the label of srun is removed, and its task is kept") {
  CHECK(remove_paste_marks(" 12:     Pending : Yes", false).text == "    Pending : Yes");
  CHECK(remove_paste_marks("1200: NCCL WARN", false).task == 1200);
  CHECK(remove_paste_marks("0: 00: de 10", false).text == "00: de 10");
  CHECK_FALSE(remove_paste_marks("10: 0c 00 00 f0", false).task);
}

TEST_CASE("a progress bar of any length does not hide the message that ends its line") {
  std::string bar = "start\n";
  for (int frame = 0; frame < 20'000; ++frame) {
    bar += "\r 40%|####      | 4/10 [00:04<00:06,  1.00it/s]";
  }
  bar += "\r 50%|#####     | 5/10 it failed\n";
  MemoryStream stream(bar);
  LineReader reader(stream, 300'000);
  CHECK(reader.next_lines() == "start\n");
  CHECK(reader.next_lines().ends_with("it failed\n"));
  CHECK_FALSE(reader.has_cut_a_line());
}

}  // namespace topotriage
