// nvidia-smi topo -m.
#include <algorithm>
#include <set>
#include <utility>

#include "parsers/facts/text.h"
#include "parsers/formats/format.h"
#include "parsers/formats/gpu/gpu_recorder.h"
#include "parsers/formats/gpu/matrix_words.h"

namespace topotriage {
namespace {

constexpr std::string_view smi_topo_sample = R"(
        GPU0    GPU1    NIC0    CPU Affinity    NUMA Affinity
GPU0     X      NV18    PIX     0-55            0
GPU1    NV18     X      SYS     56-111          1
NIC0    PIX     SYS      X
NIC Legend:
  NIC0: mlx5_0
)";

using MatrixWords = std::vector<std::string_view>;

bool may_start_matrix(std::string_view text) {
  constexpr size_t longest_lead = 32;  // "NVIDIA Topology:", table marks and what is left of an escape code
  return contains(trim_left(text).substr(0, longest_lead), "GPU0");
}

bool same_cells(const MatrixRecord& a, const MatrixRecord& b) {
  const auto same_row = [](const auto& x, const auto& y) {
    return x.first == y.first && x.second.cells == y.second.cells;
  };
  return a.columns == b.columns && a.hides_nvlink == b.hides_nvlink &&
         std::ranges::equal(a.rows, b.rows, same_row);
}

class SmiTopoParser : public TextParser {
 public:
  explicit SmiTopoParser(TextContext& context) : context_(context), recorder_(context, GpuView::matrix) {}

  bool read(const Line& line) override {
    constexpr uint64_t longest_gap = 6;
    constexpr uint64_t longest_legend = 32;
    if (matrix_ && line.number > last_line_ + longest_legend) {
      end_matrix();
    }
    if (!matrix_ && !may_start_matrix(line.text)) {
      return false;
    }
    const MatrixWords words =
        matrix_words(contains(line.text, "Topology:") ? after(line.text, "Topology:") : line.text);
    if (words.empty()) {
      return false;
    }
    const bool is_near = matrix_ && line.number <= last_line_ + longest_gap;
    const bool is_taken =
        (is_near && (mend_broken_word(line) || read_row(words, line) || continue_line(words, line))) ||
        read_header(words, line) || (matrix_ && read_nic_legend(words));
    if (is_taken) {
      last_width_ = contains(line.text, "\t") ? 0 : line.text.size();
      last_line_ = line.number;
    }
    return is_taken;
  }

  void finish() override {
    end_matrix();
    recorder_.finish();
    auto& all = context_.facts.gpu.matrices;
    if (!matrices_.empty() && context_.facts.has_room_for_record(all.size(), context_.source)) {
      all.insert(all.end(), matrices_.begin(), matrices_.end());
    }
  }

 private:
  bool read_header(const MatrixWords& words, const Line& line) {
    if (!words[0].starts_with("GPU0")) {
      return false;
    }
    MatrixColumns columns = matrix_columns(words);
    if (columns.names.empty() || (columns.names.size() == 1 && !columns.is_finished)) {
      return false;
    }
    end_matrix();
    matrix_.emplace();
    matrix_->columns = std::move(columns.names);
    matrix_->hides_nvlink = contains(context_.section, " -mp") || contains(context_.section, "--matrix_pci");
    matrix_->evidence = context_.evidence(line);
    is_header_finished_ = columns.is_finished;
    whole_line_ = line.text;
    return true;
  }

  // The longest column name that the word starts with, since a cell may be glued to it.
  std::string row_label(std::string_view word) const {
    std::string label;
    for (const std::string& column : matrix_->columns) {
      if (word.starts_with(column) && column.size() > label.size()) {
        label = column;
      }
    }
    return label;
  }

  bool read_row(MatrixWords words, const Line& line) {
    const std::string label = row_label(words[0]);
    if (label.empty() || matrix_->rows.contains(label)) {
      return false;
    }
    if (std::ranges::any_of(words, is_p2p_cell)) {
      matrix_.reset();
      return true;
    }
    words[0].remove_prefix(label.size());
    std::vector<std::string> cells = matrix_cells(words);
    if (cells.empty()) {
      return false;
    }
    matrix_->rows[label] = {std::move(cells), context_.evidence(line)};
    last_row_ = label;
    whole_line_ = line.text;
    return true;
  }

  // With no tabs left, a terminal's last column can fall inside "GPU7" or "NV18". Both pieces are read again
  // as one line, unless the second starts a row of its own.
  bool mend_broken_word(const Line& line) {
    constexpr size_t terminal_width = 80;
    constexpr size_t longest_line = 8000;
    const std::string label = row_label(before(line.text, " "));
    if (last_width_ != terminal_width || line.number != last_line_ + 1 || is_space(line.text.front()) ||
        !label.empty() || whole_line_.size() > longest_line) {
      return false;
    }
    const std::string text = whole_line_ + std::string(line.text);
    if (matrix_->rows.empty()) {
      return read_header(matrix_words(text), {text, matrix_->evidence.line.value_or(0)});
    }
    const auto broken = matrix_->rows.extract(last_row_);
    if (read_row(matrix_words(text), {text, broken.mapped().evidence.line.value_or(0)})) {
      return true;
    }
    matrix_->rows.emplace(broken.key(), broken.mapped());
    return false;
  }

