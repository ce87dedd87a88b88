#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "parsers/facts/facts.h"

namespace topotriage {

// One entry of an archive or a directory.
struct Member {
  enum class Type { file, directory, link };

  Type type = Type::file;
  std::string path;    // match on its last components: anything may come before "sys/" or "proc/"
  std::string source;  // the name to show in evidence
  std::string link_target;
};

enum class Claim {
  none,     // not this format's
  name,     // its name or link target was all that mattered; it is never opened
  content,  // pass its bytes to read()
};

// Reads files that mean something only by where they are, such as sysfs attributes. One parser sees a whole
// input, in any order, so it joins the pieces in finish(). Links are text: none is followed on disk.
class PathParser {
 public:
  virtual ~PathParser() = default;

  // Called for every member, until a parser claims it.
  virtual Claim claim(const Member& member) = 0;

  // `content` is raw, so it may be padded with the NULs that tar adds to a short sysfs read.
  virtual void read(const Member& member, std::string_view content) = 0;

  virtual void finish() {}
};

template <typename Parser>
std::unique_ptr<PathParser> make_path_parser(Facts& facts) {
  return std::make_unique<Parser>(facts);
}

// The value in a one-line attribute file, without padding or white space.
std::string_view attribute_value(std::string_view content);

}  // namespace topotriage
