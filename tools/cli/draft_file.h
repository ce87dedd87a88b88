#pragma once

#include <string>

namespace topotriage {

// The name under which a file is written until it is whole. Whatever still has that name is removed when
// this goes out of scope, or when Ctrl-C, a hang-up or a kill ends the program. One may exist at a time.
class DraftFile {
 public:
  explicit DraftFile(const std::string& target);
  ~DraftFile();
  DraftFile(const DraftFile&) = delete;
  DraftFile& operator=(const DraftFile&) = delete;

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace topotriage
