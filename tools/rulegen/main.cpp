// rulegen FOLDER FILE...: checks the built-in rule files, and writes them into FOLDER as C++.
#include <fstream>
#include <iostream>
#include <sstream>

#include "parsers/rulebook/rule_loader.h"
#include "tools/rulegen/sources.h"

namespace topotriage {
namespace {

std::string text_of_file(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

// A file that keeps its time causes no recompilation.
void write_if_changed(const std::string& path, const std::string& source) {
  const std::string text = "// Made by tools/rulegen from analyzer/rules/*/*.toml.\n" + source;
  if (text_of_file(path) != text && !(std::ofstream(path, std::ios::binary) << text << std::flush)) {
    throw Failure(ErrorType::output_failed, "cannot write " + path);
  }
}

void generate_sources(const std::string& folder, std::span<char*> paths) {
  std::vector<RuleFile> files;
  for (const char* path : paths) {
    files.push_back({path, text_of_file(path)});
  }
  const std::shared_ptr<const Rulebook> rulebook = load_builtin_rules(files);
  write_if_changed(folder + "/ids.h", ids_header(*rulebook));
  write_if_changed(folder + "/tables.cpp", tables_source(*rulebook));
  write_if_changed(folder + "/checks.cpp", checks_source(*rulebook));
  write_if_changed(folder + "/readers.cpp", readers_source(*rulebook));
}

}  // namespace
}  // namespace topotriage

int main(int argc, char** argv) {
  if (argc < 3) {
    std::cerr << "usage: rulegen FOLDER FILE...\n";
    return 2;
  }
  try {
    topotriage::generate_sources(argv[1], {argv + 2, argv + argc});
  } catch (const std::exception& failure) {
    std::cerr << "error: " << failure.what() << '\n';
    return 1;
  }
  return 0;
}
