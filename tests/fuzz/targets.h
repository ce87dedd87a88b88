#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace topotriage::fuzz {

struct Target {
  std::string_view name;

  // Takes any bytes through to the rendered reports. Throws std::logic_error if a promise is broken.
  void (*run)(std::string_view input);

  std::vector<std::string> (*generate_seeds)();
};

const std::vector<Target>& targets();

// The files of inputs/NAME by name: forms that the generator does not write, and what fuzzing has found.
std::map<std::string, std::string> kept_inputs(const Target& target);

std::string read_file(const std::string& path);

}  // namespace topotriage::fuzz
