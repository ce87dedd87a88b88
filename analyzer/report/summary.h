#pragma once

#include <string>

#include "analyzer/rules/core/diagnosis.h"

// What a report says of the whole, before and after its findings. Customers' text in it is not yet escaped.

namespace topotriage {

// "HGX H100 with 8 GPUs, bare metal, driver 550.90.07"; empty if the input shows none of it.
std::string machine_phrase(const Machine& machine);

// "We found 1 root cause and 1 warning. 12 checks passed."
std::string verdict_sentences(const Diagnosis& diagnosis);

// "GPUs share PCIe switches with their NICs (class inline): 8 GPU-NIC pairs on 2 NUMA nodes. ..."; empty if
// the input shows neither a PCI tree nor a matrix.
std::string topology_sentences(const Machine& machine);

// "Fabric Manager is needed: ... It is running."; empty if there is nothing to say.
std::string fabric_manager_sentences(const Machine& machine);

}  // namespace topotriage
