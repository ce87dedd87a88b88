#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "parsers/bundle/text_formats.h"

namespace topotriage {

// pdsh and clush interleave the output of their hosts, so in one file each host has parsers and facts of its
// own. So has each host that a shell prompt or a dshbak banner names.
class HostLanes {
 public:
  // `context` is the file's. Lines with no host in front go to its facts.
  explicit HostLanes(TextContext& context) : context_(context), unprefixed_(context) {}

  // The parsers for this line of this host, which may be empty.
  TextFormats& formats_for(std::string_view host, bool is_prompt, const Line& line);

  // The last line given to formats_for() was taken, so its host has something to show.
  void note_taken(const Line& line);

  void start_section(uint64_t line_number) { unprefixed_.start_section(line_number); }

  // Finishes every parser. One host's facts join the file's; those of several go to Facts::prefixed.
  void finish(std::set<std::string>& recognized);

 private:
  struct Lane {
    Lane(const TextContext& file, std::string_view host, bool is_prompt);

    PrefixedFacts part;
    TextContext context;
    TextFormats formats{context};
    uint64_t last_line = 0;
  };

  TextContext& context_;
  TextFormats unprefixed_;
  std::map<std::string, Lane, std::less<>> lanes_;
  Lane* current_ = nullptr;
};

}  // namespace topotriage
