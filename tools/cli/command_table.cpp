// Every command. Each is defined in the file of its subject.
#include "tools/cli/command.h"

namespace topotriage {

Command analyze_command();

const std::vector<Command>& commands() {
  static const std::vector<Command> all = {
      // One machine
      analyze_command(),

      // Many machines

      // In place of other tools

      // The program itself
  };
  return all;
}

}  // namespace topotriage
