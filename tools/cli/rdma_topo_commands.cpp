#include "analyzer/report/rdma_topo/commands.h"
#include "tools/cli/machine_input.h"
#include "tools/cli/output.h"

namespace topotriage {
namespace {

Options dump_file_options() {
  return Options{{"sysfs-dump-file,F", "INPUT", "an input, as rdma_topo takes it; any kind will do"}} +
         limit_options();
}

Options acs_line_options() {
  return Options{{"dry-run,n", "", "changes nothing: this command only ever prints"}} +
         virtualization_options() + dump_file_options();
}

Machine read_operands_and_dump_files(const Arguments& arguments) {
  std::vector<std::string> inputs = arguments.values("sysfs-dump-file");
  inputs.insert(inputs.end(), arguments.operands.begin(), arguments.operands.end());
  return read_machine(inputs, arguments);
}

template <CommandOutput (*answer)(const Machine&)>
int run_as_rdma_topo(const Arguments& arguments) {
  return finish_with(answer(read_operands_and_dump_files(arguments)));
}

int run_topo(const Arguments& arguments) {
  return arguments.has("json") ? run_as_rdma_topo<rdma_topo::topo_json>(arguments)
                               : run_as_rdma_topo<rdma_topo::topo_text>(arguments);
}

}  // namespace

Command topo_command() {
  const Options options =
      Options{{"json,j", "", "print JSON"}} + virtualization_options() + dump_file_options();
  return {"topo",  "INPUT...", "List each GPU with its NICs, as rdma_topo does",
          options, run_topo,   "topology"};
}

Command check_command() {
  return {"check", "INPUT...", "Check ACS, ATS and IOMMU groups, as rdma_topo does; exit 100 if one fails",
          virtualization_options() + dump_file_options(), run_as_rdma_topo<rdma_topo::check>};
}

Command dump_command() {
  return {"dump", "INPUT...", "Print the PCI devices as a dump that rdma_topo reads", dump_file_options(),
          run_as_rdma_topo<rdma_topo::dump>};
}

Command setpci_acs_command() {
  return {"setpci-acs", "INPUT...", "Print the setpci lines that put ACS right until the next boot",
          acs_line_options(), run_as_rdma_topo<rdma_topo::setpci_lines>};
}

Command write_grub_acs_command() {
  return {"write-grub-acs", "INPUT...", "Print the GRUB setting that puts ACS right at boot",
          acs_line_options(), run_as_rdma_topo<rdma_topo::grub_lines>};
}

}  // namespace topotriage
