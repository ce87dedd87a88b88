#pragma once

namespace topotriage {

// What PCI listings show.
struct PciFacts {};

}  // namespace topotriage
