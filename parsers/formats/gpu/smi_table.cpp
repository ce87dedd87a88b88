// What nvidia-smi prints with no arguments. Each GPU takes two or three rows.
#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "parsers/facts/text.h"
#include "parsers/formats/format.h"
#include "parsers/formats/gpu/gpu_recorder.h"
#include "parsers/formats/gpu/gpu_values.h"

namespace topotriage {
namespace {

constexpr std::string_view smi_table_sample = R"(
| NVIDIA-SMI 550.90.07      Driver Version: 550.90.07      CUDA Version: 12.4  |
|   0  NVIDIA H100 80GB HBM3      On  |   00000000:19:00.0 Off |            0 |
| N/A   27C    P0       72W /  700W   |      1MiB /  81559MiB  |  0%  Default |
|                                     |                        |     Disabled |
)";

// A row that grep or a narrow window has left by itself.
bool has_table_error(const TextContext& /*context*/, const Line& line) {
  return line.text.ends_with('|') && contains(line.text, "ERR!") && !contains(line.text, "npm ERR!");
}

class SmiTableParser : public TextParser {
 public:
  explicit SmiTableParser(TextContext& context) : context_(context), recorder_(context, GpuView::table) {}

  bool read(const Line& line) override {
    const std::string_view text = trim_left(line.text);
    if (text.empty()) {
      return false;
    }
    if (wrapped_ && continue_row(text, line)) {
      return true;
    }
    read_wrapped_row();
    if (starts_wrapped_row(text)) {
      wrapped_ = {std::string(text), line.number, line.text.size()};
      return true;
    }
    return read_row({text, line.number});
  }

  void finish() override {
    read_wrapped_row();
    end_gpu();
    recorder_.finish();
  }

 private:
  using Cells = std::vector<std::string_view>;

  // A GPU's row that has not reached its last bar yet.
  struct WrappedRow {
    std::string text;
    uint64_t number = 0;
    size_t width = 0;  // of its last piece
  };

  static constexpr ptrdiff_t bars_in_row = 4;

  static Cells cells_of(std::string_view row) {
    Cells cells = split(row.substr(1), '|');
    std::ranges::transform(cells, cells.begin(), trim);
    return cells;
  }

  // People hide bus ids, but the persistence mode and the display's state still tell the row.
  static bool is_first_row(const Cells& cells) {
    const auto ends_in_switch = [](std::string_view cell) {
      return cell.ends_with(" On") || cell.ends_with(" Off");
    };
    std::string_view left = cells[0];
    return cells.size() >= 2 && !consume_while(left, is_digit).empty() && left.starts_with(' ') &&
           (parse_address(before(cells[1], " ")) || (ends_in_switch(left) && ends_in_switch(cells[1])));
  }

  bool starts_wrapped_row(std::string_view text) const {
    const ptrdiff_t bars = std::ranges::count(text, '|');
    if (!text.starts_with('|') || bars < 2 || bars >= bars_in_row || text.starts_with("|=") ||
        text.starts_with("|-")) {
      return false;
    }
    return is_first_row(cells_of(text)) || (gpu_ && rows_read_ < 3);
  }

  // A terminal breaks at its last column, even inside a word. Mail breaks at a space, and drops it.
  bool continue_row(std::string_view text, const Line& line) {
    constexpr size_t terminal_width = 80;
    const ptrdiff_t bars = std::ranges::count(wrapped_->text, '|') + std::ranges::count(text, '|');
    if (bars != bars_in_row || !text.ends_with('|')) {
      return false;
    }
    const bool is_inside_word = wrapped_->width == terminal_width && text.size() == line.text.size();
    wrapped_->text.append(is_inside_word ? "" : " ").append(text);
    read_wrapped_row();
    return true;
  }

  void read_wrapped_row() {
    const std::optional<WrappedRow> row = std::exchange(wrapped_, std::nullopt);
    if (!row) {
      return;
    }
    const Line line{row->text, row->number};
    // What is left of a cut cell, such as the "1" of "12", is no reading.
    const std::string whole_cells = row->text.substr(0, row->text.rfind('|')) + "| |";
    const bool is_cut = std::ranges::count(row->text, '|') < bars_in_row;
    const bool is_read = read_cells(cells_of(is_cut ? whole_cells : row->text), line);
    if (is_read && is_cut && gpu_ && rows_read_ == 1) {
      store_not_understood(*gpu_, "ECC errors", context_.evidence(line));
    }
  }

  bool read_row(const Line& line) {
    if (line.text.starts_with('|') && contains(line.text, "NVIDIA-SMI ")) {
      return read_banner(line.text, line);
    }
    if (line.text.starts_with("| Processes:")) {
      end_table(line);
      return false;
    }
    if (line.text.starts_with('|') && read_cells(cells_of(line.text), line)) {
      return true;
    }
    if (!line.text.starts_with('|')) {
      end_gpu();
    }
    return read_stray_error(line);
  }

