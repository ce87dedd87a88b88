#include "parsers/formats/log/log_prefix.h"

#include <algorithm>
#include <random>

#include "parsers/facts/text.h"
#include "parsers/rulebook/literal_set.h"
#include "tests/support/diagnose.h"

namespace topotriage {

TEST_CASE("every known prefix leaves the same message") {
  const std::string message = "pcieport 0000:00:01.1: AER: enabled";
  for (const std::string prefix :
       {"",
        "[  123.456789] ",
        "[  +0.000844] ",
        "[Fri Apr  5 21:29:39 2024] ",
        "[Feb25 13:59] ",
        "[五 4月  5 21:29:39 2024] ",
        "[   12.000001][ T1946] ",
        "<4>[   12.5] ",
        "2024-11-15T12:02:03,470068+00:00 ",
        "kern  :warn  : 2024-11-15T12:02:03,470068+00:00 ",
        "kern  :notice: [   1.5] ",
        "6,3964,206764307,-;",
        "kern: warning: [2025-01-02T03:04:05.5Z]: ",
        "Sep 23 18:37:03 host1 kernel: ",
        "Sep  3 18:37:03.123456 host1 kernel: [ 34.19] ",
        "Sep 23 18:37:03 ",
        "april 24 01:02:03 host1 kernel: ",
        "11月 15 14:15:47 host1 kernel: ",
        "2026-03-02T01:00:20+0000 host1 kernel: ",
        "Mon 2026-03-02 01:00:20 UTC host1 kernel: ",
        "[ 12.5] host1 kernel: ",
        "host1 kernel: ",
        "<3>1 2026-03-02T01:00:20.5Z host1 kernel - - - ",
        "<3>1 2026-03-02T01:00:20+01:00 host1 kernel - - [a b=\"c\\]\"][d] [ 34.19] ",
        "kernel: ",
        "\t"}) {
    CAPTURE(prefix);
    const std::string line = prefix + message;
    CHECK(split_log_prefix(line).message == message);
  }
}

TEST_CASE("a prefix gives its host, tag and clocks") {
  const LogLine line = split_log_prefix(
      "Feb  2 00:00:10 node3 nv-fabricmanager[77]: [Feb 02 2025 00:00:09] [ERROR] [tid 7] no");
  CHECK(line.host == "node3");
  CHECK(line.tag == "nv-fabricmanager");
  CHECK(line.message == "[ERROR] [tid 7] no");
  CHECK(iso_time(line.when) == "2025-02-02T00:00:09");
  CHECK(split_log_prefix("6,1,2500000,-;text").when.uptime == std::chrono::milliseconds(2500));
  CHECK(split_log_prefix("sie 25 00:00:00 h kernel: x").when.local ==
        split_log_prefix("Aug 25 00:00:00 h kernel: x").when.local);
}

TEST_CASE("lines of listings have no prefix") {
  for (const char* line :
       {"0000:00:01.0 PCI bridge: Intel", "Status: Success", "[SN] Serial number: MT1", "GPU 0: NVIDIA H100",
        "NVRM: Xid (PCI:0000:01:00): 79", "[ERROR] no", "[12] Timeout"}) {
    CAPTURE(line);
    CHECK_FALSE(split_log_prefix(line).has_prefix);
    CHECK_FALSE(starts_with_time_stamp(line));
  }
}

TEST_CASE("the literal set finds exactly what a plain search finds") {
  std::mt19937 random(7);
  const auto random_text = [&](size_t size) {
    std::string text(size, ' ');
    std::ranges::generate(text, [&] { return "aB"[random() % 2]; });
    return text;
  };
  for (size_t round = 0; round < 200; ++round) {
    const size_t shortest = LiteralSet::shortest_literal + (round % 4);
    const std::vector<std::string> literals = {random_text(shortest), random_text(shortest + 1),
                                               random_text(shortest + 3)};
    const LiteralSet set({literals.begin(), literals.end()});
    const std::string text = random_text(random() % 120);
    std::vector<size_t> found;
    set.find_all(text, found);
    for (size_t i = 0; i < literals.size(); ++i) {
      CHECK((std::ranges::count(found, i) > 0) == contains(text, literals[i]));
    }
    CHECK(set.find_any(text).has_value() == !found.empty());
  }
}

}  // namespace topotriage
