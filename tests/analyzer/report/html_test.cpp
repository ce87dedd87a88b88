#include "analyzer/report/html/drawing.h"
#include "analyzer/report/html/event_list.h"
#include "analyzer/report/html/fleet_page.h"
#include "analyzer/report/html/heat_map.h"
#include "analyzer/report/html/layout.h"
#include "analyzer/report/html/machine_page.h"
#include "tests/support/small_machine.h"

namespace topotriage {
namespace {

std::string drawn_part(const std::string& page, std::string_view address) {
  return line_with(page, fmt::format("data-address=\"{}\"", address));
}

void check_boxes_are_apart(const PlacedGroup& group) {
  for (size_t first = 0; first < group.nodes.size(); ++first) {
    const Box& a = group.nodes[first].box;
    CHECK((a.x > 0 && a.y > 0 && a.right() < group.box.width && a.bottom() < group.box.height));
    for (size_t second = 0; second < first; ++second) {
      const Box& b = group.nodes[second].box;
      CHECK((a.right() <= b.x || b.right() <= a.x || a.bottom() <= b.y || b.bottom() <= a.y));
    }
  }
}

}  // namespace

TEST_CASE("the page gives the verdict and the causes before the picture, and marks the parts") {
  const Diagnosis diagnosis = diagnose_fixture("hgx-h100-gpu-off-bus");
  const std::string page = html_report(diagnosis);
  std::string_view rest = page;
  for (const std::string_view next :
       {"✕ fault", "gpu-off-bus", "<summary>Evidence", "Led to SXid 20034", "pcie-link-width-degraded",
        "<svg", "<h2>Timeline", "What was checked"}) {
    INFO(next);
    REQUIRE(contains(rest, next));
    rest = after(rest, next);
  }
  CHECK(contains(drawn_part(page, "0000:9b:00.0"), "class=\"part gpu error\""));
  CHECK(contains(drawn_part(page, "0000:9b:00.0"), "data-findings=\"0"));
  CHECK(contains(drawn_part(page, "0000:9b:00.0"), "✕ 1 · gpu-off-bus"));
  CHECK(contains(drawn_part(page, "0000:3a:00.0"), "unmarked\" data-address"));
  CHECK(contains(line_with(page, "class=\"link warning\""), ">x8<"));
  CHECK(contains(line_with(page, "<b>Xid 45</b>"), "on 7 GPUs, 28 times"));
  CHECK(contains(line_with(page, "<b>Xid 79</b>"), "data-findings=\"0\""));
  for (const std::string_view reference : {"src=", "href=", "url(", "@import"}) {
    CHECK_FALSE(contains(page, reference));
  }
}

TEST_CASE("no two parts of a drawing overlap, and none leaves its group") {
  for (const char* fixture : {"gb300-acs-default", "flat-guest"}) {
    INFO(fixture);
    const Picture picture = picture_of(diagnose_fixture(fixture));
    const Layout layout = lay_out(picture);
    REQUIRE_FALSE(layout.groups.empty());
    for (const PlacedGroup& group : layout.groups) {
      check_boxes_are_apart(group);
    }
    const bool has_pairings = contains(inline_drawing(picture).text, "class=\"pairing\"");
    CHECK(has_pairings == std::string_view(fixture).starts_with("gb300"));
  }
}

TEST_CASE("a page for an input that shows nothing gives no all-clear and no picture") {
  const std::string page = html_report(diagnose_text("It is slow.\n"));
  CHECK(contains(page, "? inconclusive"));
  CHECK_FALSE(contains(page, "<svg"));
}

TEST_CASE("the heat map sets a weak pair and a missing cell apart") {
  Machine machine;
  machine.matrix = {.gpus = {0, 1, 2},
                    .cells = {{"X", "NV18", "NV16"}, {"NV18", "X", "SYS"}, {"NV16", "", "X"}},
                    .max_nvlinks = 18,
                    .is_partial = true};
  const std::string map = html_heat_map(machine).text;
  CHECK(contains(map, R"(<td class="heat5">NV18</td><td class="heat4">NV16</td>)"));
  CHECK(contains(map, R"(<td class="faint">?</td>)"));
  CHECK(contains(map, "between NUMA nodes"));
  CHECK_FALSE(contains(map, "PIX"));
}

TEST_CASE("the timeline keeps boots apart, and the latest events of a long log") {
  Diagnosis diagnosis;
  for (int code = 0; code < 205; ++code) {
    diagnosis.machine.timeline.events.push_back(
        {.kind = Event("xid"), .code = code, .boot = code < 100 ? -1 : 0});
  }
  const std::string timeline = html_timeline(diagnosis).text;
  CHECK(contains(timeline, "5 earlier events left out"));
  CHECK(contains(before(after(timeline, "1 boot earlier"), "Latest boot"), "Xid 99<"));
  CHECK(contains(after(timeline, "Latest boot"), "Xid 204<"));
}

TEST_CASE("ACS evidence names its ports, and the boot argument stands bare") {
  Diagnosis diagnosis = diagnose_fixture("gb300-acs-default");
  diagnosis.machine.host.kernel_release = "6.15.0";
  diagnosis = diagnose(diagnosis.machine, builtin_rulebook());
  const Finding& finding = diagnosis.findings.at(0);
  CHECK(finding.evidence.at(0).text.starts_with(to_string(finding.devices.at(0)) + " ACSCtl:"));
  CHECK(contains(html_report(diagnosis, ""), "<pre>pci=config_acs=&#34;xx111x0@0008:00:00.0;xx110x1@"));

  diagnosis.machine.host.kernel_release = "6.12.1";  // mishandles the argument
  CHECK(diagnose(diagnosis.machine, builtin_rulebook()).findings.at(0).boot_argument.empty());
}

TEST_CASE("on the fleet page each node stands under its own advice, and opens to its evidence") {
  FleetBuilder builder(2, {.keeps_details = true});
  for (const size_t node : {0, 1}) {
    const FindingWords words{.fix = fmt::format("Fix {}.", node),
                             .evidence = {{"/home/me/dmesg.txt", 7, fmt::format("line of {}", node)}}};
    builder.add(node, "input",
                {.host = fmt::format("n{}", node),
                 .verdict = Verdict::fault,
                 .findings = {{.code = "gpu-xid", .severity = Severity::error, .words = words}}});
  }
  const std::string page = fleet_html(builder.finish(), builtin_rulebook());
  CHECK(contains(before(after(page, "Fix 1."), "</ul>"), R"(href="#node-1")"));
  CHECK_FALSE(contains(before(after(page, "Fix 1."), "</ul>"), R"(href="#node-0")"));
  CHECK(contains(before(after(page, R"(id="node-1")"), "</aside>"), "line of 1"));
  CHECK_FALSE(contains(page, "/home/me"));
}

TEST_CASE("the fleet page puts each node under its causes, and an unread one not among the clean") {
  FleetBuilder builder(3);
  builder.add(0, "a", {.host = "good", .verdict = Verdict::clean});
  builder.add(
      1, "b",
      {.host = "bad",
       .verdict = Verdict::fault,
       .findings = {{"gpu-off-bus", Severity::error}, {"pcie-link-width-degraded", Severity::warning}}});
  builder.add_unread(2, "junk", {{ErrorType::input_unreadable, "junk", "it is empty"}});
  const std::string page = fleet_html(builder.finish(), builtin_rulebook());
  const auto grid = [&](std::string_view title) { return before(after(page, title), "</article>"); };
  CHECK(contains(grid("✕ 1 node</span> gpu-off-bus"), "</span> bad"));
  CHECK(contains(grid("▲ 1 node</span> pcie-link-width-degraded"), "</span> bad"));
  CHECK(contains(grid("? 1 node</span> no answer"), "</span> junk"));
  CHECK(contains(grid("✓ 1 node</span> clean"), "</span> good"));
  CHECK(contains(page, "class=\"verdict fault\""));
  CHECK(contains(page, "it is empty"));
}

}  // namespace topotriage
