#include "analyzer/model/gpu/matrix.h"

#include <algorithm>

#include "parsers/facts/text.h"

namespace topotriage {
namespace {

// A row whose "X" is not under its own column has lost or gained a cell, and none of it can be trusted.
std::vector<std::string> aligned_cells(const MatrixRecord& record, size_t position) {
  const auto row = record.rows.find(record.columns[position]);
  if (row == record.rows.end()) {
    return {};
  }
  std::vector<std::string> cells = row->second.cells;
  cells.resize(std::min(cells.size(), record.columns.size()));
  const auto self = static_cast<size_t>(std::ranges::find(cells, "X") - cells.begin());
  return self == std::min(position, cells.size()) ? cells : std::vector<std::string>();
}

bool crosses_sockets(const std::string& cell) {
  return cell == "SYS" || cell == "SOC";
}

void summarize_pairs(Matrix& matrix) {
  for (size_t a = 0; a < matrix.gpus.size(); ++a) {
    for (size_t b = a + 1; b < matrix.gpus.size(); ++b) {
      if (const int links = matrix.bond(a, b).value_or(0); links > 0) {
        matrix.min_nvlinks = matrix.min_nvlinks == 0 ? links : std::min(matrix.min_nvlinks, links);
        matrix.max_nvlinks = std::max(matrix.max_nvlinks, links);
      } else if (crosses_sockets(matrix.cells[a][b]) || crosses_sockets(matrix.cells[b][a])) {
        matrix.sys_pairs.emplace_back(std::minmax(matrix.gpus[a], matrix.gpus[b]));
      }
    }
  }
  std::ranges::sort(matrix.sys_pairs);
}

Matrix build_matrix(const MatrixRecord& record) {
  Matrix matrix;
  matrix.hides_nvlink = record.hides_nvlink;
  matrix.evidence = record.evidence;
  for (size_t position = 0; position < record.columns.size(); ++position) {
    const std::string& column = record.columns[position];
    std::vector<std::string> cells = aligned_cells(record, position);
    matrix.is_partial = matrix.is_partial || cells.size() < record.columns.size();

    if (const auto index = gpu_index_of_column(column); index && matrix.nics.empty()) {
      matrix.gpus.push_back(*index);
      matrix.row_evidence.push_back(cells.empty() ? record.evidence : record.rows.at(column).evidence);
      cells.resize(record.columns.size());
      matrix.cells.push_back(std::move(cells));
    } else {
      const auto name = record.nic_legend.find(column);
      matrix.nics.push_back(name == record.nic_legend.end() ? column : name->second);
    }
  }
  summarize_pairs(matrix);
  return matrix;
}

size_t count_known_cells(const Matrix& matrix) {
  size_t count = 0;
  for (const auto& row : matrix.cells) {
    count += row.size() - static_cast<size_t>(std::ranges::count(row, ""));
  }
  return count;
}

bool is_fuller(const Matrix& a, const Matrix& b) {
  const auto fullness = [](const Matrix& matrix) {
    return std::tuple(!matrix.hides_nvlink, matrix.max_nvlinks > 0, count_known_cells(matrix),
                      !matrix.is_partial);
  };
  return fullness(a) != fullness(b) ? fullness(a) > fullness(b) : a.evidence < b.evidence;
}

bool contradicts(const Matrix& chosen, const Matrix& other) {
  if (chosen.gpus != other.gpus) {
    return true;
  }
  for (size_t a = 0; a < chosen.gpus.size(); ++a) {
    for (size_t b = 0; b < chosen.gpus.size(); ++b) {
      const std::string& ours = chosen.cells[a][b];
      const std::string& theirs = other.cells[a][b];
      const bool is_hidden = other.hides_nvlink && ours.starts_with("NV");
      if (!ours.empty() && !theirs.empty() && ours != theirs && !is_hidden) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace

std::optional<int> Matrix::bond(size_t a, size_t b) const {
  std::optional<int> links;
  for (std::string_view cell : {std::string_view(cells[a][b]), std::string_view(cells[b][a])}) {
    if (!cell.empty()) {
      const int here = consume(cell, "NV") ? parse_integer(cell).value_or(0) : 0;
      links = std::min(links.value_or(here), here);
    }
  }
  return links;
}

std::optional<Matrix> choose_matrix(const Facts& facts, std::vector<InputError>& errors) {
  std::vector<Matrix> matrices;
  std::ranges::transform(facts.gpu.matrices, std::back_inserter(matrices), build_matrix);
  if (matrices.empty()) {
    return std::nullopt;
  }
  std::ranges::sort(matrices, is_fuller);
  const Matrix& chosen = matrices.front();
  const auto other =
      std::ranges::find_if(matrices, [&](const Matrix& matrix) { return contradicts(chosen, matrix); });
  if (other != matrices.end()) {
    errors.push_back(
        {ErrorType::input_mixed, other->evidence.source,
         fmt::format("the GPU matrix at line {} differs from the one at line {} of {}, and only that "
                     "one was judged. For two machines or two captures, use `topotriage fleet` or "
                     "`topotriage diff`",
                     other->evidence.line.value_or(0), chosen.evidence.line.value_or(0),
                     chosen.evidence.source)});
  }
  return chosen;
}

}  // namespace topotriage
