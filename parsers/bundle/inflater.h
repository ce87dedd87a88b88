#pragma once

#include <memory>
#include <span>
#include <string_view>

namespace topotriage {

// Inflates one gzip member at a time: with ISA-L, or with the slower zlib in the static build, since Debian
// ships ISA-L only as a shared library.
class Inflater {
 public:
  enum class Status { more, member_ended, damaged };

  struct Result {
    Status status = Status::more;
    size_t size = 0;  // of the output
  };

  Inflater();
  ~Inflater();

  void start_member();

  // Drops what it consumed from `input`.
  Result inflate(std::string_view& input, std::span<char> output);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace topotriage
