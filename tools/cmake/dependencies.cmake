# Third-party libraries, all from Debian's packages.

find_package(Boost 1.74 REQUIRED COMPONENTS filesystem program_options)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)
find_library(RE2 re2 REQUIRED)
find_library(EXPAT expat REQUIRED)
find_library(ZLIB z REQUIRED)
find_library(ARCHIVE archive REQUIRED)
find_library(INFLATE isal REQUIRED)
set(FMT fmt::fmt)
