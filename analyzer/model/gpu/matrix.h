#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "parsers/facts/facts.h"

namespace topotriage {

// nvidia-smi topo -m.
struct Matrix {
  std::vector<int> gpus;          // the indexes in its header
  std::vector<std::string> nics;  // by the legend's names, where there is one

  // A row for each of `gpus`, a column for each of `gpus` and then of `nics`. A missing cell is empty.
  std::vector<std::vector<std::string>> cells;

  int min_nvlinks = 0;  // over the pairs that have NVLink
  int max_nvlinks = 0;
  std::vector<std::pair<int, int>> sys_pairs;
  bool is_partial = false;
  bool hides_nvlink = false;  // topo -mp, where SYS does not mean that a pair has no NVLink
  Evidence evidence;
  std::vector<Evidence> row_evidence;  // for each of `gpus`; the header if the row is missing

  // The NVLinks between the GPUs at two positions: 0 for a PCIe path, nothing if neither row shows it.
  std::optional<int> bond(size_t a, size_t b) const;
};

// The fullest matrix of the input; `input-mixed` if another one contradicts it.
std::optional<Matrix> choose_matrix(const Facts& facts, std::vector<InputError>& errors);

}  // namespace topotriage
