#pragma once

#include <string>
#include <string_view>

#include "parsers/redact/scrubber.h"

// The files that are read for their path: sysfs attributes and files of /proc.
namespace topotriage {

void learn_attribute_file(std::string_view path, std::string_view content, Scrubber& scrubber);

// The result has as many lines.
std::string redact_attribute_file(std::string_view path, std::string_view content, Scrubber& scrubber);

// A line that names one host, as in nodes_config.cfg. One that is no address or name stays as wrong as it
// was.
std::string redact_node_entry(std::string_view line, Scrubber& scrubber);

}  // namespace topotriage
