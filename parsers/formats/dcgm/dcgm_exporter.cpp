// The metrics of dcgm-exporter: one scrape or several, of one host or many.
#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include <fmt/ranges.h>

#include "parsers/facts/fact_lists.h"
#include "parsers/facts/text.h"
#include "parsers/formats/dcgm/dcgm_recorder.h"
#include "parsers/formats/format.h"
#include "parsers/formats/gpu/gpu_values.h"

namespace topotriage {
namespace {

constexpr std::string_view dcgm_exporter_sample = R"(
# TYPE DCGM_FI_DEV_ROW_REMAP_FAILURE gauge
DCGM_FI_DEV_ROW_REMAP_FAILURE{gpu="2",pci_bus_id="00000000:3B:00.0",device="nvidia2",Hostname="node01"} 1
)";

struct ExportedField {
  enum class Shape { count, flag, mask };

  std::string_view names;  // after DCGM_FI_DEV_; DCGM 4.6 renamed some
  GpuField field;
  Shape shape = Shape::count;
};

const ExportedField* find_exported_field(std::string_view metric) {
  using enum GpuField;
  using enum ExportedField::Shape;
  static constexpr auto fields = std::to_array<ExportedField>({
      {"ROW_REMAP_FAILURE|ROW_REMAP_FAILED", remap_failed, flag},
      {"ROW_REMAP_PENDING", remap_pending, flag},
      {"RETIRED_PENDING", retirement_pending, flag},
      {"THRESHOLD_SRM|SRAM_EXCEEDED", sram_threshold_exceeded, flag},
      {"UNCORRECTABLE_REMAPPED_ROWS|ROW_REMAP_UNCORRECTABLE_TOTAL", rows_remapped_uncorrectable},
      {"CORRECTABLE_REMAPPED_ROWS|ROW_REMAP_CORRECTABLE_TOTAL", rows_remapped_correctable},
      {"BANKS_REMAP_ROWS_AVAIL_LOW", banks_with_one_spare},
      {"BANKS_REMAP_ROWS_AVAIL_NONE", banks_with_no_spare},
      {"RETIRED_SBE", pages_retired_single_bit},
      {"RETIRED_DBE", pages_retired_double_bit},
      {"ECC_DBE_VOL_TOTAL", volatile_errors},
      {"ECC_DBE_AGG_TOTAL", aggregate_errors},
      {"CLOCK_THROTTLE_REASONS|CLOCKS_EVENT_REASONS", slowdown_mask, mask},
  });
  const auto found = std::ranges::find_if(fields, [&](const ExportedField& known) {
    return metric == before(known.names, "|") || metric == after(known.names, "|");
  });
  return found == fields.end() || metric.empty() ? nullptr : &*found;
}

// One scrape cannot tell whether these still rise.
bool is_lifetime_counter(std::string_view name) {
  return name == "PCIE_REPLAY_COUNTER" || name == "THERMAL_VIOLATION" || name == "POWER_VIOLATION" ||
         (name.starts_with("NVLINK_") && name.ends_with("_ERROR_COUNT_TOTAL"));
}

// NAME{gpu="0",...} VALUE
struct ExportedSample {
  std::string_view name;
  std::string_view labels;
  std::optional<uint64_t> value;  // none where DCGM has none

  // Empty if there is no such label.
  std::string_view label(std::string_view key) const {
    for (std::string_view rest = labels; !rest.empty(); rest = after(after(rest, "=\""), "\",")) {
      if (trim(before(rest, "=")) == key) {
        return before(after(rest, "=\""), "\"");
      }
    }
    return {};
  }

