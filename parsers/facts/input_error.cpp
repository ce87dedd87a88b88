#include "parsers/facts/input_error.h"

#include <algorithm>
#include <array>

namespace topotriage {
namespace {

struct ErrorName {
  ErrorType type;
  std::string_view name;
};

constexpr std::array error_names = {
    ErrorName{ErrorType::usage, "usage"},
    ErrorName{ErrorType::input_unreadable, "input-unreadable"},
    ErrorName{ErrorType::input_unrecognized, "input-unrecognized"},
    ErrorName{ErrorType::input_truncated, "input-truncated"},
    ErrorName{ErrorType::input_corrupt, "input-corrupt"},
    ErrorName{ErrorType::input_mixed, "input-mixed"},
    ErrorName{ErrorType::dump_malformed, "dump-malformed"},
    ErrorName{ErrorType::privilege_missing, "privilege-missing"},
    ErrorName{ErrorType::collection_failed, "collection-failed"},
    ErrorName{ErrorType::limit_exceeded, "limit-exceeded"},
    ErrorName{ErrorType::output_failed, "output-failed"},
    ErrorName{ErrorType::topology_not_supported, "topology-not-supported"},
    ErrorName{ErrorType::topology_unexpected, "topology-unexpected"},
};

}  // namespace

std::string_view to_string(ErrorType type) {
  return std::ranges::find(error_names, type, &ErrorName::type)->name;
}

std::optional<ErrorType> parse_error_type(std::string_view name) {
  const auto found = std::ranges::find(error_names, name, &ErrorName::name);
  return found == error_names.end() ? std::nullopt : std::optional(found->type);
}

}  // namespace topotriage
