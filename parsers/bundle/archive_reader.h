#pragma once

#include <memory>
#include <optional>
#include <string>

#include "parsers/bundle/archive_end.h"
#include "parsers/bundle/byte_stream.h"
#include "parsers/formats/path_parser.h"

struct archive;

namespace topotriage {

enum class Packing { none, gzip, bzip2, xz, zstd, tar, zip };

// Told from the first `packing_header_size` bytes.
inline constexpr size_t packing_header_size = 512;
Packing packing_of(std::string_view head);

struct ArchiveEntry {
  Member member;  // with its path inside the archive, and no source yet
  std::string hard_link_target;
};

// The entries of a tar or a zip, or the one entry of a bzip2, xz or zstd stream, through libarchive.
class ArchiveReader {
 public:
  ArchiveReader(ByteStream& packed, Packing packing, OnError on_error);

  // Skips what is left of the current entry. Devices, FIFOs and sockets are left out.
  std::optional<ArchiveEntry> next_entry();

  // The next block of the current entry; empty at its end.
  std::string_view read_block(const OnError& on_error);

 private:
  void open();
  bool open_for_packing();
  void report(const OnError& on_error);
  void check_end();
  void check_zip_end();

  TailedStream packed_;
  Packing packing_;
  int zip_descriptor_;  // -1 unless the zip can be read through its index
  OnError on_error_;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
  uint64_t entries_ = 0;
  bool is_index_damaged_ = false;
  bool has_ended_ = false;
};

// The current entry of an archive.
class EntryStream : public ByteStream {
 public:
  EntryStream(ArchiveReader& archive, OnError on_error) : archive_(archive), on_error_(std::move(on_error)) {}

 private:
  std::string_view read_block() override { return archive_.read_block(on_error_); }

  ArchiveReader& archive_;
  OnError on_error_;
};

}  // namespace topotriage
