#pragma once

#include "analyzer/model/machine.h"
#include "analyzer/report/command_output.h"

// The commands that stand in for rdma_topo. docs/rdma_topo.md lists where they differ from it.
namespace topotriage::rdma_topo {

CommandOutput topo_text(const Machine& machine);
CommandOutput topo_json(const Machine& machine);
CommandOutput check(const Machine& machine);
CommandOutput dump(const Machine& machine);
CommandOutput setpci_lines(const Machine& machine);
CommandOutput grub_lines(const Machine& machine);

}  // namespace topotriage::rdma_topo
