#include "parsers/formats/gpu/gpu_values.h"

#include <algorithm>

#include "parsers/facts/text.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

constexpr size_t longest_gpu_value = 100;

std::string_view without_brackets(std::string_view text) {
  return text.starts_with('[') && text.ends_with(']') ? text.substr(1, text.size() - 2) : text;
}

bool is_placeholder(std::string_view text) {
  return text.empty() || text == "Insufficient Permissions" || contains(text, "deprecated") ||
         text == "Function Not Found" || text == "Unknown";
}

bool fits_field(GpuField field, std::string_view text) {
  switch (field) {
    case GpuField::index:
      return parse_integer<uint8_t>(text).has_value();
    case GpuField::address:
      return parse_address(text).has_value();
    case GpuField::uuid:
      return is_gpu_uuid(text);
    case GpuField::hardware_thermal_slowdown:
    case GpuField::software_thermal_slowdown:
      return text.ends_with("Active");  // the same keys also name counters of microseconds
    case GpuField::recovery_action:
      return text == "None" || text == "N/A" || contains(text, "Reset") || contains(text, "Reboot") ||
             text.starts_with("Drain") || text.starts_with("Recover");
    case GpuField::fabric_status:
      return text == "Success" ||
             !std::string_view("Success").starts_with(text);  // a paste that ends inside it
    case GpuField::remap_pending:
      return text != "Enabled" && text != "Disabled";  // a grep for "Pending" catches ECC and MIG modes too
    default:
      return true;
  }
}

}  // namespace

bool is_error_text(std::string_view text) {
  text = without_brackets(text);
  return text.starts_with("GPU is lost") || text.starts_with("GPU requires reset") ||
         text == "Unknown Error" || text == "ERR!";
}

void store_value(GpuRecord& gpu, const GpuValue& value, const TextContext& context, const Line& line) {
  std::string_view text = without_brackets(value.text).substr(0, longest_gpu_value);
  const bool is_error = is_error_text(text);
  if (!value.field && !is_error) {
    return;
  }
  const Evidence evidence = context.evidence(line);
  if (gpu.evidence.source.empty()) {
    gpu.evidence = evidence;
  }
  // The fabric's status is an NVML return code, so there an error text is the value.
  if (is_error && value.field != GpuField::fabric_status) {
    constexpr size_t most_unreadable = 64;
    if (text.starts_with("GPU is lost")) {
      gpu.set(GpuField::lost, {std::string(text), evidence});
    } else if (text.starts_with("GPU requires reset")) {
      gpu.set(GpuField::refuses_until_reset, {std::string(text), evidence});
    } else if (gpu.unreadable.size() < most_unreadable) {
      gpu.unreadable.emplace(value.name.substr(0, longest_gpu_value), evidence);
    }
    return;
  }
  if (text == "Not Supported" && value.field != GpuField::fabric_status) {
    text = "N/A";
  }
  if (value.field && !is_placeholder(text) && fits_field(*value.field, text)) {
    gpu.set(*value.field, {std::string(text), evidence});
  }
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
  return text == "Completed" || text == "In Progress" || text == "Not Started";
}

std::optional<std::string_view> leading_driver_version(std::string_view text) {
  static const Pattern version(R"(^(\d{3}\.\d{2,3}(?:\.\d{2,3})?)(?:$|[\s|]))");
  const auto found = version.find(text);
  return found ? std::optional((*found)[1]) : std::nullopt;
}

}  // namespace topotriage
