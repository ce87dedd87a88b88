#include "parsers/formats/nic/port_words.h"

#include <array>
#include <utility>

#include "parsers/facts/text.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {

std::string port_state_of(std::string_view word) {
  const std::string lower = to_lower(word);
  std::string_view name = lower;
  consume_while(name, [](char c) { return c == '*'; });
  consume(name, "port_");
  for (const std::string_view state : {"active", "down", "init", "armed"}) {
    if (name.starts_with(state)) {
      return std::string(state);
    }
  }
  return {};
}

std::string physical_state_of(std::string_view word) {
  word = trim(before(word, "("));
  std::string plain = to_lower(word);
  std::erase(plain, '_');
  for (const std::string_view state : {"Sleep", "Polling", "Disabled", "PortConfigurationTraining", "LinkUp",
                                       "LinkErrorRecovery", "PhyTest"}) {
    if (plain == to_lower(state)) {
      return std::string(state);
    }
  }
  return std::string(word);
}

std::optional<std::string> link_layer_of(std::string_view word) {
  if (word.starts_with("IB") || word.starts_with("InfiniBand")) {
    return "InfiniBand";
  }
  return word.starts_with("Eth") ? std::optional<std::string>("Ethernet") : std::nullopt;
}

std::optional<int> lanes_in(std::string_view text) {
  static const Pattern width(R"((?:^|\()(\d{1,2})[xX]\b)");
  const auto match = width.find(text);
  return match ? parse_integer((*match)[1]) : std::nullopt;
}

std::optional<double> lane_rate_of(std::string_view generation) {
  constexpr std::array<std::pair<std::string_view, double>, 9> rates = {{{"SDR", 2.5},
                                                                         {"DDR", 5},
                                                                         {"QDR", 10},
                                                                         {"FDR10", 10},
                                                                         {"FDR", 14},
                                                                         {"EDR", 25},
                                                                         {"HDR", 50},
                                                                         {"NDR", 100},
                                                                         {"XDR", 200}}};
  for (const auto& [name, rate] : rates) {
    if (generation == name) {
      return rate;
    }
  }
  return std::nullopt;
}

AdapterRecord& OpenAdapter::open(std::string_view name, const Line& line, int port_number) {
  constexpr size_t longest_name = 96;
  close();
  port_number_ = port_number;
  record_ = AdapterRecord{
      .name = std::string(name.substr(0, longest_name)), .tool = tool_, .evidence = context_.evidence(line)};
  return *record_;
}

void OpenAdapter::close() {
  std::vector<AdapterRecord>& all = context_.facts.ports.adapters;
  if (record_ && !record_->ports.empty() && context_.facts.has_room_for_record(all.size(), context_.source)) {
    all.push_back(std::move(*record_));
  }
  record_.reset();
}

void OpenAdapter::set_state(std::string_view word, const Line& line) {
  PortRecord& known = port();
  if (std::string state = port_state_of(word); !state.empty()) {
    known.state = Seen<std::string>{std::move(state), context_.evidence(line)};
  }
}

}  // namespace topotriage
