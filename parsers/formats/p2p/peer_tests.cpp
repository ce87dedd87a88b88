// simpleP2P, p2pBandwidthLatencyTest and nvbandwidth. Their lines on wrong data are entries in rules/p2p.
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "parsers/facts/text.h"
#include "parsers/formats/format.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

constexpr std::string_view simple_p2p_sample = R"(
> Peer access from NVIDIA L40S (GPU0) -> NVIDIA L40S (GPU1) : Yes
cudaMemcpyPeer / cudaMemcpy between GPU0 and GPU1: 21.40GB/s
Test passed
)";

constexpr std::string_view p2p_bandwidth_sample = R"(
Device: 0, NVIDIA L40S, pciBusID: 17, pciDeviceID: 0, pciDomainID:0
Device=0 CAN Access Peer Device=1
Unidirectional P2P=Enabled Bandwidth (P2P Writes) Matrix (GB/s)
   D\D     0      1
     0 640.10  25.90
     1  26.00 641.50
)";

constexpr std::string_view nvbandwidth_sample = R"(
Device 0: NVIDIA L40S (00000000:17:00)
Running device_to_device_memcpy_write_ce.
memcpy CE GPU(row) <- GPU(column) bandwidth (GB/s)
           0         1
 0       N/A     25.90
 1     26.00       N/A
SUM device_to_device_memcpy_write_ce 51.90
)";

// What the three share: a run, and its tables of a row and a column for each GPU.
class PeerTestParser : public TextParser {
 public:
  PeerTestParser(TextContext& context, PeerTool tool) : context_(context), tool_(tool) {}

  void finish() override {
    close_matrix();
    std::vector<PeerTest>& all = context_.facts.probes.peer_tests;
    if (test_ && context_.facts.has_room_for_record(all.size(), context_.source)) {
      all.push_back(std::move(*test_));
    }
    test_.reset();
  }

 protected:
  bool is_running() const { return test_.has_value(); }

  PeerTest& test(const Line& line) {
    if (!test_) {
      test_ = PeerTest{.tool = tool_, .evidence = context_.evidence(line)};
    }
    return *test_;
  }

  static GpuPair pair_in(const Captures& match, size_t first, size_t second) {
    return {parse_integer<uint8_t>(match[first]).value_or(0),
            parse_integer<uint8_t>(match[second]).value_or(0)};
  }

  // With no matrix, the table that follows is taken and not kept.
  void open_table(std::optional<PeerMatrix> matrix, const Line& line) {
    close_matrix();
    test(line);
    matrix_ = std::move(matrix);
    is_in_table_ = true;
    columns_.clear();
  }

  // A heading of GPU numbers, or a row that starts with one.
  bool read_table_line(std::string_view text, const Line& line) {
    static const Pattern heading(R"(^(?:D\\*D|GPU|CPU)?(?:\s*\b\d{1,3})+$)");
    static const Pattern row(R"(^\d{1,3}(?:\s*(?:\d+\.\d\d?|N/A))+)");
    if (!is_in_table_) {
      return false;
    }
    if (heading.matches(text)) {
      read_columns(text);
    } else if (row.matches(text)) {
      read_cells(text, line);
    } else {
      return false;
    }
    return true;
  }

  TextContext& context_;

 private:
  void read_columns(std::string_view text) {
    // The GPUs' latencies are followed by the CPU's, which say nothing of the path.
    if (text.starts_with("CPU")) {
      close_matrix();
    }
    columns_.clear();
    for (const std::string_view word : split_words(text)) {
      if (const auto column = parse_integer<uint8_t>(word)) {
        columns_.push_back(*column);
      }
    }
  }

  // Wide figures run into each other, but each has two decimals.
  void read_cells(std::string_view text, const Line& line) {
    static const Pattern cell(R"(^\s*(\d+\.\d\d?|N/A))");
    const std::optional<int> row = parse_integer<uint8_t>(consume_while(text, is_digit));
    if (!matrix_ || !row) {
      return;
    }
    matrix_->rows[*row] = context_.evidence(line);
    constexpr size_t most_columns = 256;
    size_t position = 0;
    for (auto match = cell.find(text); match && position < most_columns;
         match = cell.find(text), ++position) {
      const int column = position < columns_.size() ? columns_[position] : static_cast<int>(position);
      if (const auto value = parse_leading_number((*match)[1])) {
        matrix_->cells[{*row, column}] = *value;
      }
      text.remove_prefix((*match)[0].size());
    }
  }

