#include "parsers/redact/tar_writer.h"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>

namespace topotriage {
namespace {

la_ssize_t append_packed(archive* /*writer*/, void* packed, const void* bytes, size_t size) {
  static_cast<std::string*>(packed)->append(static_cast<const char*>(bytes), size);
  return static_cast<la_ssize_t>(size);
}

}  // namespace

TarWriter::TarWriter(ByteSink sink)
    : sink_(std::move(sink)), archive_(archive_write_new(), archive_write_free) {
  archive* const writer = archive_.get();
  check_and_pass_on(archive_write_set_format_gnutar(writer));
  check_and_pass_on(archive_write_add_filter_gzip(writer));
  check_and_pass_on(archive_write_set_options(writer, "gzip:!timestamp"));
  check_and_pass_on(archive_write_set_bytes_in_last_block(writer, 1));
  check_and_pass_on(archive_write_open(writer, &packed_, nullptr, append_packed, nullptr));
}

void TarWriter::add(const Member& member, ByteStream& content, uint64_t size) {
  const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(),
                                                                            archive_entry_free);
  archive_entry_set_pathname(entry.get(), member.path.c_str());
  archive_entry_set_size(entry.get(), static_cast<la_int64_t>(size));
  if (member.type == Member::Type::link) {
    archive_entry_set_mode(entry.get(), AE_IFLNK | 0777U);
    archive_entry_set_symlink(entry.get(), member.link_target.c_str());
  } else {
    archive_entry_set_mode(entry.get(),
                           member.type == Member::Type::file ? AE_IFREG | 0644U : AE_IFDIR | 0755U);
  }
  check_and_pass_on(archive_write_header(archive_.get(), entry.get()));
  for (std::string_view block = content.next(); !block.empty(); block = content.next()) {
    check_and_pass_on(archive_write_data(archive_.get(), block.data(), block.size()));
  }
}

void TarWriter::close() {
  check_and_pass_on(archive_write_close(archive_.get()));
}

void TarWriter::check_and_pass_on(int64_t status) {
  if (status < ARCHIVE_WARN) {
    const char* const reason = archive_error_string(archive_.get());
    throw Failure(ErrorType::output_failed,
                  fmt::format("cannot pack the copy: {}", reason == nullptr ? "unknown error" : reason));
  }
  if (!packed_.empty()) {
    sink_(packed_);
    packed_.clear();
  }
}

}  // namespace topotriage