  // The rest of a header or a row that a terminal wrapped between words.
  bool continue_line(const MatrixWords& words, const Line& line) {
    if (!add_to_last_line(words)) {
      return false;
    }
    whole_line_.append(" ").append(line.text);
    return true;
  }

  bool add_to_last_line(const MatrixWords& words) {
    constexpr size_t most_columns = 600;
    if (matrix_->rows.empty()) {
      if (is_header_finished_ || words[0].starts_with("GPU0") || matrix_->columns.size() > most_columns) {
        return false;
      }
      const MatrixColumns more = matrix_columns(words);
      matrix_->columns.insert(matrix_->columns.end(), more.names.begin(), more.names.end());
      is_header_finished_ = more.is_finished;
      return !more.names.empty() || more.is_finished;
    }
    std::vector<std::string>& cells = matrix_->rows[last_row_].cells;
    const bool is_legend = words.size() > 1 && words[1] == "=";
    if (cells.size() >= matrix_->columns.size() || is_legend) {
      return false;
    }
    const std::vector<std::string> more = matrix_cells(words);
    cells.insert(cells.end(), more.begin(), more.end());
    return !more.empty();
  }

  bool read_nic_legend(const MatrixWords& words) {
    if (words.size() != 2 || !words[0].starts_with("NIC") || !words[0].ends_with(':')) {
      return false;
    }
    const std::string column(before(words[0], ":"));
    if (std::ranges::find(matrix_->columns, column) != matrix_->columns.end()) {
      matrix_->nic_legend.emplace(column, TextContext::excerpt({words[1], 0}));
    }
    return true;
  }

  // A paste that stops in the middle of "NV18" must not read as a bond of one link.
  void drop_cut_cell(MatrixRecord& matrix) const {
    std::vector<std::string>& cells = matrix.rows[last_row_].cells;
    const std::string last = cells.back();
    const auto is_longer_form = [&](const std::string& cell) {
      return cell != last && cell.starts_with(last);
    };
    const auto has_longer_form = [&](const auto& row) {
      return std::ranges::any_of(row.second.cells, is_longer_form);
    };
    const bool ends_line = matrix.rows[last_row_].evidence.text.ends_with(last);
    if (last.starts_with("NV") && ends_line && std::ranges::any_of(matrix.rows, has_longer_form)) {
      cells.pop_back();
    }
  }

  void end_matrix() {
    std::optional<MatrixRecord> matrix = std::exchange(matrix_, std::nullopt);
    if (!matrix || matrix->rows.empty()) {
      return;
    }
    drop_cut_cell(*matrix);
    constexpr size_t most_in_one_file = 16;  // past two that differ, the input is reported as mixed anyway
    const auto is_repeat = [&](const MatrixRecord& known) { return same_cells(known, *matrix); };
    if (matrices_.size() < most_in_one_file && std::ranges::none_of(matrices_, is_repeat)) {
      record_gpus(*matrix);
      matrices_.push_back(std::move(*matrix));
    }
  }

  void record_gpus(const MatrixRecord& matrix) {
    std::set<int> indexes;
    for (const std::string& column : matrix.columns) {
      if (const auto index = gpu_index_of_column(column)) {
        const auto row = matrix.rows.find(column);
        GpuRecord gpu;
        gpu.evidence = row == matrix.rows.end() ? matrix.evidence : row->second.evidence;
        gpu.set(GpuField::index, {std::to_string(*index), gpu.evidence});
        recorder_.add(std::move(gpu));
        indexes.insert(*index);
      }
    }
    recorder_.set_total(static_cast<int>(indexes.size()),
                        {matrix.evidence.text, matrix.evidence.line.value_or(0)});
  }

  TextContext& context_;
  GpuRecorder recorder_;
  std::vector<MatrixRecord> matrices_;
  std::optional<MatrixRecord> matrix_;
  bool is_header_finished_ = false;
  std::string last_row_;
  std::string whole_line_;  // the header or the last row, with all its pieces so far
  size_t last_width_ = 0;
  uint64_t last_line_ = 0;
};

}  // namespace

Format smi_topo_format() {
  return {.name = "nvidia-smi topo -m",
          .sample = smi_topo_sample,
          .by_text = make_text_parser<SmiTopoParser>,
          .opening = {.test = [](const TextContext& /*context*/, const Line& line) {
            return may_start_matrix(line.text);
          }}};
}

}  // namespace topotriage
