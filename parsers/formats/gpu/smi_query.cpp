// nvidia-smi -q, whole or as the lines that a grep left of it.
//
// Pastes lose their indentation, so a key's parent is the last heading above it.
#include <algorithm>
#include <map>
#include <utility>

#include "parsers/facts/text.h"
#include "parsers/formats/format.h"
#include "parsers/formats/gpu/gpu_fields.h"
#include "parsers/formats/gpu/gpu_recorder.h"
#include "parsers/formats/gpu/gpu_values.h"
#include "parsers/formats/remarks.h"

namespace topotriage {
namespace {

constexpr std::string_view smi_query_sample = R"(
GPU 00000000:19:00.0
    Product Name                      : NVIDIA H100 80GB HBM3
    Fabric
        State                         : Completed
)";

struct QueryEntry {
  std::string_view key;
  std::string_view value;
  bool is_padded = false;  // nvidia-smi puts space before the colon; most other programs and people do not
};

bool is_query_key(std::string_view text) {
  constexpr size_t longest = 48;
  const auto is_plain = [](char c) { return is_letter(c) || is_digit(c) || contains(" .-()", {&c, 1}); };
  return !text.empty() && text.size() <= longest && is_letter(text.front()) &&
         std::ranges::all_of(text, is_plain);
}

std::optional<QueryEntry> split_query_entry(std::string_view text) {
  consume(text, "**");  // the whole line in bold
  const size_t colon = text.find(':');
  if (colon == std::string_view::npos || colon == 0) {
    return std::nullopt;
  }
  const std::string_view key = trim_right(before(text.substr(0, colon), "**"));
  if (!is_query_key(key)) {
    return std::nullopt;
  }
  return QueryEntry{key, trim(text.substr(colon + 1)), is_space(text[colon - 1])};
}

bool is_elision(std::string_view text) {
  return text == "--" || text.starts_with("...") || text == "[...]" || text == "\xe2\x80\xa6";
}

// A few values say what they are, even when grep has dropped their heading.
std::optional<GpuField> field_of_orphan(const QueryEntry& entry) {
  const std::string_view value = without_remarks(entry.value);
  if (entry.key == "Fabric State" && is_fabric_state(value)) {
    return GpuField::fabric_state;
  }
  if (!entry.is_padded) {
    return std::nullopt;
  }
  if (entry.key == "State" && is_fabric_state(value)) {
    return GpuField::fabric_state;
  }
  if (entry.key == "Summary" && (value == "Healthy" || value == "Unhealthy" || value == "Limited Capacity")) {
    return GpuField::health_summary;
  }
  if (entry.key == "Bandwidth" && (value == "Full" || value == "Degraded")) {
    return GpuField::health_bandwidth;
  }
  return std::nullopt;
}

// Outside a GPU's block, some keys are as likely to come from dmidecode, ipmitool or a filled-in form.
bool can_stand_alone(GpuField field, const QueryEntry& entry) {
  switch (field) {
    case GpuField::name:
      return entry.is_padded && is_gpu_name(entry.value);
    case GpuField::serial:
    case GpuField::module_id:
    case GpuField::board_part_number:
    case GpuField::chassis_serial:
    case GpuField::chassis_slot:
    case GpuField::tray_index:
    case GpuField::virtualization_mode:
      return false;
    case GpuField::address:
    case GpuField::uuid:
    case GpuField::vbios_version:
    case GpuField::performance_state:
    case GpuField::peer_type:
      return entry.is_padded;
    default:
      return true;
  }
}

bool is_sentence(GpuField field, std::string_view value) {
  return contains(value, " ") && !is_error_text(value) &&
         shape_of_field(field)(value).kind == ValueReading::Kind::unknown;
}

class SmiQueryParser : public TextParser {
 public:
  explicit SmiQueryParser(TextContext& context) : context_(context), recorder_(context, GpuView::query) {}

  bool read(const Line& line) override {
    if (context_.section_number != section_number_) {
      section_number_ = context_.section_number;
      end_output();
    }
    const std::string_view text = trim_left(line.text);
    if (text.empty() || is_elision(text)) {
      return false;
    }
    if (text.starts_with("====") && contains(text, "=NVSMI LOG=")) {
      end_output();
      return true;
    }
    if (text.starts_with("GPU ") && parse_address(without_remarks(text.substr(4)))) {
      end_block();
      block_.emplace();
      block_indent_ = indent_of(line);
      store_value(*block_, GpuField::address, text.substr(4), context_, line);
      return true;
    }
    if (const auto entry = split_query_entry(text)) {
      return read_entry(*entry, line);
    }
    if (const std::string_view heading = without_remarks(text);
        is_query_key(text) || is_query_name(heading)) {
      return read_heading(is_query_name(heading) ? heading : text);
    }
    if (indent_of(line) <= block_indent_) {
      end_block();
    }
    heading_.clear();
    return false;
  }

  void finish() override {
    end_block();
    recorder_.finish();
  }

 private:
  // A "State" or "Status" line with no heading, until the next line shows whose it is.
  struct HeldLine {
    GpuField field = GpuField::fabric_state;
    std::string text;
    uint64_t number = 0;
  };

  static size_t indent_of(const Line& line) { return line.text.size() - trim_left(line.text).size(); }

