// What a statically linked libarchive gets in place of two things that are slow.
#include <cwchar>

// The xar format is never used here, and would bring libxml2 and 30 MB of ICU, whose loading is a third of a
// short run. These answer as a libarchive does that was built without it.
constexpr int archive_warn = -20;

extern "C" int archive_read_support_format_xar(void* /*archive*/) {
  return archive_warn;
}

extern "C" int archive_write_set_format_xar(void* /*archive*/) {
  return archive_warn;
}

// libarchive widens each member's name a character at a time, only to see whether it ends in a slash. glibc
// takes so long over that as to make it a sixth of a bundle's time, so ASCII is answered here.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the linker's --wrap chooses the
// names.
extern "C" size_t __real_mbrtowc(wchar_t* wide, const char* bytes, size_t size, std::mbstate_t* state);

extern "C" size_t __wrap_mbrtowc(wchar_t* wide, const char* bytes, size_t size, std::mbstate_t* state) {
  if (wide != nullptr && bytes != nullptr && size > 0 && *bytes >= ' ' && *bytes <= '~') {
    *wide = static_cast<unsigned char>(*bytes);
    return 1;
  }
  return __real_mbrtowc(wide, bytes, size, state);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
