#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "parsers/bundle/archive_reader.h"
#include "parsers/bundle/router.h"
#include "parsers/facts/facts.h"

namespace topotriage {

struct ReadOptions {
  Limits limits;
  TimeWindow window;
  const Rulebook* rulebook = nullptr;  // the built-in one if null; it must outlast the diagnosis
  std::function<void(uint64_t bytes_read)> on_progress;
  ReadObserver* observer = nullptr;
  OnSavedReport on_saved_report;
};

// Walks files, directories and archives, however nested, and streams each member to the router. Nothing is
// unpacked to disk, and no link inside an input is followed.
class InputReader {
 public:
  explicit InputReader(ReadOptions options = {});

  // A file, a directory, or "-" for standard input. Sources inside it are named from its top, or with
  // `path` in front if `is_one_of_several`.
  void read_path(const std::string& path, bool is_one_of_several = false);

  // A member that is held in memory.
  void read_member(const Member& member, std::string_view content);

  Facts finish();

 private:
  struct Progress {
    size_t sources = 0;
    size_t errors = 0;
    uint64_t claimed_members = 0;
  };

  void read_directory(const std::string& path, const std::string& source_prefix);
  void read_outermost(const Member& member, ByteStream& content, const std::string& source_prefix);
  void read_file(const Member& member, ByteStream& content, const std::string& source_prefix, uint64_t depth);
  void read_packed(const Member& member, ByteStream& content, const std::string& source_prefix,
                   uint64_t depth);
  void read_entries(ArchiveReader& archive, const Member& container, const std::string& source_prefix,
                    uint64_t depth);
  MeteredStream within_expansion_limit(ByteStream& unpacked, const std::string& source);
  bool is_past_allowance(std::string_view block);
  bool has_room_for_member(const std::string& source);
  OnError errors_of(const std::string& source);
  OnError errors_of(const std::string& source, bool& is_corrupt);
  void suspect_sources_from(size_t first);
  void report_if_unrecognized(const std::string& input, const Progress& before);

  ReadOptions options_;
  Facts facts_;
  Router router_{facts_, options_.observer, options_.on_saved_report};
  std::vector<std::string> inputs_;
  uint64_t members_ = 0;
  uint64_t bytes_read_ = 0;
  uint64_t bytes_unpacked_ = 0;
  uint64_t lines_past_ratio_ = 0;
  bool is_over_expansion_limit_ = false;
};

// All that these inputs say.
Facts read_inputs(const std::vector<std::string>& paths, const ReadOptions& options = {});

}  // namespace topotriage
