#pragma once

#include <string>
#include <vector>

// Sound inputs for each target to start from, made from the generator and the rules' examples.
namespace topotriage::fuzz {

std::vector<std::string> reader_seeds();
std::vector<std::string> pci_seeds();
std::vector<std::string> listing_seeds();
std::vector<std::string> register_seeds();
std::vector<std::string> log_seeds();
std::vector<std::string> job_seeds();
std::vector<std::string> rule_seeds();
std::vector<std::string> report_seeds();

}  // namespace topotriage::fuzz
