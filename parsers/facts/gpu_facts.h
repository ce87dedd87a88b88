#pragma once

namespace topotriage {

// What nvidia-smi and the driver show.
struct GpuFacts {};

}  // namespace topotriage
