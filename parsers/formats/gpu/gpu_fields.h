#pragma once

#include <optional>
#include <string_view>

#include "parsers/facts/gpu_facts.h"
#include "parsers/formats/gpu/value_shapes.h"

// What -q, -q -x and --query-gpu call each field, and what its values look like.
namespace topotriage {

// A path is a key with as many of its parents as tell it apart: "Fabric/State", "fabric/state".
std::optional<GpuField> field_of_query_path(std::string_view path);
std::optional<GpuField> field_of_xml_path(std::string_view path);
std::optional<GpuField> field_of_csv_column(std::string_view column);

ValueShape shape_of_field(GpuField field);

// Whether the text is a key or a heading in one of the paths of nvidia-smi -q.
bool is_query_name(std::string_view text);

}  // namespace topotriage
