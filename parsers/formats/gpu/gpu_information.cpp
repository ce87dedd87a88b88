// /proc/driver/nvidia/gpus/ADDRESS/information, which can be read even when nvidia-smi hangs.
#include "parsers/facts/text.h"
#include "parsers/formats/format.h"
#include "parsers/formats/gpu/gpu_recorder.h"
#include "parsers/formats/gpu/gpu_values.h"

namespace topotriage {
namespace {

constexpr std::string_view gpu_information_sample = R"(
Model:           NVIDIA H100 80GB HBM3
IRQ:             16
GPU UUID:        GPU-5269b708-678a-b1a8-60f0-c90406537486
Bus Location:    0000:19:00.0
)";

class GpuInformationParser : public TextParser {
 public:
  explicit GpuInformationParser(TextContext& context)
      : context_(context), recorder_(context, GpuView::proc) {}

  bool read(const Line& line) override {
    std::string_view text = trim_left(line.text);
    // Many programs print "Model:", so the record counts only when it reaches its bus location.
    if (consume(text, "Model:")) {
      gpu_.emplace();
      first_line_ = line.number;
      store_value(*gpu_, GpuField::name, trim_left(text), context_, line);
      return false;
    }
    constexpr uint64_t most_lines = 12;
    if (!gpu_ || line.number > first_line_ + most_lines) {
      return false;
    }
    if (consume(text, "GPU UUID:")) {
      store_value(*gpu_, GpuField::uuid, trim_left(text), context_, line);
      return true;
    }
    if (consume(text, "Video BIOS:") && !contains(text, "??")) {
      store_value(*gpu_, GpuField::vbios_version, trim_left(text), context_, line);
      return true;
    }
    if (consume(text, "Bus Location:") && parse_address(trim_left(text))) {
      store_value(*gpu_, GpuField::address, trim_left(text), context_, line);
      recorder_.add(std::move(*gpu_));
      gpu_.reset();
      return true;
    }
    return false;
  }

  void finish() override { recorder_.finish(); }

 private:
  TextContext& context_;
  GpuRecorder recorder_;
  std::optional<GpuRecord> gpu_;
  uint64_t first_line_ = 0;
};

}  // namespace

Format gpu_information_format() {
  return {.name = "/proc/driver/nvidia/gpus",
          .sample = gpu_information_sample,
          .by_text = make_text_parser<GpuInformationParser>,
          .opening = {.starts = {"Model:"}},
          .for_redact = {.context = {{4, "^Model:"}}}};
}

}  // namespace topotriage
