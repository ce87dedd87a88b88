#pragma once

#include <string>
#include <vector>

#include "analyzer/model/machine.h"
#include "analyzer/report/command_output.h"

namespace topotriage::rdma_topo {

// What a command has to say, before it is put on the two streams.
struct Answer {
  std::string text;
  bool is_for_programs = false;  // JSON or shell lines, which an "E:" line would spoil
  bool has_failed_check = false;
  std::vector<std::string> errors;
  std::vector<std::string> caveats;
};

// Adds the input's own errors. Any error or failed check gives exit code 100.
CommandOutput deliver(const Answer& answer, const Machine& machine);

}  // namespace topotriage::rdma_topo
