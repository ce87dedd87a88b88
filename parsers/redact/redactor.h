#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "parsers/bundle/input_reader.h"
#include "parsers/redact/kept_input.h"
#include "parsers/redact/tar_writer.h"

namespace topotriage {

struct RedactionSummary {
  std::map<Identifier, size_t> replaced;  // distinct values
  size_t values_not_searched = 0;         // too short or too common to be told from other text
  uint64_t files_kept = 0;
  uint64_t lines_read = 0;
  uint64_t lines_used = 0;
};

// Makes a copy of an input with only what the formats use, and with its identifiers replaced. The input is
// read once, so it may be a pipe; what is kept waits in temporary files. Members throw Failure.
class Redactor {
 public:
  explicit Redactor(ReadOptions options = {});

  // A file, a directory, or "-".
  const Facts& read_path(const std::string& path);

  // `read` gives the reader its members.
  const Facts& read(const std::function<void(InputReader&)>& read);

  // Writes the .tar.gz, and returns what a reader will find in it. It writes nothing if a value that
  // was replaced in one place would still be in another.
  // `hosts` are those that the analysis found, in its order: some are named only by a path.
  Facts write(const std::vector<std::string>& hosts, const ByteSink& sink);

  RedactionSummary summary();

 private:
  ReadOptions options_;
  std::string input_path_;
  Spool spool_;
  Scrubber scrubber_{options_.limits.records};
  KeptInput kept_{spool_, scrubber_};
  Facts original_;
  size_t values_not_searched_ = 0;
};

}  // namespace topotriage
