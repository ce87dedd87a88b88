cmake_minimum_required(VERSION 3.25)
project(topotriage VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Offline analyzer for NVIDIA GPU servers")

option(TOPOTRIAGE_TESTS "Build the tests" ON)
option(TOPOTRIAGE_WERROR "Treat compiler warnings as errors" OFF)
option(TOPOTRIAGE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(TOPOTRIAGE_STATIC "Link one binary that runs on any Linux host" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(tools/cmake/compiler.cmake)
include(tools/cmake/dependencies.cmake)
include(tools/cmake/embed.cmake)

# One library for each folder, made of every .cpp in it. A folder includes only those that it links.
function(add_folder name folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

add_folder(facts parsers/facts ${FMT})
add_folder(formats parsers/formats facts ${RE2} ${EXPAT} ${ZLIB} nlohmann_json::nlohmann_json)
add_folder(bundle parsers/bundle formats ${ARCHIVE} ${INFLATE} Boost::filesystem)
add_folder(model analyzer/model facts Boost::headers)
add_folder(rules analyzer/rules model)
add_folder(compare analyzer/compare rules nlohmann_json::nlohmann_json)
add_folder(report analyzer/report compare ${ZLIB})

add_subdirectory(tools)
if(TOPOTRIAGE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