  bool read_heading(std::string_view text) {
    if (text == "Volatile" || text == "Aggregate") {
      ecc_scope_ = text;
    }
    heading_ = text == "Double Bit" ? ecc_scope_ + "/Double Bit" : std::string(text);
    return false;
  }

  bool read_entry(const QueryEntry& entry, const Line& line) {
    if (entry.value.empty()) {
      return read_heading(entry.key);
    }
    if (entry.is_padded && read_preamble(entry, line)) {
      return true;
    }
    std::optional<GpuField> field = field_of(entry, line);
    if (field && !block_ && !can_stand_alone(*field, entry)) {
      field.reset();
    }
    // A person may answer "Reset Required:" in a sentence.
    const bool may_be_prose = !entry.is_padded && (!block_ || indent_of(line) <= block_indent_);
    if (field && may_be_prose && is_sentence(*field, entry.value)) {
      field.reset();
    }
    if (field) {
      release_held(*field, line);
      store(*field, entry, line);
      return true;
    }
    if (entry.key == "Status" || (entry.key == "State" && is_fabric_state(entry.value))) {
      held_ = {entry.key == "State" ? GpuField::fabric_state : GpuField::fabric_status,
               std::string(TextContext::excerpt(line)), line.number};
      return false;
    }
    // nv-fabricmanager --version pads its colon too.
    if (entry.is_padded && !entry.key.ends_with("version is") && (block_ || is_error_text(entry.value))) {
      store_value(block_ ? *block_ : recorder_.unnamed(0), {std::nullopt, entry.key, entry.value}, context_,
                  line);
      return true;
    }
    return false;
  }

  bool read_preamble(const QueryEntry& entry, const Line& line) {
    if (entry.key == "Driver Version" || entry.key == "KMD Version") {
      return recorder_.set_driver_version(entry.value, line);
    }
    const auto total = entry.key == "Attached GPUs" ? parse_integer<uint8_t>(entry.value) : std::nullopt;
    if (total) {
      end_output();
      recorder_.set_total(*total, line);
    }
    return total.has_value();
  }

  std::optional<GpuField> field_of(const QueryEntry& entry, const Line& line) {
    path_.assign(heading_).append("/").append(entry.key);
    if (const auto field = field_of_query_path(path_)) {
      return field;
    }
    const bool follows_held_state =
        held_ && held_->field == GpuField::fabric_state && held_->number + 1 == line.number;
    const bool is_status = entry.key == "Status" || entry.key == "Fabric Status";
    if (is_status && (follows_held_state || state_line_ == line.number - 1)) {
      return GpuField::fabric_status;
    }
    return field_of_orphan(entry);
  }

  void release_held(GpuField next_field, const Line& next_line) {
    const std::optional<HeldLine> held = std::exchange(held_, std::nullopt);
    const bool is_fabric = next_field == GpuField::fabric_status ||
                           next_field == GpuField::fabric_clique_id ||
                           next_field == GpuField::fabric_cluster_uuid;
    if (!held || !is_fabric || held->number + 1 != next_line.number) {
      return;
    }
    if (const auto entry = split_query_entry(trim_left(held->text))) {
      store(held->field, *entry, {held->text, held->number});
    }
  }

  // With no "GPU" line above them, the nth value of a field belongs to the nth GPU.
  void store(GpuField field, const QueryEntry& entry, const Line& line) {
    if (field == GpuField::fabric_state) {
      state_line_ = line.number;
    }
    GpuRecord one_value;
    store_value(one_value, {field, entry.key, entry.value}, context_, line);
    if (block_) {
      block_->absorb(one_value);
    } else if (one_value.has_readings()) {
      recorder_.unnamed(times_seen_[field]++).absorb(one_value);
    }
  }

  void end_block() {
    if (block_) {
      recorder_.add_block(std::move(*block_));
      block_.reset();
    }
    heading_.clear();
  }

  void end_output() {
    end_block();
    recorder_.end_output();
    times_seen_.clear();
  }

  TextContext& context_;
  GpuRecorder recorder_;
  int section_number_ = 0;
  std::optional<GpuRecord> block_;
  size_t block_indent_ = 0;
  std::string heading_;
  std::string ecc_scope_;
  std::string path_;  // kept to save an allocation for each line
  std::optional<HeldLine> held_;
  std::optional<uint64_t> state_line_;
  std::map<GpuField, size_t> times_seen_;
};

// What grep leaves may start at any key or heading.
bool may_open_query(const TextContext& /*context*/, const Line& line) {
  std::string_view text = line.text;
  if (consume(text, "**")) {
    text = before(text, "**");
  }
  return !text.empty() && is_upper(text.front()) && is_query_name(trim_right(before(text, ":")));
}

}  // namespace

Format smi_query_format() {
  return {
      .name = "nvidia-smi -q",
      .sample = smi_query_sample,
      .by_text = make_text_parser<SmiQueryParser>,
      .opening = {.starts = {"GPU ", "Attached GPUs", "Driver Version", "KMD Version", "Fabric State"},
                  .cues = {"=NVSMI LOG=", "Unknown Error", "GPU is lost", "GPU requires reset", " : ERR!"},
                  .test = may_open_query},
      .for_redact = {.context = {{6, R"(^[A-Z][\w.()-]*(?: [A-Z\d(][\w.()-]*| of| and){0,5} *:?$)"},
                                 {2, R"(^(?:State|Status) *: [\w /]*$)"}}}};
}

}  // namespace topotriage
