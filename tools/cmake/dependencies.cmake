# Third-party libraries, all from Debian's packages.

if(TOPOTRIAGE_STATIC)
  set(Boost_USE_STATIC_LIBS ON)
  set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
endif()

find_package(Boost 1.74 REQUIRED COMPONENTS filesystem program_options)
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
  list(APPEND ARCHIVE bz2 lzma zstd lz4 nettle acl ${ZLIB})
  add_compile_definitions(TOPOTRIAGE_STATIC)
  add_link_options(-static -s)
else()
  set(FMT fmt::fmt)
  find_library(INFLATE isal REQUIRED)
endif()
