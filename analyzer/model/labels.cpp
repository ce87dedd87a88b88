#include "analyzer/model/labels.h"

namespace topotriage {

Labels derive_labels(const Machine&, ImexAlgorithm) { return {}; }

}  // namespace topotriage
