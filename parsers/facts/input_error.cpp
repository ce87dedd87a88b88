#include "parsers/facts/input_error.h"

namespace topotriage {

std::string_view to_string(ErrorType type) {
  switch (type) {
    case ErrorType::usage:
      return "usage";
    case ErrorType::input_unreadable:
      return "input-unreadable";
    case ErrorType::input_unrecognized:
      return "input-unrecognized";
    case ErrorType::input_truncated:
      return "input-truncated";
    case ErrorType::input_corrupt:
      return "input-corrupt";
    case ErrorType::input_mixed:
      return "input-mixed";
    case ErrorType::dump_malformed:
      return "dump-malformed";
    case ErrorType::privilege_missing:
      return "privilege-missing";
    case ErrorType::collection_failed:
      return "collection-failed";
    case ErrorType::limit_exceeded:
      return "limit-exceeded";
    case ErrorType::output_failed:
      return "output-failed";
    case ErrorType::topology_not_supported:
      return "topology-not-supported";
    case ErrorType::topology_unexpected:
      return "topology-unexpected";
  }
  return "unknown";
}

}  // namespace topotriage
