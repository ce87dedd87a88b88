// The GPU lines of the environment reports of PyTorch, vLLM and SGLang, and of nvidia-smi --version.
#include <algorithm>
#include <array>

#include "parsers/facts/text.h"
#include "parsers/formats/format.h"
#include "parsers/formats/gpu/gpu_recorder.h"
#include "parsers/formats/gpu/gpu_values.h"

namespace topotriage {
namespace {

constexpr std::string_view environment_report_sample = R"(
GPU 0: NVIDIA H100 80GB HBM3
GPU 0,1,2,3: NVIDIA H100 80GB HBM3
Nvidia driver version: 550.90.07
)";

constexpr std::array<std::string_view, 4> driver_version_keys = {
    "Nvidia driver version", "CUDA Driver Version", "DRIVER version", "KMD version"};

// NVIDIA's container runtime and images set these.
constexpr std::array<std::string_view, 3> container_variables = {
    "NVIDIA_VISIBLE_DEVICES=", "NVIDIA_DRIVER_CAPABILITIES=", "NVIDIA_REQUIRE_CUDA="};

class EnvironmentReportParser : public TextParser {
 public:
  explicit EnvironmentReportParser(TextContext& context)
      : context_(context), recorder_(context, GpuView::environment) {}

  bool read(const Line& line) override {
    std::string_view text = trim_left(line.text);
    if (consume(text, "GPU models and configuration")) {
      text = trim_left(after(text, ":"));
      if (is_gpu_name(text)) {
        return add_gpus("0", text, line);
      }
    }
    if (consume(text, "GPU ")) {
      const std::string_view indexes = consume_while(text, [](char c) { return is_digit(c) || c == ','; });
      return consume(text, ": ") && is_gpu_name(text) && add_gpus(indexes, text, line);
    }
    const auto starts_line = [&](std::string_view key) { return text.starts_with(key); };
    if (std::ranges::any_of(container_variables, starts_line)) {
      recorder_.note_container();
      return true;
    }
    return std::ranges::any_of(driver_version_keys, starts_line) &&
           recorder_.set_driver_version(trim_left(after(text, ":")), line);
  }

  void finish() override { recorder_.finish(); }

 private:
  bool add_gpus(std::string_view indexes, std::string_view name, const Line& line) {
    for (const std::string_view index : split(indexes, ',')) {
      if (!parse_integer<uint8_t>(index)) {
        return false;
      }
      GpuRecord gpu;
      store_value(gpu, GpuField::index, index, context_, line);
      store_value(gpu, GpuField::name, name, context_, line);
      recorder_.add(std::move(gpu));
    }
    return true;
  }

  TextContext& context_;
  GpuRecorder recorder_;
};

}  // namespace

Format environment_report_format() {
  std::vector<std::string_view> starts(driver_version_keys.begin(), driver_version_keys.end());
  starts.insert(starts.end(), container_variables.begin(), container_variables.end());
  starts.emplace_back("GPU ");
  return {.name = "GPU environment report",
          .sample = environment_report_sample,
          .by_text = make_text_parser<EnvironmentReportParser>,
          .opening = {.starts = starts}};
}

}  // namespace topotriage
