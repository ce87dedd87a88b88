#pragma once

#include <optional>
#include <span>
#include <string_view>

namespace topotriage {

// The driver that a CUDA toolkit such as "12.4" came with, on Linux x86-64.
std::optional<std::string_view> driver_of_cuda_release(std::string_view release);

// The newest toolkit that came with this driver's branch or an older one.
std::optional<std::string_view> cuda_release_of_driver(std::string_view driver_version);

// An error that CUDA gives when it cannot start.
struct CudaStartError {
  int number = 0;
  std::string_view name;
  std::string_view text;
  std::string_view meaning;
  std::string_view event;  // of the entry that reads it, and has its fix
};

std::span<const CudaStartError> cuda_start_errors();

}  // namespace topotriage
