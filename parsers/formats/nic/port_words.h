#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "parsers/formats/text_parser.h"

// What the parsers of port tools share. Each tool spells the same states in its own way.
namespace topotriage {

// "active" for "PORT_ACTIVE (4)" or "Active". Empty for what is no state, such as "unknown".
std::string port_state_of(std::string_view word);

// "LinkUp" for "LINK_UP (5)"; an unknown word stays as it is.
std::string physical_state_of(std::string_view word);

// "InfiniBand" for "IB"; nothing for what is neither that nor Ethernet.
std::optional<std::string> link_layer_of(std::string_view word);

// 4 for "4X" or "400 Gb/sec (4X NDR)".
std::optional<int> lanes_in(std::string_view text);

// Gb/s on one lane of "NDR" and its like.
std::optional<double> lane_rate_of(std::string_view generation);

// The device that a parser is filling in. It goes to the facts when the next one is opened.
class OpenAdapter {
 public:
  OpenAdapter(TextContext& context, PortTool tool) : context_(context), tool_(tool) {}

  AdapterRecord& open(std::string_view name, const Line& line, int port_number = 1);
  void close();
  bool is_open() const { return record_.has_value(); }

  // These need an open one.
  AdapterRecord& record() { return *record_; }
  void select_port(int number) { port_number_ = number; }
  PortRecord& port() { return record_->ports[port_number_]; }
  void set_state(std::string_view word, const Line& line);

 private:
  TextContext& context_;
  PortTool tool_;
  std::optional<AdapterRecord> record_;
  int port_number_ = 1;
};

}  // namespace topotriage
