# Third-party libraries, all from Debian's packages.

if(TOPOTRIAGE_STATIC)
  set(Boost_USE_STATIC_LIBS ON)
  set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
endif()

find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS filesystem program_options)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)
find_library(RE2 re2 REQUIRED)
find_library(EXPAT expat REQUIRED)
find_library(ZLIB z REQUIRED)
find_library(ARCHIVE archive REQUIRED)

if(TOPOTRIAGE_STATIC)
  # Debian ships fmt and ISA-L only as shared libraries.
  set(FMT fmt::fmt-header-only)
  set(INFLATE ${ZLIB})
  foreach(name bz2 lzma zstd lz4 nettle acl z)
    find_library(STATIC_${name} ${name} REQUIRED)
    list(APPEND ARCHIVE ${STATIC_${name}})
  endforeach()
  add_compile_definitions(TOPOTRIAGE_STATIC)
  # libarchive's xar format is never used here, and would bring libxml2 and 30 MB of ICU. The reader is
  # replaced by that for empty files, and the writer goes with the unused sections.
  add_link_options(-static -s LINKER:--gc-sections
                   LINKER:--defsym=archive_read_support_format_xar=archive_read_support_format_empty)
else()
  set(FMT fmt::fmt)
  find_library(INFLATE isal REQUIRED)
endif()