  // In Kubernetes "Hostname" is often the pod's, and Prometheus adds the node's.
  std::string_view host_label() const {
    for (const std::string_view key : {"kubernetes_node", "node", "Hostname"}) {
      if (!label(key).empty()) {
        return key;
      }
    }
    return "hostname";
  }
};

// DCGM marks "no value" with the largest numbers of 32 and of 64 bits.
std::optional<uint64_t> parse_exported_value(std::string_view text) {
  constexpr double least_blank_32 = 2147483632;
  constexpr double most_blank_32 = 2147483647;
  constexpr double least_blank_64 = 9e18;
  const double value = parse_leading_number(text).value_or(-1);
  const bool is_real =
      value >= 0 && value < least_blank_64 && (value < least_blank_32 || value > most_blank_32);
  return is_real ? std::optional(static_cast<uint64_t>(value)) : std::nullopt;
}

std::optional<ExportedSample> split_exported_sample(std::string_view text) {
  const size_t open = text.find('{');
  const size_t close = text.rfind('}');
  if (!text.starts_with("DCGM_") || close == std::string_view::npos || open > close ||
      contains(text.substr(0, open), " ") || trim(text.substr(close + 1)).empty()) {
    return std::nullopt;
  }
  return ExportedSample{text.substr(0, open), text.substr(open + 1, close - open - 1),
                        parse_exported_value(trim(text.substr(close + 1)))};
}

// Other labels name the customer's pods, jobs and clusters.
std::string without_unused_labels(std::string_view line, std::string_view /*mark*/) {
  const size_t start = std::min(line.find("DCGM_"), line.size());
  const std::optional<ExportedSample> sample = split_exported_sample(line.substr(start));
  if (!sample) {
    return std::string(line);
  }
  std::vector<std::string> kept;
  for (const std::string_view key : std::to_array<std::string_view>(
           {"gpu", "UUID", "pci_bus_id", "modelName", "DCGM_FI_DEV_SERIAL", "DCGM_FI_DRIVER_VERSION", "xid",
            "clock_event", "health_watch", "health_error_code", sample->host_label()})) {
    if (const std::string_view value = sample->label(key); !value.empty()) {
      kept.push_back(fmt::format(R"({}="{}")", key, value));
    }
  }
  return fmt::format("{}{}{{{}{}", line.substr(0, start), sample->name, fmt::join(kept, ","),
                     line.substr(line.rfind('}')));
}

// What the series of one host say.
class ExportedHost {
 public:
  ExportedHost(const TextContext& file, std::string_view name, const Line& line)
      : part{.source = file.source, .hosts = std::string(name), .facts = {.limits = file.facts.limits}},
        evidence(file.evidence(line)),
        context_{.facts = part.facts, .source = file.source} {}

  void read(const ExportedSample& sample, const Line& line) {
    // The labels are so long that a report would cut the value off.
    const std::string shown = fmt::format(R"({}{{gpu="{}",...}}{})", sample.name, sample.label("gpu"),
                                          line.text.substr(line.text.rfind('}') + 1));
    const Line brief{shown, line.number};
    GpuRecord gpu = identify_gpu(sample, brief);
    std::string_view name = sample.name;
    const ExportedField* field = consume(name, "DCGM_FI_DEV_") ? find_exported_field(name) : nullptr;
    if (sample.value && field != nullptr) {
      store_reading(gpu, *field, *sample.value, brief);
    } else if (std::optional<DcgmMessage> message = sample.value ? message_of(name, sample) : std::nullopt) {
      message->gpu = gpu.index();
      message->address = gpu.address();
      message->evidence = context_.evidence(brief);
      recorder_.add(std::move(*message));
    }
    if (gpu.has_identity()) {
      recorder_.gpus().add(std::move(gpu));
    }
  }

  void finish() { recorder_.finish(); }

  PrefixedFacts part;
  Evidence evidence;

 private:
  GpuRecord identify_gpu(const ExportedSample& sample, const Line& line) {
    constexpr std::array<std::pair<GpuField, std::string_view>, 5> labels = {{
        {GpuField::index, "gpu"},
        {GpuField::uuid, "UUID"},
        {GpuField::address, "pci_bus_id"},
        {GpuField::name, "modelName"},
        {GpuField::serial, "DCGM_FI_DEV_SERIAL"},
    }};
    GpuRecord gpu;
    for (const auto& [field, label] : labels) {
      store_value(gpu, field, sample.label(label), context_, line);
    }
    recorder_.gpus().set_driver_version(sample.label("DCGM_FI_DRIVER_VERSION"), line);
    return gpu;
  }