  void close_matrix() {
    constexpr size_t most_matrices = 256;
    if (!matrix_) {
      return;
    }
    // nvbandwidth gives one figure for each GPU in a table of one row.
    if (tool_ == PeerTool::nvbandwidth && matrix_->rows.size() == 1) {
      matrix_->kind = PeerMatrix::Kind::per_gpu;
    }
    const bool has_diagonal = matrix_->kind != PeerMatrix::Kind::per_gpu;
    std::erase_if(matrix_->cells, [&](const auto& cell) {
      return has_diagonal ? cell.first.first == cell.first.second : cell.second == 0;
    });
    if (!matrix_->cells.empty() && test_->matrices.size() < most_matrices) {
      test_->matrices.push_back(std::move(*matrix_));
    }
    matrix_.reset();
  }

  PeerTool tool_;
  std::optional<PeerTest> test_;
  std::optional<PeerMatrix> matrix_;
  std::vector<int> columns_;
  bool is_in_table_ = false;
};

class SimpleP2pParser : public PeerTestParser {
 public:
  explicit SimpleP2pParser(TextContext& context) : PeerTestParser(context, PeerTool::simple_p2p) {}

  bool read(const Line& line) override {
    static const Pattern access(R"(^Peer access from .*\(GPU(\d+)\) -> .*\(GPU(\d+)\) : (Yes|No))");
    static const Pattern copy(
        R"(^(?:cudaMemcpyPeer / cudaMemcpy|Enabling peer access) between GPU(\d+) and GPU(\d+))");
    const std::string_view text = trim_left(line.text);
    if (text.ends_with("simpleP2P] - Starting...")) {
      finish();
      test(line);
    } else if (const auto match = access.find(text)) {
      if (PeerTest& run = test(line); (*match)[3] == "No") {
        run.pairs_without_access.insert(pair_in(*match, 1, 2));
      }
    } else if (const auto pair = copy.find(text)) {
      test(line).copied_pair = pair_in(*pair, 1, 2);
    } else if (text.starts_with("Peer to Peer access is not available")) {
      test(line).waiver = context_.evidence(line);
    } else if (is_running() && (text == "Test passed" || text == "Test failed!")) {
      test(line).is_data_right = Seen<bool>{text == "Test passed", context_.evidence(line)};
      finish();
    } else {
      return false;
    }
    return true;
  }
};

class P2pBandwidthParser : public PeerTestParser {
 public:
  explicit P2pBandwidthParser(TextContext& context)
      : PeerTestParser(context, PeerTool::bandwidth_latency_test) {}

  bool read(const Line& line) override {
    static const Pattern device(
        R"(^Device: (\d+), .*pciBusID: (\w+), pciDeviceID: (\w+), pciDomainID: ?(\w+))");
    static const Pattern access(R"(^Device=(\d+) (CAN|CANNOT) Access Peer Device=(\d+))");
    static const Pattern title(R"(^(?:(?:Uni|Bi)directional )?P2P=(?:En|Dis)abled (?:Bandwidth|Latency))");
    const std::string_view text = trim_left(line.text);
    if (text.starts_with("[P2P (Peer-to-Peer) GPU Bandwidth")) {
      finish();
    } else if (const auto gpu = device.find(text)) {
      test(line).gpus[pair_in(*gpu, 1, 1).first] = {parse_hex<uint32_t>((*gpu)[4]).value_or(0),
                                                    parse_hex<uint8_t>((*gpu)[2]).value_or(0),
                                                    parse_hex<uint8_t>((*gpu)[3]).value_or(0), 0};
    } else if (const auto match = access.find(text)) {
      if (PeerTest& run = test(line); (*match)[2] == "CANNOT") {
        run.pairs_without_access.insert(pair_in(*match, 1, 3));
      }
    } else if (text == "P2P Connectivity Matrix") {
      open_table(std::nullopt, line);
    } else if (title.matches(text)) {
      open_table(matrix_titled(text), line);
    } else {
      return read_table_line(text, line);
    }
    return true;
  }

