#include "parsers/formats/gpu/gpu_values.h"

#include <algorithm>
#include <map>
#include <string>

#include "parsers/facts/text.h"
#include "parsers/formats/gpu/gpu_fields.h"
#include "parsers/formats/remarks.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

constexpr size_t longest_gpu_value = 100;

std::string_view without_brackets(std::string_view text) {
  return text.starts_with('[') && text.ends_with(']') ? text.substr(1, text.size() - 2) : text;
}

std::string_view bare_value(std::string_view text) {
  return without_brackets(without_remarks(text));
}

bool is_placeholder(std::string_view text) {
  return text == "Insufficient Permissions" || contains(text, "deprecated") ||
         text.starts_with("Requested functionality") || text == "Function Not Found" || text == "Unknown";
}

void note_by_name(std::map<std::string, Evidence>& notes, std::string_view name, const Evidence& evidence) {
  constexpr size_t most_notes = 64;
  if (notes.size() < most_notes) {
    notes.emplace(name.substr(0, longest_gpu_value), evidence);
  }
}

void store_error(GpuRecord& gpu, const GpuValue& value, std::string_view text, const Evidence& evidence) {
  if (text.starts_with("GPU is lost")) {
    gpu.set(GpuField::lost, {std::string(text), evidence});
  } else if (text.starts_with("GPU requires reset")) {
    gpu.set(GpuField::refuses_until_reset, {std::string(text), evidence});
  } else {
    note_by_name(gpu.unreadable, value.name, evidence);
    if (value.field && shape_of_field(*value.field)(text).kind == ValueReading::Kind::unknown) {
      note_by_name(gpu.not_understood, value.name, evidence);
    }
  }
}

}  // namespace

bool is_error_text(std::string_view text) {
  if (!contains(text, "GPU ") && !contains(text, "Unknown Error") && !contains(text, "ERR!")) {
    return false;
  }
  text = bare_value(text);
  return text.starts_with("GPU is lost") || text.starts_with("GPU requires reset") ||
         text == "Unknown Error" || text == "ERR!";
}

void store_value(GpuRecord& gpu, const GpuValue& value, const TextContext& context, const Line& line) {
  const std::string_view text = without_brackets(value.text).substr(0, longest_gpu_value);
  const bool is_error = is_error_text(text);
  if (!value.field && !is_error) {
    return;
  }
  const Evidence evidence = context.evidence(line);
  if (gpu.evidence.source.empty()) {
    gpu.evidence = evidence;
  }
  // The fabric's status is an NVML return code, so there an error text is the value.
  const bool is_status = value.field == GpuField::fabric_status;
  const std::string_view bare = bare_value(text);
  if (is_error && !is_status) {
    store_error(gpu, value, text.starts_with("GPU ") ? text : bare, evidence);
  } else if (bare == "N/A" || (bare == "Not Supported" && !is_status)) {
    if (value.field != GpuField::index && value.field != GpuField::address && value.field != GpuField::uuid) {
      gpu.set(*value.field, {"N/A", evidence});
    }
  } else if (!text.empty() && !is_placeholder(bare)) {
    const ValueReading reading = shape_of_field(*value.field)(text);
    if (reading.kind == ValueReading::Kind::understood) {
      gpu.set(*value.field, {std::string(reading.text), evidence});
    } else if (reading.kind == ValueReading::Kind::unknown) {
      note_by_name(gpu.not_understood, value.name, evidence);
    }
  }
}

void store_not_understood(GpuRecord& gpu, std::string_view name, const Evidence& line) {
  if (gpu.evidence.source.empty()) {
    gpu.evidence = line;
  }
  note_by_name(gpu.not_understood, name, line);
}

void store_value(GpuRecord& gpu, GpuField field, std::string_view text, const TextContext& context,
                 const Line& line) {
  store_value(gpu, {field, field == GpuField::name ? "name" : "identity", text}, context, line);
}

bool is_gpu_name(std::string_view text) {
  if (text.empty() || !is_upper(text.front())) {
    return false;
  }
  static const Pattern name(
      R"(^(?:(?:NVIDIA|Tesla|Quadro|GeForce|TITAN|GRID) [A-Z0-9]|[AHV][18]00[- ]|A[1-4]0$)[\w .()/+-]{0,60}$)");
  return name.matches(text) && !contains(text, "GX ") && !contains(text, "Corporation");
}

// Loose, because people shorten and blank UUIDs before they paste them.
bool is_gpu_uuid(std::string_view text) {
  const auto is_plain = [](char c) { return is_letter(c) || is_digit(c) || c == '-'; };
  return consume(text, "GPU-") && text.size() >= 8 && std::ranges::all_of(text, is_plain);
}

bool is_fabric_state(std::string_view text) {
  text = without_remarks(text);
  return text == "Completed" || text == "In Progress" || text == "Not Started";
}

std::optional<std::string_view> leading_driver_version(std::string_view text) {
  static const Pattern version(R"(^(\d{3}\.\d{2,3}(?:\.\d{2,3})?)(?:$|[\s|]))");
  const auto found = version.find(text);
  return found ? std::optional((*found)[1]) : std::nullopt;
}

}  // namespace topotriage
