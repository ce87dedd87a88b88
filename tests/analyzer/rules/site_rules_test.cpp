#include "analyzer/pipeline/analyze.h"
#include "analyzer/pipeline/rule_examples.h"
#include "parsers/facts/text.h"
#include "parsers/rulebook/rule_loader.h"
#include "tests/support/diagnose.h"
#include "tests/support/kernel_samples.h"

namespace topotriage {
namespace {

constexpr std::string_view pump_rule = R"([[rule]]
code     = "site-pump-stalled"
meaning  = "A coolant pump stopped."
severity = "error"
blames   = "hardware"
action   = "inspect-hardware"
log      = "kernel"
cue      = "has stalled"
pattern  = 'pump (?P<pump>\S+) has stalled'
distinct = ["pump"]
message  = "Pump {pump} stalled{times}."
fix      = "Look at it."
commands = ["pumpctl show {pump}"]
match    = [{ line = 'cdu: pump 2 has stalled', pump = "2" }]
no_match = ['cdu: no pump has stalled']
)";

constexpr std::string_view pump_recovery = R"(cleared_by = ["site-pump-runs"]
[[rule]]
event    = "site-pump-runs"
log      = "kernel"
cue      = "runs again"
pattern  = 'pump (?P<pump>\S+) runs again'
distinct = ["pump"]
match    = ['pump 2 runs again']
no_match = ['the fan runs again']
)";

std::shared_ptr<const Rulebook> site_rulebook(const std::string& text) {
  return load_site_rules(builtin_rulebook(), {{"site.toml", text}});
}

Diagnosis diagnose_by(const Rulebook& rulebook, const std::string& log) {
  InputReader reader({.rulebook = &rulebook});
  read_files({{"dmesg.txt", log}}, reader);
  return analyze(reader.finish());
}

// The complaint about pump_rule with one text replaced.
std::string complaint_after(std::string_view old_text, std::string_view new_text) {
  std::string text(pump_rule);
  text.replace(text.find(old_text), old_text.size(), new_text);
  try {
    const auto rulebook = site_rulebook(text);
    return failed_example(rulebook->entries().back(), *rulebook).value_or("");
  } catch (const Failure& failure) {
    CHECK(failure.type == ErrorType::usage);
    return failure.what();
  }
}

}  // namespace

TEST_CASE("a site's entry makes a finding, with its captures as text") {
  const auto rulebook = site_rulebook(std::string(pump_rule));
  const std::string log =
      dmesg_line(5, "cdu: pump $(id) has stalled") + dmesg_line(9, "cdu: pump $(id) has stalled");
  const Diagnosis diagnosis = diagnose_by(*rulebook, log);
  const Finding& finding = finding_of(diagnosis, "site-pump-stalled");
  CHECK(finding.message == "Pump $(id) stalled, twice.");
  CHECK(finding.commands == Codes{"pumpctl show '$(id)'"});
  CHECK(diagnosis.verdict == Verdict::fault);
  CHECK(alarms(diagnose_text(log)).empty());
}

TEST_CASE("only a later line about the same part clears a site's finding") {
  const auto rulebook = site_rulebook(fmt::format("{}{}", pump_rule, pump_recovery));
  const std::string stall = dmesg_line(50, "pump 2 has stalled");
  CHECK(alarms(diagnose_by(*rulebook, stall + dmesg_line(60, "pump 2 runs again"))).empty());
  CHECK(alarms(diagnose_by(*rulebook, stall + dmesg_line(60, "pump 3 runs again"))).size() == 1);
  CHECK(alarms(diagnose_by(*rulebook, dmesg_line(40, "pump 2 runs again") + stall)).size() == 1);
}

TEST_CASE("at_least keeps a site's entry quiet below its count") {
  const auto rulebook = site_rulebook(std::string(pump_rule) + "at_least = 2\n");
  const std::string once = dmesg_line(50, "pump 2 has stalled");
  CHECK(alarms(diagnose_by(*rulebook, once)).empty());
  CHECK(alarms(diagnose_by(*rulebook, once + dmesg_line(60, "pump 2 has stalled"))).size() == 1);
}

