#include "analyzer/model/tables/cuda_releases.h"

#include <algorithm>
#include <array>

#include "parsers/facts/text.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

struct CudaRelease {
  std::string_view release;
  std::string_view driver;
};

constexpr auto cuda_releases = std::to_array<CudaRelease>({
    {"10.0", "410.48"},    {"10.1", "418.39"},    {"10.2", "440.33"},    {"11.0", "450.51.05"},
    {"11.1", "455.23"},    {"11.2", "460.27.03"}, {"11.3", "465.19.01"}, {"11.4", "470.42.01"},
    {"11.5", "495.29.05"}, {"11.6", "510.39.01"}, {"11.7", "515.43.04"}, {"11.8", "520.61.05"},
    {"12.0", "525.60.13"}, {"12.1", "530.30.02"}, {"12.2", "535.54.03"}, {"12.3", "545.23.06"},
    {"12.4", "550.54.14"}, {"12.5", "555.42.02"}, {"12.6", "560.28.03"}, {"12.8", "570.26"},
    {"12.9", "575.51.03"}, {"13.0", "580.65.06"}, {"13.1", "590.44.01"}, {"13.2", "595.45.04"},
    {"13.3", "610.43.02"},
});

constexpr auto cuda_errors = std::to_array<CudaStartError>({
    {3, "cudaErrorInitializationError", "initialization error",
     "The driver or the runtime could not be set up in this process.", event::cuda_not_initialized},
    {35, "cudaErrorInsufficientDriver", "CUDA driver version is insufficient for CUDA runtime version",
     "The driver is too old, or there is no libcuda at all. CUDA 11 needs driver 450.80.02, 12 needs "
     "525.60.13 "
     "and 13 needs 580.",
     event::cuda_driver_insufficient},
    {46, "cudaErrorDevicesUnavailable", "CUDA-capable device(s) is/are busy or unavailable",
     "A GPU needs a reset, or is in exclusive compute mode and taken.", event::cuda_devices_unavailable},
    {100, "cudaErrorNoDevice", "no CUDA-capable device is detected",
     "The driver is not loaded, the job was given no GPU, or CUDA_VISIBLE_DEVICES is empty.",
     event::cuda_no_device},
    {101, "cudaErrorInvalidDevice", "invalid device ordinal",
     "From set_device, the program asked for a GPU that it does not have. From cuInit or cudaGetDeviceCount, "
     "one GPU did not start and takes the others with it.",
     event::cuda_one_gpu_unusable},
    {222, "cudaErrorUnsupportedPtxVersion", "the provided PTX was compiled with an unsupported toolchain",
     "The program's PTX is newer than the driver's compiler, even within one major version.",
     event::cuda_ptx_too_new},
    {802, "cudaErrorSystemNotReady", "system not yet initialized",
     "CUDA waits for the NVLink fabric, most often because Fabric Manager is missing, stopped or of another "
     "version than the driver.",
     event::cuda_not_ready},
    {803, "cudaErrorSystemDriverMismatch", "system has unsupported display driver / cuda driver combination",
     "libcuda and the kernel module are of different versions.", event::cuda_library_mismatch},
    {804, "cudaErrorCompatNotSupportedOnDevice", "forward compatibility was attempted on non supported HW",
     "libcuda is newer than the kernel module, which only data-centre GPUs allow.",
     event::cuda_forward_compatibility},
    {999, "cudaErrorUnknown", "unknown error",
     "At start-up, most often nvidia_uvm or /dev/nvidia-uvm is missing or stuck. nvidia-smi needs neither.",
     event::cuda_unknown_error},
});

int branch_of_driver(std::string_view version) {
  return parse_integer(before(version, ".")).value_or(0);
}

}  // namespace

std::optional<std::string_view> driver_of_cuda_release(std::string_view release) {
  const auto found = std::ranges::find(cuda_releases, release, &CudaRelease::release);
  return found == cuda_releases.end() ? std::nullopt : std::optional(found->driver);
}

std::optional<std::string_view> cuda_release_of_driver(std::string_view driver_version) {
  std::optional<std::string_view> newest;
  for (const auto& [release, driver] : cuda_releases) {
    if (branch_of_driver(driver) <= branch_of_driver(driver_version)) {
      newest = release;
    }
  }
  return newest;
}

std::span<const CudaStartError> cuda_start_errors() {
  return cuda_errors;
}

}  // namespace topotriage
