#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace topotriage {

// The content of small files, up to two megabytes, in case a hard link later in the archive names one.
// Nearly no archive has any, so the files are only appended to one block until the first is asked for.
class LinkTargets {
 public:
  void remember(std::string_view source, std::string_view content);
  std::optional<std::string_view> find(std::string_view source);

 private:
  using File = std::pair<std::string_view, std::string_view>;

  std::string_view keep(std::string_view bytes);

  std::string block_;  // never grows past its first capacity, so views into it stay valid
  std::vector<File> unindexed_;
  std::unordered_map<std::string_view, std::string_view> index_;
};

}  // namespace topotriage
