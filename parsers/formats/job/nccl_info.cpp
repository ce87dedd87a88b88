#include "parsers/formats/job/nccl_info.h"

#include <utility>

#include "parsers/facts/text.h"

namespace topotriage {
namespace {

std::string_view word_after(std::string_view text, std::string_view marker) {
  return before(after(text, marker), " ");
}

// "1c000" is 0000:1c:00.0.
std::optional<Address> address_of_bus_id(std::string_view text) {
  const std::optional<uint64_t> id = parse_hex<uint64_t>(text);
  if (!id || *id == 0) {
    return std::nullopt;
  }
  return Address{static_cast<uint32_t>(*id >> 20), static_cast<uint8_t>(*id >> 12),
                 static_cast<uint8_t>(*id >> 4), static_cast<uint8_t>(*id & 0xf)};
}

class NcclInfoLine {
 public:
  NcclInfoLine(const JobLine& parts, const Line& line, JobRecorder& job)
      : parts_(parts), line_(line), job_(job), log_(job.log()) {}

  bool read(std::string_view text) {
    if (consume(text, "Channel ") || consume(text, "Ring ")) {
      return read_channel(text);
    }
    if (text.starts_with("comm 0x") || text.starts_with("ncclComm")) {
      return read_communicator(text);
    }
    if (consume(text, "Bootstrap")) {
      job_.see_start();
      return read_addresses(after(text, "Using "));
    }
    if (consume(text, "NET/")) {
      return read_transport(text);
    }
    if (consume(text, "Using network ")) {
      return set(&NcclHost::network, text);
    }
    if (consume(text, "NCCL version ")) {
      return set(&NcclHost::version, before(text, "+"));
    }
    if (consume(text, "cudaDriverVersion ")) {
      return set(&NcclHost::cuda_driver, text);
    }
    return read_unwinding(text);
  }

 private:
  bool set(Fact<std::string> NcclHost::* field, std::string_view value) {
    constexpr size_t longest_value = 40;
    value = value.substr(0, longest_value);
    Fact<std::string>& fact = job_.host(parts_.host).*field;
    if (fact && fact->value == value) {
      return false;
    }
    fact = {std::string(value), job_.evidence(line_)};
    return true;
  }

  // "transport/net.cc:1008 -> 6". Trails of 3 come with any abort, and 7 is no error.
  bool read_unwinding(std::string_view text) {
    const std::string_view place = consume_while(text, [](char c) { return c != ' '; });
    if (!consume(text, " -> ") || text.empty() || !contains("124568", text.substr(0, 1)) ||
        !contains(place, ".c")) {
      return false;
    }
    return !std::exchange(log_.has_nccl_failed, true);
  }

  // "00/0 : 3[3] -> 4[4] [send] via NET/IB/2/GDRDMA"
  bool read_channel(std::string_view text) {
    const std::string_view way = after(text, "via ");
    if (way.empty()) {
      return false;
    }
    NcclHost& host = job_.host(parts_.host);
    if (way.starts_with("P2P")) {
      return !std::exchange(host.has_channel_by_p2p, true);
    }
    if (way.starts_with("NET")) {
      const bool is_first_by_gdr = !host.has_channel_by_gdr && contains(way, "/GDRDMA") &&
                                   !std::exchange(host.has_channel_by_gdr, true);
      const bool names_sockets =
          !host.network && way.starts_with("NET/Socket") && set(&NcclHost::network, "Socket");
      return !std::exchange(host.has_channel_by_network, true) || is_first_by_gdr || names_sockets;
    }
    if (host.channel_by_shared_memory || (!way.starts_with("SHM") && !way.starts_with("direct shared"))) {
      return false;
    }
    host.channel_by_shared_memory = job_.evidence(line_);
    return true;
  }

