// What nvidia-smi, and other programs that use NVML, print when they cannot do their job.
#include <algorithm>

#include "parsers/facts/text.h"
#include "parsers/formats/cluster/container_signs.h"
#include "parsers/formats/format.h"
#include "parsers/formats/gpu/gpu_recorder.h"
#include "parsers/formats/gpu/gpu_values.h"
#include "parsers/formats/log/log_prefix.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

constexpr std::string_view smi_error_sample = R"(
Failed to initialize NVML: Driver/library version mismatch
Unable to determine the device handle for GPU0: 0000:24:00.0: GPU is lost.  Reboot the system
)";

NvmlFailure failure_of_reason(std::string_view reason) {
  const std::string lower = to_lower(reason);
  if (contains(lower, "version mismatch") || contains(lower, "version_mismatch")) {
    return NvmlFailure::version_mismatch;
  }
  return contains(lower, "not loaded") || contains(lower, "not_loaded") ? NvmlFailure::driver_not_loaded
                                                                        : NvmlFailure::other;
}

std::optional<NvmlFailure> failure_of_message(std::string_view message) {
  constexpr std::string_view container_error = "initialization error: nvml error: ";
  if (consume(message, "Failed to initialize NVML: ") || consume(message, "nvmlInit: ")) {
    return failure_of_reason(message);
  }
  if (contains(message, container_error)) {
    return failure_of_reason(after(message, container_error));
  }
  if (message.starts_with("NVIDIA-SMI has failed because it could")) {
    return NvmlFailure::driver_not_loaded;
  }
  if (message.starts_with("NVIDIA-SMI has failed because ") || message.starts_with("DeviceGetCount: ") ||
      message.starts_with("NVIDIA-SMI couldn't find libnvidia-ml.so")) {
    return NvmlFailure::other;
  }
  return message == "No devices were found" ? std::optional(NvmlFailure::no_devices) : std::nullopt;
}

// Programs that use NVML put their own prefix before its message. In prose, a word comes before it.
bool is_relayed_mismatch(std::string_view message) {
  static const Pattern relayed(
      R"((?:^|[:\]$] |="|nvidia-smi )(?:[Ff]ailed to initialize NVML: [Dd]river/library|)"
      R"(RM has detected an NVML/RM) version mismatch)");
  return contains(message, " version mismatch") && relayed.matches(message);
}

class SmiErrorParser : public TextParser {
 public:
  explicit SmiErrorParser(TextContext& context) : context_(context), recorder_(context, GpuView::error) {}

  bool read(const Line& line) override {
    follows_container_command_ = follows_container_command_ || runs_in_container(trim_left(line.text));
    const LogLine logged = split_log_prefix(line.text);
    // "nvmlInit: ..." looks like a log's tag.
    std::string_view message = logged.tag.empty() || logged.when.local ? logged.message : trim(line.text);
    consume_while(message, [](char c) { return c == '`'; });
    const bool is_logged = logged.when.has_clock();

    if (const auto failure = failure_of_message(message)) {
      record({*failure, std::nullopt, is_logged, context_.evidence(line)});
      return true;
    }
    if (is_relayed_mismatch(message)) {
      record({NvmlFailure::version_mismatch, std::nullopt, true, context_.evidence(line)});
      return true;
    }
    if (message.starts_with("NVML library version: ") && !errors_.empty()) {
      if (const auto version = leading_driver_version(after(message, ": "))) {
        errors_.back().library_version = *version;
      }
      return true;
    }
    return !is_logged && (read_missing_handle(message, line) || read_corrupt_inforom(message, line));
  }

  void finish() override {
    recorder_.finish();
    auto& all = context_.facts.gpu.nvml_errors;
    if (!errors_.empty() && context_.facts.has_room_for_record(all.size(), context_.source)) {
      all.insert(all.end(), errors_.begin(), errors_.end());
    }
  }

 private:
  void record(NvmlError error) {
    error.is_in_container = context_.is_in_container || follows_container_command_;
    const auto is_same = [&](const NvmlError& known) {
      return known.failure == error.failure && known.is_logged == error.is_logged;
    };
    if (std::ranges::none_of(errors_, is_same)) {
      errors_.push_back(std::move(error));
    }
  }

  bool read_missing_handle(std::string_view message, const Line& line) {
    static const Pattern smi(
        R"(^Unable to determine the device handle for (?:GPU|gpu) ?(?:(\d{1,2}): )?([\dA-Fa-f:]+\.\d)?:? *(.+))");
    static const Pattern check_fabric(R"(^(?:handle|GetGpuFabricInfo)\[(\d{1,2})\]():\s*(.+))");
    const auto found = message.starts_with("Unable") ? smi.find(message) : check_fabric.find(message);
    if (!found) {
      return false;
    }
    // 80 columns end inside this reason.
    const std::string_view reason = (*found)[3] == "GPU is" ? "GPU is lost" : (*found)[3];
    GpuRecord gpu;
    store_value(gpu, GpuField::index, (*found)[1], context_, line);
    store_value(gpu, GpuField::address, (*found)[2], context_, line);
    if (reason.starts_with("GPU ") && is_error_text(reason)) {
      store_value(gpu, {std::nullopt, "handle", reason}, context_, line);
    } else {
      gpu.set(GpuField::no_handle, {std::string(TextContext::excerpt({reason, 0})), gpu.evidence});
    }
    recorder_.add(std::move(gpu));
    return true;
  }

  bool read_corrupt_inforom(std::string_view message, const Line& line) {
    if (!consume(message, "WARNING: infoROM is corrupted at gpu ") || !parse_address(message)) {
      return false;
    }
    GpuRecord gpu;
    store_value(gpu, GpuField::address, message, context_, line);
    gpu.unreadable.emplace("infoROM", gpu.evidence);
    recorder_.add(std::move(gpu));
    return true;
  }

  TextContext& context_;
  GpuRecorder recorder_;
  std::vector<NvmlError> errors_;
  bool follows_container_command_ = false;
};

}  // namespace

Format smi_error_format() {
  return {
      .name = "nvidia-smi error",
      .sample = smi_error_sample,
      .by_text = make_text_parser<SmiErrorParser>,
      .opening = {.starts = {"docker ", "$ docker ", "sudo docker ", "$ sudo docker ", "podman ", "kubectl "},
                  .cues = {"ailed to initialize NVML", "NVML/RM version", "infoROM is corrupted",
                           "NVIDIA-SMI has failed", "NVIDIA-SMI couldn't", "No devices were found",
                           "Unable to determine the device handle", "initialization error: nvml error",
                           "nvmlInit: ", "DeviceGetCount: ", "handle[", "GetGpuFabricInfo["},
                  .is_in_logs = true}};
}

}  // namespace topotriage
