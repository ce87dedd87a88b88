#include "analyzer/report/rdma_topo/answer.h"

#include "analyzer/compat/rdma_topo_layout.h"
#include "analyzer/report/escape.h"

namespace topotriage::rdma_topo {

CommandOutput deliver(const Answer& answer, const Machine& machine) {
  constexpr int exit_failed = 100;
  std::vector<std::string> errors;
  errors.reserve(machine.errors.size() + answer.errors.size());
  for (const InputError& error : machine.errors) {
    errors.push_back(typed_error(error.type, fmt::format("{}: {}", error.source, error.message)));
  }
  errors.insert(errors.end(), answer.errors.begin(), answer.errors.end());

  CommandOutput output{.out = answer.text};
  for (const std::string& caveat : answer.caveats) {
    output.err += fmt::format("topotriage: {}\n", printable(caveat));
  }
  // rdma_topo prints its errors on standard output.
  std::string& stream = answer.is_for_programs && !answer.text.empty() ? output.err : output.out;
  for (const std::string& error : errors) {
    stream += fmt::format("E: {}\n", printable(error));
  }
  output.exit_code = answer.has_failed_check || !errors.empty() ? exit_failed : 0;
  return output;
}

}  // namespace topotriage::rdma_topo
