#include "parsers/bundle/input_reader.h"

#include <algorithm>
#include <span>

#include <boost/filesystem/directory.hpp>
#include <boost/filesystem/operations.hpp>

#include "parsers/bundle/gzip_stream.h"
#include "parsers/facts/text.h"

namespace topotriage {

namespace fs = boost::filesystem;

namespace {

bool is_named_as_packed(std::string_view path) {
  static constexpr std::string_view endings[] = {".gz",  ".tgz", ".bz2", ".xz",
                                                 ".txz", ".zst", ".tar", ".zip"};
  return std::ranges::any_of(endings, [&](std::string_view ending) { return path.ends_with(ending); });
}

// Empty, binary or a scrap: not even text that happens to hold nothing of interest.
bool holds_no_text(const Source& source) {
  return source.formats.empty() &&
         (source.why_passed_over.empty() ? source.lines <= 1 : source.why_passed_over == binary_content);
}

std::string why_unrecognized(std::span<const Source> read) {
  if (read.empty()) {
    return "it holds no files";
  }
  if (read.size() == 1 && read.front().why_passed_over == binary_content) {
    return fmt::format("it is {}; send text, not a screenshot or a document", binary_content);
  }
  if (read.size() == 1 && !read.front().why_passed_over.empty()) {
    return "it is " + read.front().why_passed_over;
  }
  return read.size() == 1 && read.front().lines == 0 ? "it is empty"
                                                     : "nothing in it is in a format that topotriage reads";
}

}  // namespace

InputReader::InputReader(ReadOptions options) : options_(std::move(options)) {
  facts_.limits = options_.limits;
  facts_.rulebook = options_.rulebook;
  facts_.window = options_.window;
}

OnError InputReader::errors_of(const std::string& source) {
  return [this, &source](ErrorType type, const std::string& message) {
    // A stream that a limit stopped is not damaged.
    if (!is_over_expansion_limit_) {
      facts_.add_error({type, source, message});
    }
  };
}

OnError InputReader::errors_of(const std::string& source, bool& is_corrupt) {
  return [&is_corrupt, report = errors_of(source)](ErrorType type, const std::string& message) {
    is_corrupt |= type == ErrorType::input_corrupt;
    report(type, message);
  };
}

bool InputReader::has_room_for_member(const std::string& source) {
  const bool has_room = ++members_ <= facts_.limits.members.value;
  if (members_ == facts_.limits.members.value + 1) {
    facts_.add_error(facts_.limits.members.exceeded_in(source));
  }
  return has_room && !is_over_expansion_limit_;
}

// A small log of one repeated line packs extremely well, and does no harm. Short lines cost the most time, so
// they count too.
bool InputReader::is_past_allowance(std::string_view block) {
  constexpr uint64_t bytes_allowed = 256 << 20;
  constexpr uint64_t lines_allowed = 4'000'000;
  lines_past_ratio_ += static_cast<uint64_t>(std::ranges::count(block, '\n'));
  return bytes_unpacked_ > bytes_allowed || lines_past_ratio_ > lines_allowed;
}

MeteredStream InputReader::within_expansion_limit(ByteStream& unpacked, const std::string& source) {
  return MeteredStream(unpacked, [this, &source](std::string_view block) {
    const Limit& limit = facts_.limits.expansion;
    bytes_unpacked_ += block.size();
    if (!is_over_expansion_limit_ && bytes_unpacked_ / (bytes_read_ + 1) > limit.value &&
        is_past_allowance(block)) {
      facts_.add_error(limit.exceeded_in(source));
      is_over_expansion_limit_ = true;
    }
    return !is_over_expansion_limit_;
  });
}

void InputReader::read_path(const std::string& path, bool is_one_of_several) {
  const std::string source = path == "-" ? "standard input" : path;
  inputs_.push_back(source);
  const Progress before{facts_.sources.size(), facts_.errors.size(), router_.claimed_members()};
  std::string source_prefix = is_one_of_several ? source : "";
  if (is_one_of_several && !source_prefix.ends_with('/')) {
    source_prefix += '/';
  }
  boost::system::error_code error;
  const fs::file_type type = path == "-" ? fs::regular_file : fs::status(path, error).type();
  // The shell's <(command) is a pipe that has a writer; any other could block for ever.
  const bool is_shell_pipe = type == fs::fifo_file && (path.starts_with("/dev/fd/") || path == "/dev/stdin" ||
                                                       path.starts_with("/proc/self/fd/"));
  if (type == fs::directory_file) {
    read_directory(path, source_prefix);
  } else if (type == fs::regular_file || is_shell_pipe) {
    FileStream content(path, errors_of(source));
    read_outermost({.path = path, .source = source}, content, source_prefix);
  } else {
    facts_.add_error({ErrorType::input_unreadable, source,
                      error ? error.message() : "it is a device, a socket or a FIFO; pipe it to - instead"});
  }
  if (is_one_of_several) {
    report_if_unrecognized(source, before);
  }
}

// Whoever names an input expects it to count, so the others must not pass for the whole.
void InputReader::report_if_unrecognized(const std::string& input, const Progress& before) {
  const std::span<const Source> read = std::span(facts_.sources).subspan(before.sources);
  const bool is_recognized =
      router_.claimed_members() > before.claimed_members ||
      std::ranges::any_of(read, [](const Source& source) { return !source.formats.empty(); });
  if (!is_recognized && facts_.errors.size() == before.errors) {
    facts_.add_error({ErrorType::input_unrecognized, input, why_unrecognized(read)});
  }
}

void InputReader::read_member(const Member& member, std::string_view content) {
  MemoryStream stream(content);
  read_outermost(member, stream, member.source + "/");
}

void InputReader::read_directory(const std::string& path, const std::string& source_prefix) {
  boost::system::error_code error;
  // The folder's own name counts, so that sys/ can be given as well as the folder above it.
  const fs::path folder = fs::absolute(path).lexically_normal();
  std::vector<fs::path> entries;
  for (fs::directory_iterator entry(path, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    entries.push_back(entry->path());
  }
  if (error) {
    facts_.add_error(
        {ErrorType::input_unreadable, source_prefix.empty() ? path : source_prefix, error.message()});
  }
  std::sort(entries.begin(), entries.end());

  for (const fs::path& entry : entries) {
    const std::string name = entry.filename().string();
    Member member{.path = (folder / name).lexically_normal().string(), .source = source_prefix + name};
    if (!has_room_for_member(member.source)) {
      return;
    }
    const fs::file_type type = fs::symlink_status(entry, error).type();
    if (type == fs::symlink_file) {
      member.type = Member::Type::link;
      member.link_target = fs::read_symlink(entry, error).string();
    } else if (type == fs::directory_file) {
      member.type = Member::Type::directory;
    } else if (type != fs::regular_file) {
      if (error) {
        facts_.add_error({ErrorType::input_unreadable, member.source, error.message()});
      }
      continue;
    }
    FileStream content(entry.string(), errors_of(member.source));
    read_outermost(member, content, member.source + "/");
    if (type == fs::directory_file) {
      read_directory(entry.string(), member.source + "/");
    }
  }
}

void InputReader::read_outermost(const Member& member, ByteStream& content,
                                 const std::string& source_prefix) {
  MeteredStream counted(content, [this](std::string_view block) {
    bytes_read_ += block.size();
    if (options_.on_progress) {
      options_.on_progress(bytes_read_);
    }
    return true;
  });
  if (!router_.route_by_path(member, counted)) {
    read_file(member, counted, source_prefix, 0);
  }
}

void InputReader::read_file(const Member& member, ByteStream& content, const std::string& source_prefix,
                            uint64_t depth) {
  // Browsers unpack files and keep their names, so the name alone proves nothing.
  const bool may_have_lost_header =
      is_named_as_packed(member.path) && packing_of(content.peek(packing_header_size)) == Packing::none;
  read_packed(member, content, source_prefix, depth);
  if (may_have_lost_header && holds_no_text(facts_.sources.back())) {
    errors_of(member.source)(ErrorType::input_corrupt,
                             "it is named as an archive, but does not start as one");
  }
}

void InputReader::read_packed(const Member& member, ByteStream& content, const std::string& source_prefix,
                              uint64_t depth) {
  const Packing packing = packing_of(content.peek(packing_header_size));
  if (packing == Packing::none) {
    router_.route_by_content(member, content);
    return;
  }
  if (depth >= facts_.limits.nesting.value) {
    facts_.add_error(facts_.limits.nesting.exceeded_in(member.source));
    return;
  }
  const size_t first_source = facts_.sources.size();
  bool is_corrupt = false;
  const OnError on_error = errors_of(member.source, is_corrupt);
  const auto read_unpacked = [&](ByteStream& unpacked) {
    MeteredStream limited = within_expansion_limit(unpacked, member.source);
    read_packed(member, limited, source_prefix, depth + 1);
    limited.drain();
  };

  if (packing == Packing::gzip) {
    read_unpacked(*open_gzip(content, on_error));
  } else if (ArchiveReader archive(content, packing, on_error);
             packing == Packing::tar || packing == Packing::zip) {
    // A zip on disk is read by libarchive itself, past the meter.
    if (const int descriptor = content.seekable_descriptor(); packing == Packing::zip && descriptor >= 0) {
      boost::system::error_code unknown_size;
      bytes_read_ +=
          fs::is_regular_file(member.path, unknown_size) ? fs::file_size(member.path, unknown_size) : 0;
    }
    read_entries(archive, member, source_prefix, depth + 1);
  } else if (archive.next_entry()) {
    EntryStream unpacked(archive, on_error);
    read_unpacked(unpacked);
    // To check the end, libarchive would first unpack all that is left.
    if (!is_over_expansion_limit_) {
      archive.next_entry();
    }
  }
  if (is_corrupt || is_over_expansion_limit_) {
    suspect_sources_from(first_source);
  }
}

// A checksum comes last, so by then the damage may lie in any source that was read on the way.
void InputReader::suspect_sources_from(size_t first) {
  for (size_t i = first; i < facts_.sources.size(); ++i) {
    facts_.sources[i].is_suspect = true;
  }
}

void InputReader::read_entries(ArchiveReader& archive, const Member& container,
                               const std::string& source_prefix, uint64_t depth) {
  while (std::optional<ArchiveEntry> entry = archive.next_entry()) {
    if (!has_room_for_member(container.source)) {
      return;
    }
    Member& member = entry->member;
    member.source = source_prefix + member.path;
    if (!entry->hard_link_target.empty()) {
      router_.route_hard_link(member, source_prefix + entry->hard_link_target);
      continue;
    }
    const size_t first_source = facts_.sources.size();
    bool is_corrupt = false;
    EntryStream unpacked(archive, errors_of(member.source, is_corrupt));
    MeteredStream content = within_expansion_limit(unpacked, member.source);
    if (!router_.route_by_path(member, content)) {
      read_file(member, content, member.source + "/", depth);
    }
    content.drain();
    if (is_corrupt) {
      suspect_sources_from(first_source);
    }
    if (is_over_expansion_limit_) {
      return;
    }
  }
}

Facts InputReader::finish() {
  router_.finish();
  if (!facts_.anything_recognized() && facts_.errors.empty()) {
    facts_.add_error({ErrorType::input_unrecognized, inputs_.empty() ? "input" : list_in_words(inputs_),
                      why_unrecognized(facts_.sources)});
  }
  return std::move(facts_);
}

Facts read_inputs(const std::vector<std::string>& paths, const ReadOptions& options) {
  InputReader reader(options);
  for (const std::string& path : paths) {
    reader.read_path(path, paths.size() > 1);
  }
  return reader.finish();
}

}  // namespace topotriage
