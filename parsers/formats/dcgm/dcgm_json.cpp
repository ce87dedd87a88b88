// `dcgmi diag -j` of DCGM 2 to 4, and `dcgmi health -c -j`, pretty or on one line.
#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include "parsers/facts/text.h"
#include "parsers/formats/dcgm/dcgm_recorder.h"
#include "parsers/formats/dcgm/json_leaves.h"
#include "parsers/formats/format.h"

namespace topotriage {
namespace {

constexpr std::string_view dcgm_json_sample = R"(
{"DCGM Diagnostic": {"test_categories": [{"tests": [{"name": "memory", "results": [
  {"entity_group": "GPU", "entity_id": 2, "status": "Fail",
   "warnings": [{"error_id": 80, "warning": "GPU 2 had memory errors and row remapping failed."}]}]}]}]}}
)";

using JsonPath = std::span<const std::string>;

// The lines of one document, joined.
class DcgmDocument {
 public:
  void add(std::string_view text, uint64_t line) {
    lines_[text_.size()] = line;
    text_.append(text).append("\n");
  }

  const std::string& text() const { return text_; }

  uint64_t line_before(size_t end) const {
    return std::prev(lines_.lower_bound(std::max<size_t>(end, 1)))->second;
  }

  Evidence evidence(const JsonLeaf& leaf, const TextContext& context) const {
    return context.evidence({leaf.value, line_before(leaf.end)});
  }

 private:
  std::string text_;
  std::map<size_t, uint64_t> lines_;  // by where they start
};

// One item of a test's "results", or its "test_summary".
struct DcgmJsonResult {
  std::vector<int> gpus;
  bool is_of_gpu = true;
  Fact<std::string> status;
  std::map<std::string, DcgmMessage> messages;  // by their path
};

struct DcgmJsonTest {
  std::string name;
  std::map<std::string, DcgmJsonResult> results;
};

// `path` starts below the result. "warnings" is a string, or a list of strings or of objects.
void read_result_leaf(JsonPath path, const Seen<std::string>& value, DcgmJsonResult& result) {
  const std::string& key = path.front();
  if (key == "gpu_ids" || key == "gpu_id" || key == "entity_id") {
    result.gpus = parse_dcgm_gpus(value.value);
  } else if (key == "entity_group") {
    result.is_of_gpu = value.value == "GPU";
  } else if (key == "status") {
    result.status = value;
  } else if (key == "warnings" || key == "info") {
    DcgmMessage& message = result.messages[path.size() > 1 ? key + path[1] : key];
    message.is_complaint = key == "warnings";
    if (path.back() == "error_id") {
      message.error_id = parse_integer(value.value);
      message.evidence = message.text.empty() ? value.evidence : message.evidence;
    } else if (path.size() < 3 || path.back() == "warning") {
      message.text = value.value;
      message.evidence = value.evidence;
    }
  }
}

void add_json_result(const DcgmJsonResult& result, DcgmTest& test) {
  std::vector<std::optional<int>> gpus(result.gpus.begin(), result.gpus.end());
  if (gpus.empty() || !result.is_of_gpu) {
    gpus = {std::nullopt};
  }
  if (result.status) {
    Evidence line = result.status->evidence;
    line.text = fmt::format("{}: {}", test.name, line.text);
    for (const std::optional<int> gpu : gpus) {
      // A status that is not known is no pass.
      test.results.push_back({parse_dcgm_status(result.status->value).value_or(DcgmStatus::warn), gpu, line});
    }
  }
  for (auto [path, message] : result.messages) {
    message.gpu = gpus.size() == 1 ? gpus.front() : std::nullopt;
    if (!message.text.empty() || message.error_id) {
      test.messages.push_back(std::move(message));
    }
  }
}

class DcgmDiagReader {
 public:
  explicit DcgmDiagReader(DcgmRecorder& recorder) : recorder_(recorder) {}

  void read(JsonPath path, const Seen<std::string>& value) {
    const std::string& key = path.back();
    if (path.size() > 5 && path[1] == "test_categories" && path[3] == "tests") {
      read_test_leaf(path.subspan(5), value, tests_[{path[2], path[4]}]);
    } else if (path.size() == 5 && path[0] == "entity_groups" && path[2] == "entities") {
      entities_[{path[1], path[3]}][key] = value;
    } else if (path.size() == 3 && path[0] == "entity_groups" && key == "entity_group") {
      group_names_[path[1]] = value.value;
    } else if (path.size() == 3 && path[1] == "GPU Device Serials") {
      add_serial(key, value);
    } else if (key == "Driver Version Detected") {
      recorder_.gpus().set_driver_version(value.value, {value.value, value.evidence.line.value_or(0)});
    } else if (key == "runtime_error") {
      recorder_.add(
          DcgmMessage{.text = "Diagnostic could not be run: " + value.value, .evidence = value.evidence});
    }
  }

  void finish() {
    for (const auto& [place, found] : tests_) {
      DcgmTest test{.name = found.name};
      for (const auto& [position, result] : found.results) {
        add_json_result(result, test);
      }
      recorder_.add(std::move(test));
    }
    for (auto& [place, entity] : entities_) {
      if (group_names_[place.first] == "GPU" && entity.contains("serial_num")) {
        add_serial(entity["entity_id"].value, entity["serial_num"]);
      }
    }
  }

 private:
  using Place = std::pair<std::string, std::string>;

  static void read_test_leaf(JsonPath path, const Seen<std::string>& value, DcgmJsonTest& test) {
    if (path[0] == "name") {
      test.name = value.value;
    } else if (path[0] == "results" && path.size() > 2) {
      read_result_leaf(path.subspan(2), value, test.results[path[1]]);
    } else if (path[0] == "test_summary" && path.size() > 1) {
      read_result_leaf(path.subspan(1), value, test.results[path[0]]);
    }
  }

