#pragma once

namespace topotriage {

// What is known of Fabric Manager, NVLSM and IMEX.
struct ServiceFacts {};

}  // namespace topotriage
