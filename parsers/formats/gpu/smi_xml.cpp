// nvidia-smi -q -x.
#include "parsers/facts/text.h"
#include "parsers/formats/format.h"
#include "parsers/formats/gpu/gpu_fields.h"
#include "parsers/formats/gpu/gpu_recorder.h"
#include "parsers/formats/gpu/gpu_values.h"
#include "parsers/formats/xml_lines.h"

namespace topotriage {
namespace {

constexpr std::string_view smi_xml_sample = R"(
<nvidia_smi_log>
  <gpu id="00000000:19:00.0">
    <fabric>
      <state>Completed</state>
    </fabric>
  </gpu>
</nvidia_smi_log>
)";

class SmiXmlDocuments : public XmlLinesParser {
 public:
  SmiXmlDocuments(TextContext& text_context, GpuRecorder& recorder)
      : XmlLinesParser(text_context, "nvidia_smi_log"), recorder_(recorder) {}

 private:
  // The fields that matter lie no deeper, so a deep document costs no more for each element.
  static constexpr size_t deepest_field = 6;

  void on_start(std::string_view element, const XmlAttributes& attributes, const Line& line) override {
    if (++depth_ <= deepest_field) {
      path_.append("/").append(element);
    }
    if (depth_ == 2 && element == "gpu") {
      gpu_.emplace();
      const auto id = attributes.find("id");
      store_value(*gpu_, GpuField::address, id == attributes.end() ? "" : id->second, context(), line);
    }
  }

  void on_end(std::string_view element, std::string_view text, const Line& line) override {
    if (depth_ == 2) {
      end_top_element(element, text, line);
    } else if (gpu_ && !text.empty() && depth_ <= deepest_field) {
      store_value(*gpu_, {field_of_xml_path(path_), element, text}, context(), line);
    }
    if (depth_-- <= deepest_field) {
      path_.resize(path_.rfind('/'));
    }
  }

  void end_top_element(std::string_view element, std::string_view text, const Line& line) {
    if (element == "driver_version" || element == "kmd_version") {
      recorder_.set_driver_version(text, line);
    } else if (const auto total = parse_integer<uint8_t>(text); total && element == "attached_gpus") {
      recorder_.set_total(*total, line);
    }
    end_gpu();
  }

  void end_gpu() {
    if (gpu_) {
      recorder_.add_block(std::move(*gpu_));
      gpu_.reset();
    }
  }

  void on_document_end() override {
    end_gpu();
    recorder_.end_output();
    path_.clear();
    depth_ = 0;
  }

  GpuRecorder& recorder_;
  std::optional<GpuRecord> gpu_;
  std::string path_;
  size_t depth_ = 0;
};

// All the documents of a file make one listing.
class SmiXmlParser : public TextParser {
 public:
  explicit SmiXmlParser(TextContext& context)
      : recorder_(context, GpuView::query), documents_(context, recorder_) {}

  bool read(const Line& line) override { return documents_.read(line); }

  void finish() override {
    documents_.finish();
    recorder_.finish();
  }

 private:
  GpuRecorder recorder_;
  SmiXmlDocuments documents_;
};

}  // namespace

Format smi_xml_format() {
  return {.name = "nvidia-smi -q -x",
          .sample = smi_xml_sample,
          .by_text = make_text_parser<SmiXmlParser>,
          .opening = {.cues = {"<nvidia_smi_log"}}};
}

}  // namespace topotriage