  void add_serial(std::string_view gpu, const Seen<std::string>& serial) {
    if (const auto index = parse_integer<uint8_t>(gpu)) {
      recorder_.add_gpu(*index, serial.evidence, serial.value);
    }
  }

  DcgmRecorder& recorder_;
  std::map<Place, DcgmJsonTest> tests_;
  std::map<Place, std::map<std::string, Seen<std::string>>> entities_;
  std::map<std::string, std::string> group_names_;
};

// body / GPU / children / 0 / children / Errors / children / Power system / value or overflow
class DcgmHealthReader {
 public:
  void read(JsonPath path, const Seen<std::string>& value) {
    const bool is_of_gpu = path.size() > 3 && path[1] == "GPU";
    const std::optional<int> gpu = is_of_gpu ? parse_integer<uint8_t>(path[3]) : std::nullopt;
    if (const auto status = parse_dcgm_status(value.value)) {
      report_.results.push_back({*status, gpu, value.evidence});
      return;
    }
    const auto own_key = std::ranges::find_if(
        path, [](const std::string& key) { return key == "value" || key == "overflow"; });
    DcgmMessage& message = messages_[{path.begin(), own_key}];
    if (message.text.empty()) {
      message = {.gpu = gpu, .evidence = value.evidence};
    }
    message.text.append(trim(value.value)).append(" ");
  }

  DcgmTest finish() {
    for (auto& [path, message] : messages_) {
      message.text = trim(message.text);
      if (!message.text.empty()) {
        report_.messages.push_back(std::move(message));
      }
    }
    return std::move(report_);
  }

 private:
  DcgmTest report_;
  std::map<std::vector<std::string>, DcgmMessage> messages_;
};

bool starts_dcgm_diag_json(std::string_view text) {
  return text.starts_with(R"("DCGM Diagnostic")") || text.starts_with(R"("DCGM GPU Diagnostic")");
}

class DcgmJsonParser : public TextParser {
 public:
  explicit DcgmJsonParser(TextContext& context) : context_(context) {}

  bool read(const Line& line) override {
    const std::string_view text = trim_left(line.text);
    if (const std::optional<std::string_view> lead = opening_of(text, line.number)) {
      end_document();
      document_.emplace().add(std::string(*lead).append(text), line.number);
      return true;
    }
    constexpr size_t largest_document = 4 << 20;
    if (document_ && contains("\"{}[]", text.substr(0, 1)) && document_->text().size() < largest_document) {
      document_->add(text, line.number);
      // The next document starts with a key of its own, and a brace in the margin ends this one.
      if (line.text == "}" && is_indented_) {
        end_document();
      }
      is_indented_ = text.size() < line.text.size();
      return true;
    }
    end_document();
    return false;
  }

  void finish() override {
    end_document();
    diag_.finish();
    health_.finish();
  }

 private:
  // If a document starts here, what the lines above held of it. "body" alone is too common a key to go by.
  std::optional<std::string_view> opening_of(std::string_view text, uint64_t line) {
    const bool has_brace = consume(text, "{");
    text = trim_left(text);
    const bool is_body = text.starts_with(R"("body")");
    if (starts_dcgm_diag_json(text) || (is_body && contains(text, R"("Overall Health")"))) {
      return has_brace ? "" : "{";
    }
    if (is_body) {
      body_line_ = line;
      end_document();
    }
    const std::string_view key = before(after(text, "\""), "\"");
    const bool is_health_key = key == "Overall Health" || key == "GPU" || key == "CPU" || key == "ConnectX" ||
                               key.ends_with("Switch");
    if (!is_body && is_health_key && body_line_ && line <= *body_line_ + 2) {
      body_line_.reset();
      return R"({"body": {)";
    }
    return std::nullopt;
  }

  void end_document() {
    const std::optional<DcgmDocument> document = std::exchange(document_, std::nullopt);
    if (!document) {
      return;
    }
    const JsonLeaves found = read_json_leaves(document->text());
    DcgmDiagReader diag(diag_);
    DcgmHealthReader health;
    for (const JsonLeaf& leaf : found.leaves) {
      const Seen<std::string> value{leaf.value, document->evidence(leaf, context_)};
      if (leaf.path.front() == "body") {
        health.read(leaf.path, value);
      } else {
        diag.read(leaf.path, value);
      }
    }
    diag.finish();
    health_.add(health.finish());
    diag_.end_output(found.is_whole);
    health_.end_output(found.is_whole);
    if (!found.is_whole) {
      const bool is_cut = found.end + 1 >= document->text().size();
      context_.report(is_cut ? ErrorType::input_truncated : ErrorType::dump_malformed,
                      fmt::format("line {}: the JSON of dcgmi {}; only what is above was read",
                                  document->line_before(found.end), is_cut ? "ends early" : "is not valid"));
    }
  }

  TextContext& context_;
  DcgmRecorder diag_{context_, DcgmTool::diag};
  DcgmRecorder health_{context_, DcgmTool::health};
  std::optional<DcgmDocument> document_;
  std::optional<uint64_t> body_line_;
  bool is_indented_ = false;  // the line above
};

}  // namespace

Format dcgm_json_format() {
  return {.name = "dcgmi JSON",
          .sample = dcgm_json_sample,
          .by_text = make_text_parser<DcgmJsonParser>,
          .opening = {.starts = {R"("body")"},
                      .cues = {R"("DCGM Diag)", R"("DCGM GPU Diag)", R"("Overall Health")"}},
          .for_redact = {.context = {{3, R"(^(?:\{|(?:\{ *)?"body" *: *\{?)$)"}}}};
}

}  // namespace topotriage