 private:
  static std::optional<PeerMatrix> matrix_titled(std::string_view title) {
    using Kind = PeerMatrix::Kind;
    const bool is_enabled = contains(title, "=Enabled");
    if (contains(title, "Latency")) {
      return is_enabled ? std::optional(PeerMatrix{.kind = Kind::peer_latency}) : std::nullopt;
    }
    const Kind direct = contains(title, "Reads") ? Kind::peer_reads : Kind::peer_writes;
    return PeerMatrix{.kind = is_enabled ? direct : Kind::through_host,
                      .is_bidirectional = title.starts_with("Bi")};
  }
};

class NvbandwidthParser : public PeerTestParser {
 public:
  explicit NvbandwidthParser(TextContext& context) : PeerTestParser(context, PeerTool::nvbandwidth) {}

  bool read(const Line& line) override {
    static const Pattern device(R"(^Device (\d+): .*?(?: \(([0-9A-Fa-f:]{7,14})\))?$)");
    static const Pattern start(R"(^Running ((?:host|device|all|one|multinode)_\w+)\.$)");
    static const Pattern title(
        R"(^(?:memcpy|memory latency|Device to Device Latency) .*\(column\).*\(\S+\)$)");
    static const Pattern end(R"(^(?:SUM (?:host|device|all|one|multinode)_\w+ |Waived:))");
    const std::string_view text = trim_left(line.text);
    if (text.starts_with("nvbandwidth Version:")) {
      finish();
      test(line);
    } else if (const auto gpu = device.find(text); gpu && (is_running() || !(*gpu)[2].empty())) {
      if (const auto address = parse_address((*gpu)[2])) {
        test(line).gpus[pair_in(*gpu, 1, 1).first] = *address;
      }
    } else if (const auto name = start.find(text)) {
      test(line).unfinished_test = (*name)[1];
    } else if (title.matches(text)) {
      open_table(matrix_titled(text, test(line).unfinished_test), line);
    } else if (end.matches(text)) {
      test(line).unfinished_test.clear();
    } else {
      return read_table_line(text, line);
    }
    return true;
  }

 private:
  static std::optional<PeerMatrix> matrix_titled(std::string_view title, const std::string& name) {
    if (!title.ends_with("(GB/s)")) {
      return std::nullopt;
    }
    return PeerMatrix{
        .kind = contains(title, "CPU") ? PeerMatrix::Kind::per_gpu : PeerMatrix::Kind::peer_writes,
        .is_bidirectional = contains(title, "<->"),
        .test = name};
  }
};

}  // namespace

Format simple_p2p_format() {
  return {.name = "simpleP2P",
          .sample = simple_p2p_sample,
          .by_text = make_text_parser<SimpleP2pParser>,
          .opening = {.starts = {"Peer access from ", "cudaMemcpyPeer / ", "Enabling peer access between",
                                 "Peer to Peer access is not"},
                      .cues = {"simpleP2P] - "}}};
}

Format p2p_bandwidth_format() {
  return {.name = "p2pBandwidthLatencyTest",
          .sample = p2p_bandwidth_sample,
          .by_text = make_text_parser<P2pBandwidthParser>,
          .opening = {.starts = {"[P2P (Peer", "Device: ", "Device=", "P2P Connectivity",
                                 "P2P=", "Unidirectional P2P=", "Bidirectional P2P="}}};
}

Format nvbandwidth_format() {
  return {
      .name = "nvbandwidth",
      .sample = nvbandwidth_sample,
      .by_text = make_text_parser<NvbandwidthParser>,
      .opening = {.starts = {"nvbandwidth Version:", "Device 0: ", "Running host_", "Running device_",
                             "Running all_to_", "Running one_to_", "Running multinode_", "memcpy ", "SUM "}}};
}

}  // namespace topotriage
