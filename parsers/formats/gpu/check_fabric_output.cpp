// What NVIDIA's check-fabric prints.
#include "parsers/facts/text.h"
#include "parsers/formats/format.h"
#include "parsers/formats/gpu/gpu_recorder.h"
#include "parsers/formats/gpu/gpu_values.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

constexpr std::string_view check_fabric_sample = R"(
Discovered 4 GPU(s)
GPU 0 (GPU-5269b708-678a-b1a8-60f0-c90406537486)
  clusterUuid : 7b968a6d-c8aa-45e1-9e07-e1e51be99c31
  cliqueId    : 2
  state       : completed (3)
)";

class CheckFabricOutputParser : public TextParser {
 public:
  explicit CheckFabricOutputParser(TextContext& context)
      : context_(context), recorder_(context, GpuView::query) {}

  bool read(const Line& line) override {
    std::string_view text = trim_left(line.text);
    if (text.ends_with(" GPU(s)") && consume(text, "Discovered ")) {
      const auto total = parse_integer<uint8_t>(before(text, " "));
      if (total) {
        recorder_.set_total(*total, line);
      }
      return total.has_value();
    }
    if (text.starts_with("GPU ") && contains(text, " (GPU-")) {
      return read_heading(text, line);
    }
    return gpu_ && read_value(text, line);
  }

  void finish() override {
    end_gpu();
    recorder_.finish();
  }

 private:
  bool read_heading(std::string_view text, const Line& line) {
    static const Pattern heading(R"(^GPU (\d{1,2}) \((GPU-[^)]*)\)(: fabric NOT SUPPORTED)?$)");
    const auto found = heading.find(text);
    if (!found) {
      return false;
    }
    end_gpu();
    gpu_.emplace();
    store_value(*gpu_, GpuField::index, (*found)[1], context_, line);
    store_value(*gpu_, GpuField::uuid, (*found)[2], context_, line);
    if (!(*found)[3].empty()) {
      store_value(*gpu_, GpuField::fabric_state, "N/A", context_, line);
    }
    return true;
  }

  bool read_value(std::string_view text, const Line& line) {
    const std::string_view key = trim_right(before(text, ":"));
    const std::string_view value = before(trim_left(after(text, ":")), " (");
    if (key == "clusterUuid") {
      store_value(*gpu_, GpuField::fabric_cluster_uuid, value, context_, line);
    } else if (key == "cliqueId") {
      store_value(*gpu_, GpuField::fabric_clique_id, value, context_, line);
    } else if (key == "state") {
      store_value(*gpu_, GpuField::fabric_state, value, context_, line);
    } else {
      if (!text.empty()) {
        end_gpu();
      }
      return false;
    }
    return true;
  }

  void end_gpu() {
    if (gpu_) {
      recorder_.add(std::move(*gpu_));
      gpu_.reset();
    }
  }

  TextContext& context_;
  GpuRecorder recorder_;
  std::optional<GpuRecord> gpu_;
};

}  // namespace

Format check_fabric_format() {
  return {.name = "check-fabric",
          .sample = check_fabric_sample,
          .by_text = make_text_parser<CheckFabricOutputParser>,
          .opening = {.starts = {"Discovered ", "GPU "}}};
}

}  // namespace topotriage
