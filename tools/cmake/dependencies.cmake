# Third-party libraries, all from Debian's packages.

if(TOPOTRIAGE_STATIC)
  set(Boost_USE_STATIC_LIBS ON)
  set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
endif()

find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS filesystem program_options)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)
find_library(RE2 re2 REQUIRED)
find_library(EXPAT expat REQUIRED)
find_library(ZLIB z REQUIRED)
find_library(ARCHIVE archive REQUIRED)

# libarchive's xar format is never used here, and would bring libxml2 and 30 MB of ICU, whose loading is a third of a
# short run. So libarchive itself is linked statically wherever that can be done, and its two entries
# to xar are replaced, as in a libarchive that was built without it.
get_filename_component(archive_folder ${ARCHIVE} DIRECTORY)
set(static_archive ${archive_folder}/libarchive.a)
foreach(name bz2 lzma zstd lz4 nettle acl z)
  find_library(ARCHIVE_NEEDS_${name} ${name})
  list(APPEND static_archive ${ARCHIVE_NEEDS_${name}})
endforeach()
if(EXISTS /etc/debian_version AND EXISTS ${archive_folder}/libarchive.a AND archive_folder MATCHES "^/usr/lib"
   AND NOT static_archive MATCHES NOTFOUND)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/no_xar.cpp CONTENT [[
extern "C" int archive_read_support_format_xar(void*) { return -20; }  // ARCHIVE_WARN
extern "C" int archive_write_set_format_xar(void*) { return -20; }
]])
  add_library(no_xar OBJECT ${PROJECT_BINARY_DIR}/generated/no_xar.cpp)
  set(ARCHIVE no_xar $<TARGET_OBJECTS:no_xar> ${static_archive})
elseif(TOPOTRIAGE_STATIC)
  message(FATAL_ERROR "The static build needs Debian's or Ubuntu's libarchive.a and its libraries: ${static_archive}")
endif()

if(TOPOTRIAGE_STATIC)
  # Debian ships fmt and ISA-L only as shared libraries.
  set(FMT fmt::fmt-header-only)
  set(INFLATE ${ZLIB})
  add_compile_definitions(TOPOTRIAGE_STATIC)
  add_link_options(-static -s)
else()
  set(FMT fmt::fmt)
  find_library(INFLATE isal REQUIRED)
endif()
