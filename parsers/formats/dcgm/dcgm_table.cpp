// The tables of `dcgmi diag` and `dcgmi health -c`, whole or as a few pasted rows.
#include <algorithm>
#include <array>
#include <utility>

#include "parsers/facts/text.h"
#include "parsers/formats/dcgm/dcgm_recorder.h"
#include "parsers/formats/format.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

constexpr std::string_view dcgm_table_sample = R"(
| Diagnostic                | Result                                         |
+-----  Hardware  ----------+------------------------------------------------+
| GPU Memory                | Pass - GPUs: 0, 1                              |
|                           | Fail - GPU: 2                                  |
| Warning                   | GPU 2 A memory mismatch was detected on GPU 2  |
|                           | , but no error was reported by CUDA or NVML.   |
+---------------------------+------------------------------------------------+
)";

// With no header above it, only these show that a row is DCGM's.
constexpr auto dcgm_test_names = std::to_array<std::string_view>({"Denylist",
                                                                  "Blacklist",
                                                                  "NVML Library",
                                                                  "CUDA Main Library",
                                                                  "Permissions and OS Blocks",
                                                                  "Persistence Mode",
                                                                  "Environment Variables",
                                                                  "Page Retirement/Row Remap",
                                                                  "Page Retirement",
                                                                  "Graphics Processes",
                                                                  "Inforom",
                                                                  "PCIe",
                                                                  "GPU Memory",
                                                                  "Diagnostic",
                                                                  "SM Stress",
                                                                  "Targeted Stress",
                                                                  "Targeted Power",
                                                                  "Memory Bandwidth",
                                                                  "Memtest",
                                                                  "Pulse Test",
                                                                  "EUD Test",
                                                                  "software",
                                                                  "pcie",
                                                                  "memory",
                                                                  "diagnostic",
                                                                  "memory_bandwidth",
                                                                  "targeted_stress",
                                                                  "targeted_power",
                                                                  "sm_stress",
                                                                  "memtest",
                                                                  "pulse_test",
                                                                  "nvbandwidth",
                                                                  "nccl_tests",
                                                                  "context_create",
                                                                  "eud"});

constexpr size_t dcgm_row_width = 45;
constexpr size_t longest_dcgm_message = 2000;

struct DcgmRow {
  std::string_view name;
  std::string_view cell;  // with its spaces, but for the first
};

std::optional<DcgmRow> split_dcgm_row(std::string_view text) {
  if (!consume(text, "|")) {
    return std::nullopt;
  }
  std::string_view cell = after(text, "|");
  consume(cell, " ");
  cell.remove_suffix(cell.ends_with('|') ? 1 : 0);
  return DcgmRow{trim(before(text, "|")), cell};
}

struct DcgmRowResult {
  DcgmStatus status = DcgmStatus::pass;
  std::vector<int> gpus;
};

// "Fail", "Pass - All", "Pass - GPUs: 0, 2" or "GPU0: Pass". A CPU or a switch has no GPU's number.
std::optional<DcgmRowResult> parse_dcgm_result(std::string_view cell) {
  static const Pattern result(
      R"(^(?:([A-Za-z]+) ?(\d+): *)?(Pass|Fail|Warn|Skip|Not Run)(?: +- +(?:All|GPUs?: *([\d, ]*)))?$)");
  const auto found = result.find(trim(cell));
  const auto status = found ? parse_dcgm_status((*found)[3]) : std::nullopt;
  if (!found || !status) {
    return std::nullopt;
  }
  return DcgmRowResult{*status, parse_dcgm_gpus((*found)[1] == "GPU" ? (*found)[2] : (*found)[4])};
}

bool is_dcgm_message_row(const DcgmRow& row) {
  const std::string_view kind = before(row.name, ":");
  return kind == "Warning" || kind == "Error" || kind == "Info";
}

bool is_table_rule(std::string_view text) {
  return text.starts_with("+--") || text.starts_with("+==") || text.starts_with("|--");
}

// DCGM's own words for a run that did not start or end.
bool is_dcgm_run_error(std::string_view text) {
  return text.starts_with("Error: Unable to complete diagnostic") ||
         text.starts_with("Error: Diagnostic could not be run");
}

class DcgmTableParser : public TextParser {
 public:
  explicit DcgmTableParser(TextContext& context) : context_(context) {}

  bool read(const Line& line) override {
    const std::string_view text = trim_left(line.text);
    if (text.empty() || text.starts_with("...")) {
      return table_ != Table::none;
    }
    if (is_table_rule(text)) {
      return read_rule(text);
    }
    const std::optional<DcgmRow> row = split_dcgm_row(text);
    if (!row) {
      end_table(false);
      if (is_dcgm_run_error(text)) {
        diag_.add(DcgmMessage{.text = std::string(text), .evidence = context_.evidence(line)});
      }
      return is_dcgm_run_error(text);
    }
    if (read_header(*row)) {
      return true;
    }
    if (table_ == Table::none) {
      table_ = table_of_stray_row(*row);
    }
    if (table_ == Table::diag) {
      read_diag_row(*row, line);
    } else if (table_ == Table::health) {
      read_health_row(*row, line);
    }
    return table_ != Table::none;
  }

  void finish() override {
    end_table(false);
    diag_.finish();
    health_.finish();
  }

 private:
  enum class Table { none, diag, health };

