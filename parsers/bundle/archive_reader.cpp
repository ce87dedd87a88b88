#include "parsers/bundle/archive_reader.h"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>
#include <unistd.h>

#include "parsers/bundle/gzip_stream.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

la_ssize_t read_from_stream(archive* /*reader*/, void* stream, const void** bytes) {
  const std::string_view block = static_cast<ByteStream*>(stream)->next();
  *bytes = block.data();
  return static_cast<la_ssize_t>(block.size());
}

std::string text_or_empty(const char* text) {
  return text == nullptr ? "" : text;
}

std::string tidy_entry_path(const char* name) {
  std::string path = text_or_empty(name);
  while (path.starts_with("./")) {
    path.erase(0, 2);
  }
  while (path.ends_with('/')) {
    path.pop_back();
  }
  return path;
}

std::optional<ArchiveEntry> describe_entry(archive_entry* header) {
  ArchiveEntry entry;
  entry.member.path = tidy_entry_path(archive_entry_pathname(header));
  entry.hard_link_target = tidy_entry_path(archive_entry_hardlink(header));
  const auto type = archive_entry_filetype(header);
  if (type == AE_IFDIR) {
    entry.member.type = Member::Type::directory;
  } else if (type == AE_IFLNK) {
    entry.member.type = Member::Type::link;
    entry.member.link_target = text_or_empty(archive_entry_symlink(header));
  } else if (type != AE_IFREG && entry.hard_link_target.empty()) {
    return std::nullopt;
  }
  if (entry.member.path.empty()) {
    entry.member.path = "(unnamed)";
  }
  return entry;
}

}  // namespace

Packing packing_of(std::string_view head) {
  using namespace std::string_view_literals;
  constexpr size_t tar_magic_offset = 257;
  if (head.starts_with(gzip_magic)) {
    return Packing::gzip;
  }
  if (head.size() > 4 && head.starts_with("BZh") && is_digit(head[3]) && head[4] == '1') {
    return Packing::bzip2;
  }
  if (head.starts_with("\3757zXZ\0"sv)) {
    return Packing::xz;
  }
  if (head.starts_with("\x28\xb5\x2f\xfd") || head.starts_with("\x50\x2a\x4d\x18")) {
    return Packing::zstd;
  }
  if (head.starts_with("PK\3\4")) {
    return Packing::zip;
  }
  const std::string_view magic = head.substr(std::min(head.size(), tar_magic_offset));
  return magic.starts_with("ustar\0"sv) || magic.starts_with("ustar  \0"sv) ? Packing::tar : Packing::none;
}

ArchiveReader::ArchiveReader(ByteStream& packed, Packing packing, OnError on_error)
    : packed_(packed),
      packing_(packing),
      on_error_(std::move(on_error)),
      archive_(archive_read_new(), archive_read_free) {
  if (!open()) {
    report(on_error_);
    has_ended_ = true;
  }
}

// Formats and filters are enabled one by one: libarchive's "all" would run outside programs.
bool ArchiveReader::open() {
  archive* const reader = archive_.get();
  if (packing_ == Packing::tar) {
    archive_read_set_format(reader, ARCHIVE_FORMAT_TAR);
  } else if (packing_ == Packing::zip) {
    archive_read_support_format_zip(reader);
    // Only the index at a zip's end says which entries are links.
    const int descriptor = packed_.seekable_descriptor();
    if (descriptor >= 0 && lseek(descriptor, 0, SEEK_SET) == 0) {
      return archive_read_open_fd(reader, descriptor, stream_block_size) == ARCHIVE_OK;
    }
  } else {
    archive_read_support_format_raw(reader);
    archive_read_support_format_empty(reader);
    if (packing_ == Packing::bzip2) {
      archive_read_support_filter_bzip2(reader);
    } else if (packing_ == Packing::xz) {
      archive_read_support_filter_xz(reader);
    } else {
      archive_read_support_filter_zstd(reader);
    }
  }
  return archive_read_open(reader, &packed_, nullptr, read_from_stream, nullptr) == ARCHIVE_OK;
}

std::optional<ArchiveEntry> ArchiveReader::next_entry() {
  while (!has_ended_) {
    archive_entry* header = nullptr;
    const int status = archive_read_next_header(archive_.get(), &header);
    if (status == ARCHIVE_OK || status == ARCHIVE_WARN) {
      if (auto entry = describe_entry(header)) {
        return entry;
      }
    } else if (status == ARCHIVE_EOF) {
      check_end_mark();
      has_ended_ = true;
    } else {
      report(on_error_);
      has_ended_ = status == ARCHIVE_FATAL;
    }
  }
  return std::nullopt;
}

std::string_view ArchiveReader::read_block(const OnError& on_error) {
  while (!has_ended_) {
    const void* bytes = nullptr;
    size_t size = 0;
    la_int64_t offset = 0;
    const int status = archive_read_data_block(archive_.get(), &bytes, &size, &offset);
    if (status == ARCHIVE_EOF) {
      break;
    }
    if (status != ARCHIVE_OK) {
      report(on_error);
      has_ended_ = status == ARCHIVE_FATAL;
      break;
    }
    if (size > 0) {
      return {static_cast<const char*>(bytes), size};
    }
  }
  return {};
}

void ArchiveReader::report(const OnError& on_error) {
  const std::string reason = text_or_empty(archive_error_string(archive_.get()));
  if (contains(to_lower(reason), "truncated")) {
    on_error(ErrorType::input_truncated, "the archive ends early");
  } else if (contains(to_lower(reason), "passphrase") || contains(to_lower(reason), "encrypt")) {
    on_error(ErrorType::input_unreadable, "it is encrypted; unpack it with its password first");
  } else {
    on_error(ErrorType::input_corrupt, fmt::format("the archive is damaged ({})", trim(reason)));
  }
}

// libarchive takes a tar that was cut between two entries for a whole one, and stops at a zeroed header.
void ArchiveReader::check_end_mark() {
  if (packing_ != Packing::tar) {
    return;
  }
  const la_int64_t mark_size =
      archive_filter_bytes(archive_.get(), 0) - archive_read_header_position(archive_.get());
  if (mark_size < static_cast<la_int64_t>(2 * packing_header_size)) {
    on_error_(ErrorType::input_truncated, "the archive ends early");
  }
}

}  // namespace topotriage
