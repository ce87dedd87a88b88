#pragma once

#include <string>
#include <vector>

// Sound inputs for each target to start from, made from the generator and the signature tables.
namespace topotriage::fuzz {

std::vector<std::string> reader_seeds();
std::vector<std::string> pci_seeds();
std::vector<std::string> format_seeds();
std::vector<std::string> register_seeds();
std::vector<std::string> gpu_seeds();
std::vector<std::string> kernel_seeds();
std::vector<std::string> fabric_seeds();
std::vector<std::string> report_seeds();

}  // namespace topotriage::fuzz
