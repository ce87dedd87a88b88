#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analyzer/model/machine.h"

// Shell lines that differ between distributions. Where the input does not show the host's, Ubuntu's line is
// given and says so, and the others' follow as comments.
namespace topotriage {

// An empty one stands for no command, but for `debian`, where it stands for Ubuntu's.
struct CommandByDistribution {
  std::string ubuntu;
  std::string debian;
  std::string red_hat;
  std::string suse;
};

std::vector<std::string> distribution_commands(const Machine& machine, const CommandByDistribution& command);

// The same, given the names of packages.
std::vector<std::string> install_commands(const Machine& machine, const CommandByDistribution& packages);

std::vector<std::string> initramfs_commands(const Machine& machine);

// Adds KEY=VALUE to the kernel's command line. `name` is for the file that holds it, where there is one.
std::vector<std::string> boot_argument_commands(const Machine& machine, std::string_view name,
                                                std::string_view key, std::string_view value);

// Rule files write "sudo apt-get install NAMES" and "sudo update-initramfs -u" for every distribution.
std::vector<std::string> translate_debian_commands(const Machine& machine,
                                                   const std::vector<std::string>& commands);

}  // namespace topotriage
