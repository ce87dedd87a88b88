#include "analyzer/pipeline/analyze.h"
#include "analyzer/report/rma_report.h"
#include "tools/cli/machine_input.h"
#include "tools/cli/output.h"
#include "tools/cli/policy_options.h"
#include "tools/cli/site_rules.h"
#include "tools/cli/snapshot_input.h"

namespace topotriage {
namespace {

int run_rma(const Arguments& arguments) {
  constexpr int exit_no_part = 1;
  const std::string format = arguments.choice("format", {"text", "markdown", "json"});
  const Settings settings{.virtualization = virtualization_given(arguments),
                          .policy = policy_given(arguments, rulebook_given(arguments))};
  const Diagnosis diagnosis = analyze(read_facts(arguments.operands, arguments), settings);
  complain_about(diagnosis.machine.errors);
  const std::vector<SuspectPart> parts = suspect_parts(diagnosis);
  const bool was_read = was_anything_read(diagnosis.machine);
  if (format == "json") {
    write_output(arguments, rma_json(diagnosis, parts));
  } else if (was_read) {
    write_output(arguments, format == "markdown" ? rma_markdown(diagnosis, parts)
                                                 : rma_text(diagnosis, parts, terminal_style(arguments)));
  }
  if (!was_read) {
    return exit_cannot_run;
  }
  return parts.empty() ? exit_no_part : exit_ok;
}

}  // namespace

Command rma_command() {
  const Options own = {{"format", "FORMAT", "text (the default), markdown or json"}};
  return {"rma", "INPUT...",
          "List the parts to inspect or replace, with what a vendor asks for; exit 1 if none",
          own + window_options() + output_options() + snapshot_options(), run_rma};
}

}  // namespace topotriage
