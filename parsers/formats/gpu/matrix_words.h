#pragma once

#include <string>
#include <string_view>
#include <vector>

// The words of nvidia-smi topo -m. A terminal drops the tab at its right edge, so words may be glued
// together.
namespace topotriage {

// Splits at white space, at Markdown's marks and at what is left of the header's underline codes.
std::vector<std::string_view> matrix_words(std::string_view text);

struct MatrixColumns {
  std::vector<std::string> names;
  bool is_finished = false;  // the affinity columns follow
};

// "GPU0 GPU1NIC0 CPU Affinity" gives three names. Words that are not a header give none.
MatrixColumns matrix_columns(const std::vector<std::string_view>& words);

// The cells that the words start with: "X NV18 PXBNODE 0-55" gives four.
std::vector<std::string> matrix_cells(const std::vector<std::string_view>& words);

// Whether this is a cell of topo -p2p, whose header is the same.
bool is_p2p_cell(std::string_view word);

}  // namespace topotriage
