#include "analyzer/model/labels.h"
#include "analyzer/report/check_fabric.h"
#include "tools/cli/machine_input.h"
#include "tools/cli/output.h"

namespace topotriage {
namespace {

int run_check_fabric(const Arguments& arguments) {
  const Machine machine = read_machine(arguments.operands, arguments);
  complain_about(machine.errors);
  if (machine.has_error(ErrorType::input_mixed)) {  // one machine's GPUs would hide the other's
    constexpr int exit_query_failed = 1;
    return exit_query_failed;
  }
  return finish_with(check_fabric(machine));
}

int run_labels(const Arguments& arguments) {
  const bool is_released = arguments.choice("imex-algorithm", {"a", "b"}) == "b";
  const Machine machine = read_machine(arguments.operands, arguments);
  complain_about(machine.errors);
  if (!was_anything_read(machine) || machine.has_error(ErrorType::input_mixed)) {
    return exit_cannot_run;
  }
  const Labels labels =
      derive_labels(machine, is_released ? ImexAlgorithm::uuid_v5 : ImexAlgorithm::go_random);
  for (const auto& [key, value] : labels.values) {
    write_standard_output(fmt::format("{}={}\n", key, value));
  }
  for (const std::string& reason : labels.why_missing) {
    complain(reason);
  }
  return exit_ok;
}

}  // namespace

Command check_fabric_command() {
  return {"check-fabric", "INPUT...", "Print each GPU's fabric state as NVIDIA's check-fabric does",
          limit_options(), run_check_fabric};
}

Command labels_command() {
  const Options own = {
      {"imex-algorithm", "NAME",
       "how the IMEX domain's UUID is derived: a (Go's math/rand, the default) or b (a version 5 "
       "UUID, as in device plugin v0.17.0)"}};
  return {"labels", "INPUT...", "Print the Kubernetes labels for the NVLink clique and IMEX domain",
          own + limit_options(), run_labels};
}

}  // namespace topotriage