  // "comm 0x55cc rank 13 nranks 16 cudaDev 5 nvmlDev 5 busId 92000 commId 0x65e0 - Init COMPLETE"
  bool read_communicator(std::string_view text) {
    text = after(text, " rank ");
    const std::optional<int> rank = parse_integer(consume_while(text, is_digit));
    if (consume(text, " nRanks ")) {
      const int nodes = parse_integer(word_after(text, " nNodes ")).value_or(0);
      return std::exchange(log_.nodes_in_communicator, std::max(nodes, log_.nodes_in_communicator)) < nodes;
    }
    const int size = consume(text, " nranks ") ? parse_integer(consume_while(text, is_digit)).value_or(0) : 0;
    if (!rank || *rank >= size || size < log_.communicator_size) {
      return false;
    }
    if (std::exchange(log_.communicator_size, size) < size) {
      log_.communicator.clear();
      log_.is_communicator_mixed = false;
      log_.communicators_destroyed = 0;
    }
    const bool is_destroyed = text.ends_with("Destroy COMPLETE");
    log_.communicators_destroyed += is_destroyed && log_.communicators_destroyed < size ? 1 : 0;
    return place_rank(*rank, text) || is_destroyed;
  }

  bool place_rank(int rank, std::string_view text) {
    if (!job_.has_room_for(log_.communicator.size())) {
      return false;
    }
    const auto [entry, is_new] = log_.communicator.try_emplace(rank);
    RankPlace& place = entry->second;
    if (!is_new && place.host == parts_.host && place.process == parts_.process) {
      return false;
    }
    const std::optional<int> device = parse_integer(word_after(text, "cudaDev "));
    if (!is_new && place.host == parts_.host && place.cuda_device == device) {
      job_.see_restart();
    } else if (!is_new && !job_.is_after_failure()) {
      log_.is_communicator_mixed = true;
    }
    place = {HostName(parts_.host), device, address_of_bus_id(word_after(text, "busId ")), parts_.process};
    job_.host(parts_.host);
    job_.see_start();
    return true;
  }

  // "[0]ib0:10.148.0.76<0> [1]ib1:10.149.0.76<0>"
  bool read_addresses(std::string_view text) {
    constexpr size_t most_addresses = 32;
    std::set<std::string>& addresses = job_.host(parts_.host).addresses;
    bool is_new = false;
    while (contains(text, "<") && addresses.size() < most_addresses) {
      const std::string_view address = before(before(after(text, ":"), "<"), "%");
      is_new |= !address.empty() && addresses.emplace(address).second;
      text = after(text, ">");
    }
    return is_new;
  }

  bool read_transport(std::string_view text) {
    const std::string_view transport = consume_while(text, is_letter);
    text = trim_left(text);
    consume(text, ": ");
    if (transport == "Socket" && consume(text, "Using [0]")) {
      const bool has_new_address = read_addresses(text);
      return set(&NcclHost::socket_interface, before(text, ":")) || has_new_address;
    }
    if (!transport.ends_with("IB")) {
      return false;
    }
    if (consume(text, "GPU Direct RDMA Disabled for HCA ")) {
      auto& adapters = job_.host(parts_.host).adapters_without_gdr;
      return job_.has_room_for(adapters.size()) &&
             adapters.try_emplace(std::string(before(after(text, "'"), "'")), job_.evidence(line_)).second;
    }
    return consume(text, "Using") && read_adapters(text);
  }

  // " [0]mlx5_0:1/IB [1]mlx5_1:1/RoCE [RO]; OOB eth0:10.0.0.4<0>". All ranks of a host repeat it.
  bool read_adapters(std::string_view text) {
    NcclHost& host = job_.host(parts_.host);
    if (host.adapters) {
      return false;
    }
    host.adapters = {{}, job_.evidence(line_)};
    for (const std::string_view word : split_words(before(text, ";"))) {
      if (word.starts_with('[') && contains(word, ":")) {
        host.adapters->value.emplace_back(before(after(word, "]"), ":"));
      }
    }
    read_addresses(after(text, "OOB "));
    return true;
  }

  const JobLine& parts_;
  const Line& line_;
  JobRecorder& job_;
  JobLog& log_;
};

}  // namespace

bool read_nccl_info(std::string_view message, const JobLine& parts, const Line& line, JobRecorder& job) {
  return NcclInfoLine(parts, line, job).read(message);
}

}  // namespace topotriage