  bool read_cells(const Cells& cells, const Line& line) {
    return cells.size() >= 3 && (read_first_row(cells, line) || read_later_row(cells, line));
  }

  bool read_stray_error(const Line& line) {
    if (!has_table_error(context_, line)) {
      return false;
    }
    context_.report(ErrorType::dump_malformed,
                    fmt::format("line {}: an ERR! of nvidia-smi's table is in a row that could not be read",
                                line.number));
    return true;
  }

  bool read_banner(std::string_view text, const Line& line) {
    end_gpu();
    gpus_in_order_ = 0;
    return recorder_.set_driver_version(trim_left(after(text, "Driver Version:")), line) ||
           recorder_.set_driver_version(trim_left(after(text, "KMD Version:")), line);
  }

  bool read_first_row(const Cells& cells, const Line& line) {
    if (!is_first_row(cells)) {
      return false;
    }
    std::string_view left = cells[0];
    const std::string_view index = consume_while(left, is_digit);
    const std::string_view bus_id = before(cells[1], " ");
    end_gpu();
    gpu_.emplace();
    rows_read_ = 1;
    const bool is_next = gpus_in_order_ && parse_integer(index) == gpus_in_order_;
    gpus_in_order_ = is_next ? std::optional(*gpus_in_order_ + 1) : std::nullopt;

    const std::string_view name = trim(left.substr(0, left.rfind(' ')));  // the last word is the persistence
    store_value(*gpu_, GpuField::index, index, context_, line);
    store_value(*gpu_, GpuField::address, bus_id, context_, line);
    store_value(*gpu_, GpuField::name, name, context_, line);
    if (cells[2] != "N/A" && cells[2] != "Off" && cells[2] != "On") {
      store_value(*gpu_, {GpuField::volatile_errors, "ECC errors", cells[2]}, context_, line);
    }
    return true;
  }

  bool read_later_row(const Cells& cells, const Line& line) {
    // grep leaves the row of sensors without the one that names its GPU.
    const bool is_failed_sensor_row =
        contains(line.text, "ERR!") && contains(cells[0], " / ") && contains(cells[1], "/");
    if (is_failed_sensor_row && (!gpu_ || rows_read_ > 1)) {
      end_gpu();
      gpu_.emplace();
      rows_read_ = 1;
    }
    if (!gpu_) {
      return false;
    }
    if (++rows_read_ == 2) {
      read_sensors(cells, line);
    } else if (rows_read_ == 3 && cells[0].empty()) {
      store_value(*gpu_, {GpuField::mig_mode, "MIG mode", cells[2]}, context_, line);
    } else {
      end_gpu();
      return false;
    }
    return true;
  }

  void read_sensors(const Cells& cells, const Line& line) {
    constexpr std::array<std::string_view, 4> names = {"fan speed", "temperature", "performance state",
                                                       "power draw"};
    const std::vector<std::string_view> words = split_words(cells[0]);
    for (size_t i = 0; i < std::min(words.size(), names.size()); ++i) {
      const auto field = i == 2 ? std::optional(GpuField::performance_state) : std::nullopt;
      store_value(*gpu_, {field, names.at(i), words[i]}, context_, line);
    }
    if (!gpu_->unreadable.contains("power draw")) {
      store_value(*gpu_, {std::nullopt, "power limit", trim(after(cells[0], " / "))}, context_, line);
    }
    store_value(*gpu_, {std::nullopt, "memory use", before(cells[1], " ")}, context_, line);
    store_value(*gpu_, {std::nullopt, "utilization", before(cells[2], " ")}, context_, line);
  }

  void end_gpu() {
    if (gpu_) {
      recorder_.add(std::move(*gpu_));
      gpu_.reset();
    }
  }

  // Only a table that runs from its banner to its processes with no gap says how many GPUs there are.
  void end_table(const Line& line) {
    end_gpu();
    if (gpus_in_order_ && *gpus_in_order_ > 0 && !contains(context_.section, " -i")) {
      recorder_.set_total(*gpus_in_order_, line);
    }
    gpus_in_order_.reset();
  }

  TextContext& context_;
  GpuRecorder recorder_;
  std::optional<GpuRecord> gpu_;
  std::optional<WrappedRow> wrapped_;
  int rows_read_ = 0;
  std::optional<int> gpus_in_order_;
};

}  // namespace

Format smi_table_format() {
  return {.name = "nvidia-smi table",
          .sample = smi_table_sample,
          .by_text = make_text_parser<SmiTableParser>,
          .opening = {.starts = {"|"}, .test = has_table_error},
          .for_redact = {.context = {{42, R"(^\|[ |]*(?:Processes:|GPU +Name|Fan +Temp|MIG M\.))"}}}};
}

}  // namespace topotriage
