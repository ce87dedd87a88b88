# embed_text(TARGET FILE SYMBOL) compiles a text file into TARGET. Code that uses it declares
#   extern const std::string_view SYMBOL;
# in namespace topotriage. The source is written while CMake configures, which it does again when FILE changes.
function(embed_text target file symbol)
  get_filename_component(path ${file} ABSOLUTE)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})

  # Bytes, not a string literal: no content can end it early, and no compiler limits its length.
  file(READ ${path} hex HEX)
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${hex}")

  set(source ${PROJECT_BINARY_DIR}/embedded/${symbol}.cpp)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
// Made by tools/cmake/embed.cmake.
#include <string_view>

namespace topotriage {
static constexpr char @symbol@_bytes[] = {@bytes@ '\0'};
extern const std::string_view @symbol@;
const std::string_view @symbol@{@symbol@_bytes, sizeof(@symbol@_bytes) - 1};
}
]])
  target_sources(${target} PRIVATE ${source})
  set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
