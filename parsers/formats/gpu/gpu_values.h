#pragma once

#include <optional>
#include <string_view>

#include "parsers/facts/gpu_facts.h"
#include "parsers/formats/text_parser.h"

// How the values that nvidia-smi prints become a GPU's readings.
namespace topotriage {

struct GpuValue {
  std::optional<GpuField> field;  // none for a value that matters only if it is an error text
  std::string_view name;
  std::string_view text;
};

// Stores a value, or the error that nvidia-smi printed in its place.
void store_value(GpuRecord& gpu, const GpuValue& value, const TextContext& context, const Line& line);
void store_value(GpuRecord& gpu, GpuField field, std::string_view text, const TextContext& context,
                 const Line& line);

// For a reading that is cut, or in a form that the parser does not know.
void store_not_understood(GpuRecord& gpu, std::string_view name, const Evidence& line);

// "GPU is lost", "GPU requires reset", "Unknown Error" or "ERR!", with or without brackets and remarks.
bool is_error_text(std::string_view text);

bool is_gpu_name(std::string_view text);
bool is_gpu_uuid(std::string_view text);
bool is_fabric_state(std::string_view text);

// The version that `text` starts with, as in "610.62 [Deprecated; ...]".
std::optional<std::string_view> leading_driver_version(std::string_view text);

}  // namespace topotriage
