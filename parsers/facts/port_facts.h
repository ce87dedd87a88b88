#pragma once

namespace topotriage {

// What is known of InfiniBand and RoCE ports.
struct PortFacts {};

}  // namespace topotriage
