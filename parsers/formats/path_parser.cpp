#include "parsers/formats/path_parser.h"

#include "parsers/facts/text.h"

namespace topotriage {

std::string_view attribute_value(std::string_view content) {
  return trim(content.substr(0, content.find('\0')));
}

}  // namespace topotriage
