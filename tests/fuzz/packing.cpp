#include "tests/fuzz/packing.h"

#include <stdexcept>

#include <archive.h>
#include <archive_entry.h>

#include "parsers/facts/text.h"

namespace topotriage::fuzz {
namespace {

class Packer {
 public:
  explicit Packer(int format, int filter = ARCHIVE_FILTER_NONE, const char* options = nullptr) {
    check(archive_write_set_format(writer_.get(), format));
    check(archive_write_add_filter(writer_.get(), filter));
    check(archive_write_set_options(writer_.get(), options));
    check(archive_write_set_bytes_in_last_block(writer_.get(), 1));
    check(archive_write_open(writer_.get(), &bytes_, nullptr, append, nullptr));
  }

  void add(const std::string& path, unsigned type, std::string_view content) {
    const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(),
                                                                              archive_entry_free);
    archive_entry_set_pathname(entry.get(), path.c_str());
    archive_entry_set_mode(entry.get(), type | 0644U);
    if (type == AE_IFLNK) {
      archive_entry_set_symlink(entry.get(), std::string(content).c_str());
      content = {};
    }
    archive_entry_set_size(entry.get(), static_cast<la_int64_t>(content.size()));
    check(archive_write_header(writer_.get(), entry.get()));
    if (!content.empty()) {
      check(archive_write_data(writer_.get(), content.data(), content.size()));
    }
  }

  std::string finish() {
    check(archive_write_close(writer_.get()));
    return bytes_;
  }

 private:
  static la_ssize_t append(archive* /*writer*/, void* bytes, const void* block, size_t size) {
    static_cast<std::string*>(bytes)->append(static_cast<const char*>(block), size);
    return static_cast<la_ssize_t>(size);
  }

  void check(la_ssize_t status) {
    if (status < ARCHIVE_OK) {
      throw std::runtime_error(fmt::format("libarchive's writer failed with status {}", status));
    }
  }

  std::string bytes_;
  std::unique_ptr<archive, decltype(&archive_write_free)> writer_{archive_write_new(), archive_write_free};
};

std::string filtered(std::string_view bytes, int filter, const char* options) {
  Packer packer(ARCHIVE_FORMAT_RAW, filter, options);
  packer.add("data", AE_IFREG, bytes);
  return packer.finish();
}

}  // namespace

std::string archive_of(const Files& files, Packing format) {
  Packer packer(format == Packing::zip ? ARCHIVE_FORMAT_ZIP : ARCHIVE_FORMAT_TAR_GNUTAR);
  for (const auto& [path, content] : files) {
    if (content.starts_with("-> ")) {
      packer.add(path, AE_IFLNK, after(content, "-> "));
    } else {
      packer.add(path, path.ends_with('/') ? AE_IFDIR : AE_IFREG, content);
    }
  }
  return packer.finish();
}

std::string compressed(std::string_view bytes, Packing filter) {
  switch (filter) {
    case Packing::gzip:
      return filtered(bytes, ARCHIVE_FILTER_GZIP, "!timestamp");
    case Packing::bzip2:
      return filtered(bytes, ARCHIVE_FILTER_BZIP2, "compression-level=1");
    case Packing::xz:
      return filtered(bytes, ARCHIVE_FILTER_XZ, "compression-level=0");
    case Packing::zstd:
      return filtered(bytes, ARCHIVE_FILTER_ZSTD, nullptr);
    default:
      return std::string(bytes);
  }
}

}  // namespace topotriage::fuzz
