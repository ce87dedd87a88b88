// What nvidia-smi prints with no arguments. Each GPU takes two or three rows.
#include <algorithm>
#include <array>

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

class SmiTableParser : public TextParser {
 public:
  explicit SmiTableParser(TextContext& context) : context_(context), recorder_(context, GpuView::table) {}

  bool read(const Line& line) override {
    const std::string_view text = trim_left(line.text);
    if (!text.starts_with('|')) {
      if (!text.empty()) {
        end_gpu();
      }
      return false;
    }
    if (contains(text, "NVIDIA-SMI ")) {
      return read_banner(text, line);
    }
    if (text.starts_with("| Processes:")) {
      end_table(line);
      return false;
    }
    std::vector<std::string_view> cells = split(text.substr(1), '|');
    std::ranges::transform(cells, cells.begin(), trim);
    return cells.size() >= 3 && (read_first_row(cells, line) || read_later_row(cells, line));
  }

  void finish() override {
    end_gpu();
    recorder_.finish();
  }

 private:
  using Cells = std::vector<std::string_view>;

  bool read_banner(std::string_view text, const Line& line) {
    end_gpu();
    gpus_in_order_ = 0;
    return recorder_.set_driver_version(trim_left(after(text, "Driver Version:")), line) ||
           recorder_.set_driver_version(trim_left(after(text, "KMD Version:")), line);
  }

  bool read_first_row(const Cells& cells, const Line& line) {
    std::string_view left = cells[0];
    const std::string_view index = consume_while(left, is_digit);
    const std::string_view bus_id = before(cells[1], " ");
    if (index.empty() || !left.starts_with(' ') || !parse_address(bus_id)) {
      return false;
    }
    end_gpu();
    gpu_.emplace();
    rows_read_ = 1;
    const bool is_next = gpus_in_order_ && parse_integer(index) == gpus_in_order_;
    gpus_in_order_ = is_next ? std::optional(*gpus_in_order_ + 1) : std::nullopt;

    const std::string_view name = trim(left.substr(0, left.rfind(' ')));  // the last word is the persistence
    store_value(*gpu_, GpuField::index, index, context_, line);
    store_value(*gpu_, GpuField::address, bus_id, context_, line);
    store_value(*gpu_, GpuField::name, name, context_, line);
    if (parse_integer<uint64_t>(cells[2]) || is_error_text(cells[2])) {
      store_value(*gpu_, {GpuField::volatile_errors, "ECC errors", cells[2]}, context_, line);
    }
    return true;
  }

  bool read_later_row(const Cells& cells, const Line& line) {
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
  int rows_read_ = 0;
  std::optional<int> gpus_in_order_;
};

}  // namespace

Format smi_table_format() {
  return {.name = "nvidia-smi table",
          .sample = smi_table_sample,
          .by_text = make_text_parser<SmiTableParser>,
          .opening = {.starts = {"|"}},
          .for_redact = {.context = {{42, R"(^\|[ |]*(?:Processes:|GPU +Name|Fan +Temp|MIG M\.))"}}}};
}

}  // namespace topotriage
