#pragma once

#include "analyzer/compare/rma/suspect_part.h"

// Each gives a part with its identity, and with what is missing of it.
namespace topotriage {

// `gpu` may be empty, if the input does not say which it is.
SuspectPart describe_gpu_part(const Machine& machine, const Gpu& gpu);

// `port` is one of the card's, or null.
SuspectPart describe_nic_part(const Machine& machine, std::optional<Address> address, const RdmaPort* port);
SuspectPart describe_cable_part(const RdmaPort& port);

// For a DIMM, a supply or a fan, which a label names.
SuspectPart describe_labelled_part(PartKind kind, const std::string& label);

SuspectPart describe_pci_part(const Machine& machine, PartKind kind, Address address);

// Adds the criteria, and what the vendor wants beside the identity. The part has its findings by now.
void add_grounds_for_return(SuspectPart& part, const Gpu* gpu);

}  // namespace topotriage
