#pragma once

namespace topotriage {

// What kernel logs show besides their events.
struct KernelFacts {};

}  // namespace topotriage
