#include "analyzer/model/platform.h"

namespace topotriage {

Platform identify_platform(const Machine&) { return {}; }

}  // namespace topotriage
