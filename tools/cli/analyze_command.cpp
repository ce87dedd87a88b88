#include "analyzer/pipeline/analyze.h"
#include "analyzer/report/cluster_feed.h"
#include "analyzer/report/file_names.h"
#include "analyzer/report/html/machine_page.h"
#include "analyzer/report/json_report.h"
#include "analyzer/report/junit.h"
#include "analyzer/report/markdown_report.h"
#include "analyzer/report/text_report.h"
#include "parsers/facts/text.h"
#include "tools/cli/machine_input.h"
#include "tools/cli/output.h"
#include "tools/cli/policy_options.h"
#include "tools/cli/site_rules.h"
#include "tools/cli/snapshot_input.h"

namespace topotriage {
namespace {

// A report that may be sent on leaves out the folders of this disk.
std::string name_of_inputs(const Diagnosis& diagnosis, std::vector<std::string> inputs, FileNames names) {
  for (std::string& input : inputs) {
    if (input == "-") {
      input = "standard input";
    } else if (names == FileNames::short_names) {
      input = short_file_name(diagnosis.machine, input);
    }
  }
  return list_in_words(inputs, 2);
}

std::string render_diagnosis(const Diagnosis& diagnosis, const std::string& format,
                             const Arguments& arguments) {
  if (format == "json") {
    return json_report(diagnosis);
  }
  if (format == "markdown") {
    return markdown_report(diagnosis);
  }
  if (format == "html") {
    return html_report(diagnosis, name_of_inputs(diagnosis, arguments.operands, FileNames::short_names));
  }
  if (format == "line") {
    return line_report(diagnosis);
  }
  if (format == "prometheus") {
    return prometheus_report(diagnosis);
  }
  if (format == "junit") {
    return junit_report(diagnosis, failing_severity(arguments));
  }
  return text_report(diagnosis, {terminal_style(arguments), arguments.has("verbose"),
                                 name_of_inputs(diagnosis, arguments.operands, FileNames::whole_paths)});
}

Settings settings_given(const Arguments& arguments) {
  Settings settings{.virtualization = virtualization_given(arguments),
                    .policy = policy_given(arguments, rulebook_given(arguments))};
  if (arguments.has("baseline")) {
    const std::string name = arguments.value("baseline");
    settings.baseline = {name, SnapshotLoader(arguments).load(name)};
  }
  return settings;
}

int run_analyze(const Arguments& arguments) {
  const std::string format =
      arguments.choice("format", {"text", "json", "markdown", "html", "junit", "prometheus", "line"});
  const std::optional<Severity> failing = failing_severity(arguments);

  const Settings settings = settings_given(arguments);
  const Diagnosis diagnosis = analyze(read_facts(arguments.operands, arguments), settings);
  if (!was_anything_read(diagnosis.machine)) {
    complain_about(diagnosis.machine.errors);
    if (format != "text" && format != "markdown" && format != "html") {
      write_output(arguments, render_diagnosis(diagnosis, format, arguments));
    }
    return exit_cannot_run;
  }
  write_output(arguments, render_diagnosis(diagnosis, format, arguments));
  return exit_code_for(diagnosis.verdict, !diagnosis.machine.errors.empty(), failing);
}

}  // namespace

Command analyze_command() {
  const Options own = {
      {"format", "FORMAT", "text (the default), json, markdown, html, junit, prometheus or line"},
      {"baseline", "INPUT", "a good machine, or its JSON report, that says what to expect"},
      {"verbose,v", "",
       "show consequences in full, all evidence, the timeline, every check and all that the input lacks"}};
  return {"analyze", "INPUT...", "Diagnose one incident from all inputs together; the default command",
          own + window_options() + output_options() + fail_on_options() + snapshot_options(), run_analyze};
}

}  // namespace topotriage
