#pragma once

#include <functional>
#include <string_view>

namespace topotriage {

// Calls `work` with each number below `count`, on every core that this process may use, and shows progress on
// a terminal. If any call throws, the first exception is thrown again here.
void run_in_parallel(size_t count, std::string_view noun, const std::function<void(size_t)>& work);

}  // namespace topotriage
