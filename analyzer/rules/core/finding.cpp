#include "analyzer/rules/core/finding.h"

namespace topotriage {

std::string_view to_string(Severity severity) {
  switch (severity) {
    case Severity::info:
      return "info";
    case Severity::warning:
      return "warning";
    case Severity::error:
      break;
  }
  return "error";
}

std::optional<Severity> parse_severity(std::string_view name) {
  for (const Severity severity : {Severity::info, Severity::warning, Severity::error}) {
    if (name == to_string(severity)) {
      return severity;
    }
  }
  return std::nullopt;
}

}  // namespace topotriage
