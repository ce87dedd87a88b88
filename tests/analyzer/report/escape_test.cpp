// Customers' text stays text in every output.
#include "analyzer/report/escape.h"

#include <algorithm>

#include <expat.h>

#include "analyzer/report/check_fabric.h"
#include "analyzer/report/cluster_feed.h"
#include "analyzer/report/diff_report.h"
#include "analyzer/report/fleet_json.h"
#include "analyzer/report/fleet_report.h"
#include "analyzer/report/html/drawing.h"
#include "analyzer/report/html/fleet_page.h"
#include "analyzer/report/html/machine_page.h"
#include "analyzer/report/json_report.h"
#include "analyzer/report/junit.h"
#include "analyzer/report/markdown_report.h"
#include "analyzer/report/regress_report.h"
#include "analyzer/report/tree_report.h"
#include "tests/support/small_machine.h"

namespace topotriage {
namespace {

// Something for each destination. Every output must still show the word "evil".
const std::string hostile_line = "=<evil>\"'&evil;]]>[evil](x)|```\x1b]0;x\x07\xc2\x9b\xe2\x80\xae\xff";
const std::string hostile_text = hostile_line + std::string("\0\r\n", 3) + "```\n# evil\n";

// Through the parsers: in a process name, a log line, VPD and the files' names.
Diagnosis diagnose_hostile_files() {
  const std::string description = fmt::format(
      "{0}set nics vpd.SN={1}\nset mlx5_0 width=8\nlog 03:00:00 NVRM: Xid (PCI:{{gpu0.pci}}): 31, pid=7, "
      "name={1}, "
      "Ch 00000008, MMU Fault: {1}\n",
      small_machine, hostile_line);
  Files files;
  for (const auto& [name, content] : generator::generate(description, generator::Form::text)) {
    files[hostile_text + name] = content;
  }
  return diagnose_files(files);
}

// Past the parsers, so that no renderer relies on what they happen to remove.
Diagnosis with_hostile_fields(Diagnosis diagnosis) {
  const std::string& text = hostile_text;
  const Evidence evidence{text, 1, text};
  Machine& machine = diagnosis.machine;
  machine.host.name = machine.host.product = machine.platform.name = machine.platform.reason = text;
  machine.host.driver_version = {text};
  machine.matrix = {.gpus = {0}, .nics = {text}, .cells = {{"X", text}}};
  machine.errors = {{ErrorType::input_truncated, text, text}};
  for (auto& [address, device] : machine.pci.devices) {
    device.slot = device.model = text;
    device.rdma_names = {text};
  }
  for (Gpu& gpu : machine.gpus.all) {
    gpu.name = gpu.serial = gpu.uuid = gpu.vbios_version = text;
    gpu.fabric.state = {FabricState::completed};
    gpu.fabric.status = {text};
  }
  for (NicBoard& board : machine.nic_boards) {
    board.serial = board.model = text;
  }
  machine.timeline.events.push_back({.kind = Event("xid"), .variant = text, .first = {.evidence = evidence}});
  Finding finding{.code = Code("gpu-off-bus"),
                  .severity = Severity::error,
                  .message = text,
                  .brief = text,
                  .fix = text,
                  .commands = {text},
                  .devices = {pci_address("14:00.0")},
                  .evidence = {evidence}};
  diagnosis.findings = {finding, finding};
  diagnosis.findings.back().caused_by = 0;
  diagnosis.verdict = Verdict::fault;
  diagnosis.harmless = diagnosis.unchecked = diagnosis.requests = diagnosis.questions.unchecked = {text};
  return diagnosis;
}

struct HostileInputs {
  std::vector<Diagnosis> diagnoses;
  Difference difference;
  Fleet fleet;
};

const HostileInputs& hostile_inputs() {
  static const HostileInputs inputs = [] {
    const Diagnosis parsed = diagnose_hostile_files();
    HostileInputs made{.diagnoses = {parsed, with_hostile_fields(parsed)}};
    const Snapshot usual = snapshot_of(parsed);
    Snapshot odd = snapshot_of(made.diagnoses.back());
    odd.findings.push_back({hostile_text, Severity::error});  // as from a saved report
    made.difference = compare_snapshots(usual, odd);
    FleetBuilder builder(3, {.keeps_details = true});
    builder.add(0, hostile_text, usual);
    builder.add(1, hostile_text, odd);
    builder.add_unread(2, hostile_text, odd.errors);
    made.fleet = builder.finish();
    made.fleet.outliers.push_back({1, Address{}, hostile_text, hostile_text, hostile_text, hostile_text});
    made.fleet.departures[{Address{}, hostile_text, hostile_text, hostile_text, hostile_text}] = {1};
    made.fleet.history = FleetHistory{.fresh = {{hostile_text, hostile_text}},
                                      .moved = {{hostile_text, hostile_text, hostile_text}}};
    made.fleet.cliques.push_back({hostile_text, hostile_text, {1}});
    return made;
  }();
  return inputs;
}

void check_is_inert(std::string_view output) {
  INFO(printable(line_with(output, "evil")));
  CHECK(contains(output, "evil"));
  CHECK(
      std::ranges::none_of(output, [](char c) { return static_cast<unsigned char>(c) < ' ' && c != '\n'; }));
  for (const std::string_view part : {"\xc2\x9b", "\xe2\x80\xae", "\xff", "\n# evil"}) {
    CHECK_FALSE(contains(output, part));
  }
}

void check_markup_is_inert(std::string_view output) {
  check_is_inert(output);
  for (const std::string_view part : {"<evil", "\"'", "&evil;", "]]>"}) {
    CHECK_FALSE(contains(output, part));
  }
}

void check_xml_is_inert(std::string_view output) {
  check_markup_is_inert(output);
  XML_Parser parser = XML_ParserCreate("UTF-8");
  CHECK(XML_Parse(parser, output.data(), static_cast<int>(output.size()), 1) == XML_STATUS_OK);
  XML_ParserFree(parser);
}

void check_markdown_is_inert(std::string_view output) {
  check_is_inert(output);
  std::string_view fence;
  for (std::string_view line : split(output, '\n')) {
    line = trim_left(line);  // a block inside a numbered step is indented
    const std::string_view ticks = consume_while(line, [](char c) { return c == '`'; });
    if (fence.empty() && ticks.size() >= 3) {
      fence = ticks;
    } else if (fence.empty()) {
      CHECK_FALSE((contains(line, "<evil>") || contains(line, "[evil]") || contains(line, ")|")));
    } else if (ticks.size() >= fence.size() && line.empty()) {
      fence = {};
    }
  }
  CHECK(fence.empty());
}

void check_json_is_inert(std::string_view output) {
  check_is_inert(output);
  CHECK(contains(output, R"(=<evil>\"'&evil;]]>[evil](x)|```\u001b]0;x\u0007\u009b\u202e\ufffd)"));
}

}  // namespace

TEST_CASE("each escape leaves plain text alone and disarms the rest") {
  CHECK(printable("größe 大") == "größe 大");
  CHECK(printable("a\x1b[2J\n\xff\xe2\x80\xae\xe2\x80\x8f") == R"(a\x1b[2J\x0a\xff\u202e\u200f)");
  CHECK(escape_markup("<a b='c'>\"&") == "&#60;a b=&#39;c&#39;&#62;&#34;&#38;");
  CHECK(escape_markdown("*a* [b] | @c x://y") == R"(\*a\* \[b\] \| @&#8288;c x:&#8288;//y)");
  CHECK(csv_cell(" =1+1") == "\"' =1+1\"");
  CHECK(csv_cell("a,\"b\"") == R"("a,""b""")");
}

TEST_CASE("hostile text comes through the parsers, so the tests below have something to catch") {
  const Diagnosis& diagnosis = hostile_inputs().diagnoses.front();
  const Finding& fault = finding_of(diagnosis, "application-fault");
  CHECK(contains(fault.evidence.at(0).text, "name==<evil>"));
  CHECK(contains(fault.evidence.at(0).source, "<evil>"));
  CHECK(contains(diagnosis.machine.nic_boards.at(0).serial.value_or(""), "<evil>"));
}

TEST_CASE("hostile text stays text in each report of a machine") {
  for (const Diagnosis& diagnosis : hostile_inputs().diagnoses) {
    check_is_inert(text_report(diagnosis, {.input_name = hostile_text}));
    check_is_inert(text_report(diagnosis, {.is_verbose = true}));
    check_is_inert(tree_report(diagnosis));
    check_markup_is_inert(html_report(diagnosis, hostile_text));
    check_xml_is_inert(svg_report(diagnosis));
    check_xml_is_inert(junit_report(diagnosis, Severity::warning));
    check_markdown_is_inert(markdown_report(diagnosis));
    check_json_is_inert(json_report(diagnosis));
  }
  const CommandOutput fabric = check_fabric(hostile_inputs().diagnoses.back().machine);
  check_is_inert(fabric.out + fabric.err);
}

TEST_CASE("hostile text stays text in a diff") {
  const Difference& difference = hostile_inputs().difference;
  REQUIRE_FALSE(difference.changes.empty());
  check_is_inert(diff_text(difference, hostile_text, {}));
  check_markdown_is_inert(diff_markdown(difference, hostile_text));
  check_xml_is_inert(diff_junit(difference, hostile_text));
  check_json_is_inert(diff_json(difference));
}

TEST_CASE("hostile text stays text in each report of a fleet") {
  const Fleet& fleet = hostile_inputs().fleet;
  check_is_inert(fleet_text(fleet, {}, /*is_verbose=*/true));
  check_markup_is_inert(fleet_html(fleet, builtin_rulebook()));
  check_markdown_is_inert(fleet_markdown(fleet));
  check_xml_is_inert(fleet_junit(fleet, Severity::warning));
  check_json_is_inert(fleet_json(fleet));
  check_is_inert(fleet_prometheus(fleet));
  check_is_inert(fleet_line(fleet) + fleet_line_each(fleet));

  std::string csv = fleet_csv(fleet);
  CHECK(std::erase(csv, '\r') == fleet.machines.size() + 1);
  check_is_inert(csv);
  CHECK(contains(csv, "\n\"'=<evil>\"\"'"));
  CHECK_FALSE(contains(csv, ",\"="));
}

TEST_CASE("hostile text stays text in the results of regress") {
  const std::vector<RegressCase> cases = {{hostile_text, RegressCase::Outcome::changed, {hostile_text}}};
  check_is_inert(regress_text(cases, {}));
  check_xml_is_inert(regress_junit(cases));
  check_json_is_inert(regress_json(cases));
}

}  // namespace topotriage
