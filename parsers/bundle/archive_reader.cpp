#include "parsers/bundle/archive_reader.h"

#include <utility>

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
  std::string_view path = name == nullptr ? "" : name;
  while (path.starts_with("./")) {
    path.remove_prefix(2);
  }
  while (path.ends_with('/')) {
    path.remove_suffix(1);
  }
  return std::string(path);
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

// No checksum covers the type of a zip entry, and libarchive reads only those that claim to be files.
bool hides_content(archive_entry* header) {
  const auto type = archive_entry_filetype(header);
  if (type == AE_IFLNK) {
    return contains(text_or_empty(archive_entry_symlink(header)), "\n");
  }
  return type != AE_IFREG && archive_entry_size(header) > 0;
}

// Either field will do, so that a tar with one of them damaged is not taken for text.
bool is_tar_header(std::string_view head) {
  using namespace std::string_view_literals;
  constexpr size_t checksum_offset = 148;
  constexpr size_t magic_offset = 257;
  const std::string_view magic = head.substr(std::min(head.size(), magic_offset));
  std::string_view checksum = head.substr(std::min(head.size(), checksum_offset));
  return magic.starts_with("ustar\0"sv) || magic.starts_with("ustar  \0"sv) ||
         (consume_while(checksum, is_digit).size() == 6 && checksum.starts_with("\0 "sv));
}

}  // namespace

Packing packing_of(std::string_view head) {
  using namespace std::string_view_literals;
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
  return is_tar_header(head) ? Packing::tar : Packing::none;
}

ArchiveReader::ArchiveReader(ByteStream& packed, Packing packing, OnError on_error)
    : packed_(packed, packing == Packing::zip ? zip_tail_size : 0),
      packing_(packing),
      zip_descriptor_(packing == Packing::zip ? packed.seekable_descriptor() : -1),
      on_error_(std::move(on_error)),
      archive_(nullptr, archive_read_free) {
  open();
}

void ArchiveReader::open() {
  archive_.reset(archive_read_new());
  has_ended_ = !open_for_packing();
  if (has_ended_) {
    report(on_error_);
  } else if (packing_ != Packing::tar && packing_ != Packing::zip &&
             archive_filter_code(archive_.get(), 0) == ARCHIVE_FILTER_NONE) {
    // libarchive would pass the packed bytes on as they are.
    on_error_(ErrorType::input_corrupt, "the header of the compressed data is damaged");
    has_ended_ = true;
  }
}

// Formats and filters are enabled one by one: libarchive's "all" would run outside programs.
bool ArchiveReader::open_for_packing() {
  archive* const reader = archive_.get();
  if (packing_ == Packing::tar) {
    archive_read_set_format(reader, ARCHIVE_FORMAT_TAR);
  } else if (packing_ == Packing::zip) {
    if (zip_descriptor_ >= 0 && !is_index_damaged_) {
      // Only the index at a zip's end says which entries are links.
      archive_read_support_format_zip_seekable(reader);
    }
    archive_read_support_format_zip_streamable(reader);
    if (zip_descriptor_ >= 0 && lseek(zip_descriptor_, 0, SEEK_SET) == 0) {
      return archive_read_open_fd(reader, zip_descriptor_, stream_block_size) == ARCHIVE_OK;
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
      ++entries_;
      if (packing_ == Packing::zip && hides_content(header)) {
        on_error_(ErrorType::input_corrupt,
                  fmt::format("entry {} of the zip has content, but is no file", entries_));
      }
      if (auto entry = describe_entry(header)) {
        return entry;
      }
    } else if (status == ARCHIVE_EOF) {
      check_end();
      has_ended_ = true;
    } else {
      report(on_error_);
      has_ended_ = status == ARCHIVE_FATAL;
      // A zip can also be read from its start, without the index.
      if (has_ended_ && entries_ == 0 && zip_descriptor_ >= 0 && !std::exchange(is_index_damaged_, true)) {
        open();
      }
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
  // A zip that is cut gives no reason between entries, and zlib's code for "no more input" inside one.
  if (reason.empty() || reason.ends_with("failed (-5)") || contains(to_lower(reason), "truncated")) {
    on_error(ErrorType::input_truncated, "the archive ends early");
  } else if (contains(to_lower(reason), "passphrase") || contains(to_lower(reason), "encrypt")) {
    on_error(ErrorType::input_unreadable, "it is encrypted; unpack it with its password first");
  } else if (contains(reason, "Frame requires too much memory")) {
    on_error(ErrorType::input_unreadable,
             "its zstd window is over 128 MiB, as with --long=28 or more; unpack it with: zstd -d --long=31");
  } else {
    on_error(ErrorType::input_corrupt, fmt::format("the archive is damaged ({})", trim(reason)));
  }
}

// libarchive takes a tar that was cut between two entries for a whole one. It also stops at a zeroed tar
// header, and at a damaged header between two bzip2 streams.
void ArchiveReader::check_end() {
  if (packing_ == Packing::zip) {
    check_zip_end();
    return;
  }
  const la_int64_t consumed = archive_filter_bytes(archive_.get(), -1);
  packed_.drain();
  if (packed_.unpadded_size() > static_cast<uint64_t>(consumed)) {
    on_error_(ErrorType::input_corrupt,
              fmt::format("the data after byte {} is not part of the archive", consumed));
  } else if (packing_ == Packing::tar && consumed - archive_read_header_position(archive_.get()) <
                                             static_cast<la_int64_t>(2 * packing_header_size)) {
    on_error_(ErrorType::input_truncated, "the archive ends early");
  }
}

// Without the index, libarchive skips an entry whose header is damaged, and does not miss the index.
void ArchiveReader::check_zip_end() {
  if (zip_descriptor_ < 0) {
    packed_.drain();
  }
  const std::optional<uint16_t> stated =
      stated_zip_entries(zip_descriptor_ < 0 ? packed_.tail() : zip_tail_of_file(zip_descriptor_));
  if (!stated) {
    on_error_(ErrorType::input_truncated, "the archive ends early");
  } else if (entries_ < *stated && *stated != UINT16_MAX) {
    on_error_(ErrorType::input_corrupt,
              fmt::format("only {} of the zip's {} entries could be found", entries_, *stated));
  }
}

}  // namespace topotriage
