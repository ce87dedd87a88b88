#pragma once

#include <compare>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace topotriage {

enum class ErrorType {
  usage,
  input_unreadable,
  input_unrecognized,
  input_truncated,
  input_corrupt,
  input_mixed,
  dump_malformed,
  privilege_missing,
  collection_failed,
  limit_exceeded,
  output_failed,
  topology_not_supported,
  topology_unexpected,
};

// The stable name, such as "input-truncated".
std::string_view to_string(ErrorType type);
std::optional<ErrorType> parse_error_type(std::string_view name);

// Trouble with the input. It is kept beside the facts that could be read, and the analysis goes on.
struct InputError {
  ErrorType type = ErrorType::input_unreadable;
  std::string source;
  std::string message;

  auto operator<=>(const InputError&) const = default;
};

// The one exception, for "cannot go on".
class Failure : public std::runtime_error {
 public:
  Failure(ErrorType error_type, const std::string& message) : std::runtime_error(message), type(error_type) {}

  ErrorType type;
};

}  // namespace topotriage