TEST_CASE("a site's cause puts a built-in finding under its own") {
  const auto rulebook =
      site_rulebook(std::string(pump_rule) + R"(explains = [{ codes = ["gpu-off-bus"], within = "1m" }])");
  const std::string stall = dmesg_line(50, "pump 2 has stalled");
  CHECK(finding_of(diagnose_by(*rulebook, stall + xid_line(70, "3b", 79)), "gpu-off-bus").caused_by == 0);
  CHECK(!finding_of(diagnose_by(*rulebook, stall + xid_line(700, "3b", 79)), "gpu-off-bus").caused_by);
}

TEST_CASE("a site can declare harmless a line that comes in storms") {
  const auto rulebook = site_rulebook(R"([[rule]]
harmless  = "the burn-in test provokes it"
log       = "kernel"
cue       = "name=burnin"
pattern   = 'Xid .*: 48, pid=\d+, name=burnin'
overrides = ["xid"]
match     = ['NVRM: Xid (PCI:0000:3b:00): 48, pid=7, name=burnin, DBE']
no_match  = ['NVRM: Xid (PCI:0000:3b:00): 79, pid=7, name=burnin, lost']
)");
  const Diagnosis provoked =
      diagnose_by(*rulebook, "NVRM: Xid (PCI:0000:3b:00): 48, pid=7, name=burnin, DBE");
  CHECK(provoked.findings.empty());
  CHECK(provoked.harmless == Codes{"the burn-in test provokes it"});
  CHECK(alarms(diagnose_by(*rulebook, "NVRM: Xid (PCI:0000:3b:00): 79, pid=7, name=burnin, lost")) ==
        Codes{"gpu-off-bus"});
}

TEST_CASE("a mistake in a rule file gets its line and a suggestion") {
  struct Mistake {
    std::string_view old_text, new_text, place, words;
  };
  CHECK(complaint_after("Look at it.", "See.").empty());
  for (const Mistake& mistake : std::initializer_list<Mistake>{
           {"severity", "severty", "site.toml:4:", "did you mean 'severity'"},
           {"\"hardware\"", "\"hardwear\"", "site.toml:5:", "'hardware'"},
           {"site-pump", "pump", "site.toml:2:", "site-pump-stalled"},
           {"site-pump-stalled", "gpu-off-bus", "site.toml:3:", "already defined"},
           {"\"has stalled\"", "\"stall\"", "site.toml:8:", "7 bytes"},
           {"(?P<pump>\\S+)", "(?P<pump>\\S+", "site.toml:9:", "not valid"},
           {"Pump {pump}", "Pump {pumps}", "site.toml:11:", "'pump'"},
           {"'pump (?P<pump>\\S+) has stalled'", "\"pump \\S\"", "site.toml:9:", "single quotes"},
           {"pump = \"2\"", "pump = \"3\"", "site.toml:14:", "is '2', not '3'"},
           {"cdu: pump 2", "cdu: fan 2", "site.toml:14:", "does not match"},
           {"cdu: pump 2", "Mar 02 03:12:07 node01 cdu[7]: pump 2", "site.toml:14:", "log = \"service\""},
           {"no pump has", "pump 3 has", "site.toml:15:", "no_match"},
           {"distinct", "reader = \"read_xid\"\ndistinct", "site.toml:10:", "C++"},
           {"distinct", "cleared_by = \"fm-configurd\"\ndistinct", "site.toml:10:", "'fm-configured'"}}) {
    const std::string complaint = complaint_after(mistake.old_text, mistake.new_text);
    CAPTURE(complaint);
    CHECK(complaint.starts_with(mistake.place));
    CHECK(contains(complaint, mistake.words));
  }
}

}  // namespace topotriage
