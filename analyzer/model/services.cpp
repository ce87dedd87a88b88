#include "analyzer/model/services.h"

namespace topotriage {

Services assess_services(const Facts&, const Machine&) { return {}; }

}  // namespace topotriage
