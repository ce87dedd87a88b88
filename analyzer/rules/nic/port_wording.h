#pragma once

#include <optional>
#include <string>

#include "analyzer/rules/core/verdicts.h"
#include "analyzer/rules/nic/port_siblings.h"

// How findings speak of a port.
namespace topotriage {

// Starts a finding on one port, or on several at once.
FindingBuilder fail_port(const RdmaPort& port, Verdicts& out);
FindingBuilder fail_ports(const PortGroup& ports, Verdicts& out);

// To start a sentence: "mlx5_2 port 1", "mlx5_2 port 1 and mlx5_5 port 1", "The port", "3 ports".
std::string name_ports(const PortGroup& ports);

// "mlx5_2 port 1 is", "3 ports are".
std::string ports_are(const PortGroup& ports);

// Adds what is known of its card, its board and the GPUs that it serves.
void say_where_adapter_is(const Machine& machine, std::optional<Address> address, const std::string& adapter,
                          FindingBuilder finding);

// The same, and of the cable in it.
void say_where_port_is(const Machine& machine, const RdmaPort& port, FindingBuilder finding);

// Adds the command that asks the firmware why, unless its answer is in the input.
void suggest_link_query(const RdmaPort& port, FindingBuilder finding);

}  // namespace topotriage
