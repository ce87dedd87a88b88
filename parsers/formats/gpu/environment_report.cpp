// The GPU lines of the environment reports of PyTorch, vLLM and SGLang, and of nvidia-smi --version:
//
//   GPU 0: NVIDIA H100 80GB HBM3
//   GPU 0,1,2,3: NVIDIA H100 80GB HBM3
//   Nvidia driver version: 550.90.07
#include <algorithm>
#include <array>

#include "parsers/facts/text.h"
#include "parsers/formats/gpu/gpu_formats.h"
#include "parsers/formats/gpu/gpu_recorder.h"
#include "parsers/formats/gpu/gpu_values.h"

namespace topotriage {
namespace {

class EnvironmentReportParser : public TextParser {
 public:
  explicit EnvironmentReportParser(TextContext& context)
      : context_(context), recorder_(context, GpuView::environment) {}

  bool read(const Line& line) override {
    constexpr std::array<std::string_view, 4> version_keys = {"Nvidia driver version", "CUDA Driver Version",
                                                              "DRIVER version", "KMD version"};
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
    return std::ranges::any_of(version_keys, starts_line) &&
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

TextFormat environment_report_format() {
  return {"GPU environment report", make_text_parser<EnvironmentReportParser>, {}};
}

}  // namespace topotriage
