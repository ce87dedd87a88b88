#include "tools/generator/generate.h"

#include "tools/generator/output.h"
#include "tools/generator/server.h"

namespace topotriage::generator {
namespace {

Files text_files(const Server& server) {
  Files files = {{"lspci.txt", lspci_text(server, Hex::no)}};
  for (const Command& command : commands(server)) {
    if (!command.output.empty()) {
      files[command.file] = command.output;
    }
  }
  if (server.fabric == Fabric::rack) {
    files["nodes_config.cfg"] = imex_nodes(server);
  }
  return files;
}

}  // namespace

Files generate(std::string_view description, Form form, const std::string& folder) {
  const Server server = build_server(description, folder);
  switch (form) {
    case Form::directory:
      return collector_files(server);
    case Form::bundle:
      return {{"bundle.tar.gz", tar_gz(collector_files(server))}};
    case Form::dump:
      return {{"dump.json", dump_json(server)}};
    case Form::lspci:
      return {{"lspci.txt", lspci_text(server, Hex::no)}};
    case Form::lspci_hex:
      return {{"lspci.txt", lspci_text(server, Hex::yes)}};
    case Form::text:
      return text_files(server);
  }
  return {};
}

}  // namespace topotriage::generator
