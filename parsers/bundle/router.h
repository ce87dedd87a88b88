#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "parsers/bundle/byte_stream.h"
#include "parsers/bundle/link_targets.h"
#include "parsers/bundle/read_observer.h"
#include "parsers/formats/path_parser.h"

namespace topotriage {

inline constexpr std::string_view binary_content = "binary";  // as Source::why_passed_over

// Gets the bytes of a JSON report or a recorded result that this program wrote.
using OnSavedReport = std::function<void(const Member& member, ByteStream& content)>;

// Hands each member of an input to the format that wants it: by its path first, else by its text.
class Router {
 public:
  explicit Router(Facts& facts, ReadObserver* observer = nullptr, OnSavedReport on_saved_report = {});

  // Offers the member to the path formats, and reads `content` only if one asks. Says whether that settled
  // it.
  bool route_by_path(const Member& member, ByteStream& content);

  // A hard link arrives with no content of its own.
  void route_hard_link(const Member& member, const std::string& target_source);

  void route_by_content(const Member& member, ByteStream& content);

  void finish();

  // By the path formats, which become sources only at the end.
  uint64_t claimed_members() const { return claimed_members_; }

 private:
  struct PathReader {
    std::string_view format;
    std::unique_ptr<PathParser> parser;
    std::optional<std::string> common_source;  // the file that it claimed, or the folder of all that it did
  };

  void read_claimed(PathReader& reader, const Member& member, ByteStream& content);
  void read_text(const Member& member, ByteStream& content);
  void pass_over(const Member& member, std::string reason);

  Facts& facts_;
  ReadObserver* observer_;
  OnSavedReport on_saved_report_;
  std::vector<PathReader> readers_;
  std::map<std::string, uint64_t> line_counts_;  // by source; for "sys", its attributes
  std::set<std::string> unfinished_texts_;       // those whose last line has no end
  LinkTargets link_targets_;
  uint64_t claimed_members_ = 0;
};

}  // namespace topotriage
