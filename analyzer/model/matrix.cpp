#include "analyzer/model/matrix.h"

namespace topotriage {

std::optional<Matrix> choose_matrix(const Facts&, std::vector<InputError>&) { return std::nullopt; }

}  // namespace topotriage
