#include "analyzer/report/json_report.h"
#include "analyzer/report/junit.h"
#include "analyzer/report/markdown_report.h"
#include "analyzer/report/text_report.h"
#include "parsers/facts/text.h"
#include "tools/cli/machine_input.h"
#include "tools/cli/output.h"
#include "tools/cli/policy_options.h"

namespace topotriage {
namespace {

std::string render_diagnosis(const Diagnosis& diagnosis, const std::string& format,
                             const Arguments& arguments) {
  const std::string input_name = arguments.operands == std::vector<std::string>{"-"}
                                     ? "standard input"
                                     : list_in_words(arguments.operands, 2);
  if (format == "json") {
    return json_report(diagnosis);
  }
  if (format == "markdown") {
    return markdown_report(diagnosis);
  }
  if (format == "junit") {
    return junit_report(diagnosis, failing_severity(arguments));
  }
  return text_report(diagnosis, {terminal_style(arguments), arguments.has("verbose"), input_name});
}

int run_analyze(const Arguments& arguments) {
  const std::string format = arguments.choice("format", {"text", "json", "markdown", "junit"});
  const Policy policy = policy_given(arguments);
  const std::optional<Severity> failing = failing_severity(arguments);

  const Diagnosis diagnosis = diagnose(read_machine(arguments.operands, arguments), policy);
  if (!was_anything_read(diagnosis.machine)) {
    complain_about(diagnosis.machine.errors);
    if (format == "json" || format == "junit") {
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
      {"format", "FORMAT", "text (the default), json, markdown, html or junit"},
      {"verbose,v", "", "show consequences in full, all evidence, the timeline and every check"}};
  return {"analyze", "INPUT...", "Diagnose one machine from all inputs together; the default command",
          own + output_options() + policy_options() + virtualization_options() + limit_options(),
          run_analyze};
}

}  // namespace topotriage