  static Table table_of_stray_row(const DcgmRow& row) {
    if (row.name == "Overall Health" || (row.name.starts_with("-> ") && row.name.ends_with(" system"))) {
      return Table::health;
    }
    const bool is_test = std::ranges::count(dcgm_test_names, row.name) > 0 && parse_dcgm_result(row.cell);
    const bool is_message =
        is_dcgm_message_row(row) && (row.cell.starts_with("GPU ") || contains(row.name, ": GPU"));
    return is_test || is_message || row.name == "DCGM Version" ? Table::diag : Table::none;
  }

  bool read_header(const DcgmRow& row) {
    const bool is_diag = row.name == "Diagnostic" && trim(row.cell) == "Result";
    if (!is_diag && row.name != "Health Monitor Report") {
      return false;
    }
    end_table(false);
    table_ = is_diag ? Table::diag : Table::health;
    has_header_ = true;
    return true;
  }

  // A plain rule ends the table; one with a section's name in it does not.
  bool read_rule(std::string_view text) {
    const bool is_open = table_ != Table::none;
    if (text.starts_with("+--") && std::ranges::none_of(text, is_letter) && !test_.results.empty()) {
      end_table(has_header_);
    }
    return is_open;
  }

  void read_diag_row(const DcgmRow& row, const Line& line) {
    const std::optional<DcgmRowResult> result = parse_dcgm_result(row.cell);
    if (is_dcgm_message_row(row)) {
      const auto gpu = parse_integer<uint8_t>(trim(after(row.name, "GPU")));
      start_message({.is_complaint = !row.name.starts_with("Info"), .gpu = gpu}, line);
      add_text(row.cell.substr(0, dcgm_row_width));
    } else if (result) {
      if (!row.name.empty()) {
        start_test(row.name);
      }
      add_result(*result, line);
    } else if (row.name.empty()) {
      add_text(row.cell.substr(0, dcgm_row_width));
    } else if (row.name == "Driver Version Detected") {
      diag_.gpus().set_driver_version(trim(row.cell), line);
    } else if (!test_.results.empty()) {
      // A result that is cut or unknown may be a failure.
      has_header_ = false;
      end_message();
    }
  }

  // A tree: "GPU", "-> 0", "-> Errors", "-> Power system", and then the message.
  void read_health_row(const DcgmRow& row, const Line& line) {
    std::string_view name = row.name;
    const bool is_branch = consume(name, "-> ");
    const std::optional<DcgmStatus> status = parse_dcgm_status(trim(row.cell));
    if (name.empty()) {
      if (!message_) {
        start_message({.gpu = health_gpu_}, line);
      }
      add_text(std::string(trim(row.cell)) + " ");
      return;
    }
    end_message();
    if (const auto number = parse_integer<uint8_t>(name); number || !is_branch) {
      is_under_gpus_ = is_branch ? is_under_gpus_ : name == "GPU";
      health_gpu_ = is_under_gpus_ ? std::optional<int>(number) : std::nullopt;
    }
    if (status) {
      test_.results.push_back({*status, health_gpu_, context_.evidence(line)});
    }
  }

  void add_result(const DcgmRowResult& result, const Line& line) {
    end_message();
    if (result.gpus.empty()) {
      test_.results.push_back({result.status, std::nullopt, context_.evidence(line)});
    }
    for (const int gpu : result.gpus) {
      test_.results.push_back({result.status, gpu, context_.evidence(line)});
    }
    // Rows with no end cannot be one test's.
    constexpr size_t most_rows = 1024;
    if (test_.results.size() + test_.messages.size() > most_rows) {
      start_test(std::string(test_.name));
    }
  }

  void start_message(DcgmMessage message, const Line& line) {
    end_message();
    message_ = std::move(message);
    message_->evidence = context_.evidence(line);
  }

  void add_text(std::string_view text) {
    if (message_ && message_->text.size() < longest_dcgm_message) {
      message_->text += text;
    }
  }

  void end_message() {
    const std::optional<DcgmMessage> whole = std::exchange(message_, std::nullopt);
    if (!whole) {
      return;
    }
    // DCGM 3 joins the messages for several GPUs with commas.
    for (std::string_view rest = trim(whole->text); !rest.empty(); rest = after(rest, ".,")) {
      if (context_.facts.has_room_for_record(test_.messages.size(), context_.source)) {
        test_.messages.push_back(*whole);
        test_.messages.back().text = before(rest, ".,");
      }
    }
  }

  void start_test(std::string_view name) {
    end_message();
    recorder().add(std::exchange(test_, {.name = std::string(name)}));
  }

  void end_table(bool is_whole) {
    if (table_ != Table::none) {
      start_test({});
      recorder().end_output(is_whole);
    }
    table_ = Table::none;
    has_header_ = false;
    is_under_gpus_ = false;
    health_gpu_.reset();
  }

  DcgmRecorder& recorder() { return table_ == Table::health ? health_ : diag_; }

  TextContext& context_;
  DcgmRecorder diag_{context_, DcgmTool::diag};
  DcgmRecorder health_{context_, DcgmTool::health};
  Table table_ = Table::none;
  bool has_header_ = false;
  DcgmTest test_;
  std::optional<DcgmMessage> message_;
  bool is_under_gpus_ = false;
  std::optional<int> health_gpu_;
};

}  // namespace

Format dcgm_table_format() {
  return {.name = "dcgmi table",
          .sample = dcgm_table_sample,
          .by_text = make_text_parser<DcgmTableParser>,
          .opening = {.starts = {"| ", "Error: Unable to complete diag", "Error: Diagnostic could not"}}};
}

}  // namespace topotriage