  void store_reading(GpuRecord& gpu, const ExportedField& field, uint64_t value, const Line& line) const {
    std::string text = std::to_string(value);
    if (field.shape == ExportedField::Shape::flag) {
      text = value == 0 ? "No" : "Yes";
    } else if (field.shape == ExportedField::Shape::mask) {
      // Only the bits for heat and the power brake, so that an idle sample does not hide a later one.
      constexpr uint64_t alarming = 0xe8;
      text = (value & alarming) == 0 ? "0" : fmt::format("{:#x}", value);
    }
    gpu.set(field.field, {text, context_.evidence(line)});
  }

  std::optional<DcgmMessage> message_of(std::string_view name, const ExportedSample& sample) {
    const uint64_t value = sample.value.value_or(0);
    if (is_lifetime_counter(name)) {
      const std::string series = fmt::format("{} {}", name, sample.label("gpu"));
      const uint64_t first = first_values_.try_emplace(series, value).first->second;
      return value > first
                 ? std::optional(DcgmMessage{.text = fmt::format("{} rose by {}", name, value - first)})
                 : std::nullopt;
    }
    if (value == 0) {
      return std::nullopt;
    }
    if (name == "XID_ERRORS" || name == "XID_ERROR") {
      return DcgmMessage{.text = "last Xid", .xid = parse_integer<uint8_t>(std::to_string(value))};
    }
    if (name == "DCGM_EXP_XID_ERRORS_COUNT") {
      return DcgmMessage{.text = "recent Xid", .xid = parse_integer<uint8_t>(sample.label("xid"))};
    }
    if (name == "DCGM_EXP_CLOCK_EVENTS_COUNT") {
      return DcgmMessage{.text = fmt::format("clock_event={}", sample.label("clock_event"))};
    }
    if (name == "DCGM_EXP_GPU_HEALTH_STATUS") {
      constexpr uint64_t failure = 20;
      return DcgmMessage{.test = std::string(sample.label("health_watch")),
                         .has_failed = value >= failure,
                         .text = std::string(sample.label("health_error_code")),
                         .error_id = parse_integer(sample.label("health_error_code"))};
    }
    return std::nullopt;
  }

  TextContext context_;
  DcgmRecorder recorder_{context_, DcgmTool::exporter};
  std::map<std::string, uint64_t> first_values_;
};

class DcgmExporterParser : public TextParser {
 public:
  explicit DcgmExporterParser(TextContext& context) : context_(context) {}

  bool read(const Line& line) override {
    const std::string_view text = trim_left(line.text);
    const std::optional<ExportedSample> sample = split_exported_sample(text);
    if (!sample) {
      return !hosts_.empty() && (text.starts_with("# HELP DCGM_") || text.starts_with("# TYPE DCGM_"));
    }
    const std::string host(sample->label(sample->host_label()));
    if (const Limit& limit = context_.facts.limits.hosts;
        !hosts_.contains(host) && hosts_.size() >= limit.value) {
      context_.facts.add_error(limit.exceeded_in(context_.source));
      return true;
    }
    hosts_.try_emplace(host, context_, host, line).first->second.read(*sample, line);
    return true;
  }

  void finish() override {
    for (auto& [name, host] : hosts_) {
      host.finish();
      const bool is_only_host = hosts_.size() == 1;
      if (!names_no_host(name) && (!is_only_host || !contains(name, "dcgm"))) {
        host.part.facts.host.prefixed_names.push_back({name, host.evidence});
      }
      if (is_only_host || name.empty()) {
        append_facts(context_.facts, std::move(host.part.facts));
      } else {
        context_.facts.prefixed.push_back(std::move(host.part));
      }
    }
  }

 private:
  TextContext& context_;
  std::map<std::string, ExportedHost> hosts_;
};

}  // namespace

Format dcgm_exporter_format() {
  return {.name = "dcgm-exporter metrics",
          .sample = dcgm_exporter_sample,
          .by_text = make_text_parser<DcgmExporterParser>,
          .opening = {.starts = {"DCGM_FI_", "DCGM_EXP_"}},
          .for_redact = {.without_unused = without_unused_labels}};
}

}  // namespace topotriage
