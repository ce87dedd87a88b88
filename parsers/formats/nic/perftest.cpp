// The settings and results of ib_write_bw and its like. Their error lines are entries in rules/nic.
#include <optional>
#include <string>
#include <utility>

#include "parsers/facts/text.h"
#include "parsers/formats/format.h"
#include "parsers/formats/pasted_command.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

constexpr std::string_view perftest_sample = R"(
                    RDMA_Write BW Test
 Dual-port       : OFF          Device         : mlx5_0
 local address: LID 0x0c QPN 0x0051 PSN 0x1a2b3c
 remote address: LID 0x0d QPN 0x0052 PSN 0x4d5e6f
 #bytes     #iterations    BW peak[Gb/sec]    BW average[Gb/sec]   MsgRate[Mpps]
 65536      5000           389.10             388.72               0.741425
)";

class PerftestParser : public TextParser {
 public:
  explicit PerftestParser(TextContext& context)
      : context_(context),
        command_(context, {"ib_write_bw", "ib_read_bw", "ib_send_bw", "ib_atomic_bw", "ib_write_lat",
                           "ib_read_lat", "ib_send_lat"}) {}

  bool read(const Line& line) override {
    const std::string_view text = trim_left(line.text);
    if (command_.see(line)) {
      finish();
      // An error may be all that follows.
      if (contains(command_.text(), "--use_cuda")) {
        run(line);
      }
    }
    return read_setting(text, line) || read_address(text, line) || read_result(text, line);
  }

  void finish() override {
    std::vector<PerftestRun>& all = context_.facts.probes.perftests;
    if (run_ && context_.facts.has_room_for_record(all.size(), context_.source)) {
      all.push_back(std::move(*run_));
    }
    run_.reset();
    has_title_ = false;
    is_in_table_ = false;
    local_address_.clear();
  }

 private:
  PerftestRun& run(const Line& line) {
    if (!run_) {
      run_ = PerftestRun{.adapter = command_.value_of({"-d", "--ib-dev"}).value_or(""),
                         .is_bidirectional = contains(command_.text() + " ", " -b "),
                         .uses_gpu_memory = contains(command_.text(), "--use_cuda"),
                         .evidence = context_.evidence(line)};
    }
    return *run_;
  }

  bool read_setting(std::string_view text, const Line& line) {
    static const Pattern title(
        R"(^(?:RDMA_\w+|Send|Atomic \w+)( Bidirectional)?(?: \w+)* (?:BW|Latency) Test$)");
    static const Pattern device(R"(^Dual-port\s*:.*\bDevice\s*:\s*(\S+))");
    static const Pattern gpu_memory(
        R"(^(?:initializing CUDA|cuMemAlloc\(\) of|allocated GPU buffer|.*CUDA Ctx$))");
    static const Pattern other(
        R"(^(?:(?:Number of qps|Connection type|[TR]X depth|CQ Moderation|Mtu|Link type|GID index|)"
        R"(Max inline data|rdma_cm QPs|Data ex\. method|PCIe relax order|ibv_wr\* API)\s*:)"
        R"(|\* Waiting for client to connect|Conflicting CPU frequency values|WARNING: BW peak won't))");
    if (const auto match = title.find(text)) {
      if (has_title_ || is_in_table_) {
        finish();
      }
      has_title_ = true;
      run(line).is_bidirectional = !(*match)[1].empty();
    } else if (const auto named = device.find(text)) {
      run(line).adapter = (*named)[1];
    } else if (gpu_memory.matches(text)) {
      if (is_in_table_) {
        finish();
      }
      run(line).uses_gpu_memory = true;
    } else {
      return other.matches(text);
    }
    return true;
  }

  // Both ends have one LID, or on RoCE one GID, when the data never leaves the card.
  bool read_address(std::string_view text, const Line& line) {
    static const Pattern lid(R"(^(local|remote) address:\s+LID (\w+) QPN)");
    static const Pattern gid(R"(^GID: ((?:\d{2,3}:){15}\d{2,3})$)");
    std::string_view address;
    if (const auto match = lid.find(text)) {
      is_local_ = (*match)[1] == "local";
      address = (*match)[2];
    } else if (const auto global = gid.find(text)) {
      address = (*global)[1];
    } else {
      return false;
    }
    if (address.find_first_not_of("0x:") == std::string_view::npos) {
      if (contains(address, ":")) {
        run(line).empty_gid = context_.evidence(line);
      }
    } else if (is_local_) {
      local_address_ = address;
    } else {
      run(line).is_loopback = address == local_address_;
    }
    return true;
  }

  // Older versions say MB for MiB.
  bool read_result(std::string_view text, const Line& line) {
    static const Pattern heading(R"(^#bytes\s+#iterations\s+(?:.*BW average\[(\w+)/sec\])?)");
    static const Pattern row(R"(^(\d+)\s+\d+\s+[\d.]+(?:\s+([\d.]+))?(?:\s+[\d.]+%?)*$)");
    constexpr double gigabits_in_mebibyte = 0.008388608;
    constexpr uint64_t size_that_fills_a_link = 65536;
    if (const auto match = heading.find(text)) {
      const std::string_view unit = (*match)[1];
      is_in_table_ = true;
      gigabits_in_unit_ = unit == "Gb" ? 1 : unit.starts_with('M') ? gigabits_in_mebibyte : 0;
      return true;
    }
    const auto match = is_in_table_ ? row.find(text) : std::nullopt;
    if (!match) {
      return false;
    }
    const std::optional<double> average = parse_leading_number((*match)[2]);
    if (average && gigabits_in_unit_ > 0 && parse_integer<uint64_t>((*match)[1]) >= size_that_fills_a_link) {
      Fact<double>& best = run(line).best_rate;
      if (!best || *average * gigabits_in_unit_ > best->value) {
        best = Seen<double>{*average * gigabits_in_unit_, context_.evidence(line)};
      }
    }
    return true;
  }

  TextContext& context_;
  PastedCommand command_;
  std::optional<PerftestRun> run_;
  std::string local_address_;
  double gigabits_in_unit_ = 0;  // zero in a table of latencies
  bool has_title_ = false;
  bool is_in_table_ = false;
  bool is_local_ = true;
};

}  // namespace

Format perftest_format() {
  return {.name = "perftest",
          .sample = perftest_sample,
          .by_text = make_text_parser<PerftestParser>,
          .opening = {.starts = {"Dual-port", "#bytes",
                                 "local address:", "remote address:", "initializing CUDA", "cuMemAlloc() of",
                                 "allocated GPU buffer", "* Waiting for client", "Conflicting CPU frequency"},
                      .cues = {" BW Test", " Latency Test", "ib_write_", "ib_read_", "ib_send_"}},
          .for_redact = {.context = {{listing_reach, R"(\bib_(?:write|read|send|atomic)_(?:bw|lat) +-)"}}}};
}

}  // namespace topotriage
