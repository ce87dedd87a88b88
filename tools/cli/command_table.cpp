// Every command. Each is defined in the file of its subject.
#include "tools/cli/command.h"

namespace topotriage {

Command analyze_command();
Command tree_command();
Command explain_command();
Command rma_command();
Command redact_command();
Command rules_command();
Command diff_command();
Command collector_command();
Command signatures_command();
Command fleet_command();
Command regress_command();
Command topo_command();
Command check_command();
Command dump_command();
Command setpci_acs_command();
Command write_grub_acs_command();
Command check_fabric_command();
Command labels_command();

const std::vector<Command>& commands() {
  static const std::vector<Command> all = {
      // One machine
      analyze_command(),
      tree_command(),
      explain_command(),
      rma_command(),
      redact_command(),

      // Many machines
      diff_command(),
      fleet_command(),
      regress_command(),

      // In place of rdma_topo
      topo_command(),
      check_command(),
      dump_command(),
      setpci_acs_command(),
      write_grub_acs_command(),

      // In place of other tools
      check_fabric_command(),
      labels_command(),

      // The program itself
      rules_command(),
      collector_command(),
      signatures_command(),
  };
  return all;
}

}  // namespace topotriage
