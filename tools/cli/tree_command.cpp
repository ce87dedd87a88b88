#include "analyzer/report/html/drawing.h"
#include "analyzer/report/tree_report.h"
#include "tools/cli/machine_input.h"
#include "tools/cli/output.h"
#include "tools/cli/policy_options.h"
#include "tools/cli/site_rules.h"
#include "tools/cli/snapshot_input.h"

namespace topotriage {
namespace {

int run_tree(const Arguments& arguments) {
  const bool is_svg = arguments.choice("format", {"text", "svg"}) == "svg";
  const Policy policy = policy_given(arguments, rulebook_given(arguments));
  const Diagnosis diagnosis =
      diagnose(read_machine(arguments.operands, arguments), rulebook_given(arguments), policy);
  complain_about(diagnosis.machine.errors);
  if (!was_anything_read(diagnosis.machine)) {
    return exit_cannot_run;
  }
  write_output(arguments,
               is_svg ? svg_report(diagnosis) : tree_report(diagnosis, {terminal_style(arguments)}));
  return exit_ok;
}

}  // namespace

Command tree_command() {
  const Options own = {{"format", "FORMAT", "text (the default) or svg"}};
  return {"tree", "INPUT...", "Draw the machine's GPUs, NICs and links, with the faulty parts marked",
          own + output_options() + snapshot_options(), run_tree};
}

}  // namespace topotriage
