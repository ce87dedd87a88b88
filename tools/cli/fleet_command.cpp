#include <algorithm>
#include <set>

#include "analyzer/report/cluster_feed.h"
#include "analyzer/report/fleet_json.h"
#include "analyzer/report/fleet_report.h"
#include "analyzer/report/html/fleet_page.h"
#include "tools/cli/fleet_input.h"
#include "tools/cli/output.h"
#include "tools/cli/policy_options.h"
#include "tools/cli/site_rules.h"
#include "tools/cli/snapshot_input.h"

namespace topotriage {
namespace {

std::string render_fleet(const Fleet& fleet, const std::string& format, const Arguments& arguments) {
  if (format == "line") {
    return arguments.has("verbose") ? fleet_line_each(fleet) : fleet_line(fleet);
  }
  if (format == "prometheus") {
    return fleet_prometheus(fleet);
  }
  if (format == "csv") {
    return fleet_csv(fleet);
  }
  if (format == "html") {
    return fleet_html(fleet, rulebook_given(arguments));
  }
  if (format == "markdown") {
    return fleet_markdown(fleet);
  }
  if (format == "junit") {
    return fleet_junit(fleet, failing_severity(arguments));
  }
  return fleet_text(fleet, terminal_style(arguments), arguments.has("verbose"));
}

int run_fleet(const Arguments& arguments) {
  const std::string format =
      arguments.choice("format", {"text", "json", "csv", "html", "markdown", "junit", "prometheus", "line"});
  const std::optional<Severity> failing = failing_severity(arguments);
  refuse_to_overwrite_input(arguments);
  const Fleet fleet = read_fleet(arguments, /*keeps_details=*/format == "html");
  if (format == "json") {
    write_output(arguments, [&](const auto& write_part) { write_fleet_json(fleet, write_part); });
  } else {
    write_output(arguments, render_fleet(fleet, format, arguments));
  }

  if (std::ranges::none_of(fleet.machines, &FleetMachine::was_read)) {
    return exit_cannot_run;
  }
  std::set<int> exit_codes;
  for (const FleetMachine& machine : fleet.machines) {
    exit_codes.insert(exit_code_for(machine.verdict, !machine.errors.empty(), failing));
  }
  return exit_codes.contains(exit_finding) ? exit_finding : *exit_codes.rbegin();
}

}  // namespace

Command fleet_command() {
  const Options own = {
      {"format", "FORMAT", "text (the default), json, csv, html, markdown, junit, prometheus or line"},
      {"nodes", "FILE", "host names that should be among the inputs; the others never answered"},
      {"baseline", "INPUT", "a good machine, or its JSON report, to hold every machine to"},
      {"previous", "FILE", "the JSON of an earlier run; may be repeated, oldest first"},
      {"verbose,v", "", "name every machine and every outlier; with --format line, a line for each machine"}};
  return {"fleet", "INPUT...", "Group many machines by root cause, and find the odd ones",
          own + output_options() + fail_on_options() + snapshot_options(), run_fleet};
}

}  // namespace topotriage
