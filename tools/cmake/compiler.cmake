# Warnings, sanitizers and the compiler cache.

# Designated initializers leave members at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID MATCHES Clang)
  add_compile_options(-Wno-deprecated-declarations) # inside the stable_sort of libstdc++ 12
else()
  add_compile_options(-Wno-restrict) # g++ 12 sees an overlap in "literal" + std::string
  add_compile_options(-Wno-maybe-uninitialized) # and an unset value in a std::optional that was tested
endif()
if(TOPOTRIAGE_WERROR)
  add_compile_options(-Werror)
endif()

if(TOPOTRIAGE_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

if(TOPOTRIAGE_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link
                      -fsanitize-coverage-ignorelist=${PROJECT_SOURCE_DIR}/tests/fuzz/uncovered.txt)
  add_link_options(-fsanitize=fuzzer-no-link)
endif()

# For the libraries that see every line of a log. In a large unit g++ spends its allowance for inlining early, and then
# calls even string_view::substr. A larger one everywhere would double the time of a build.
function(inline_freely)
  foreach(library IN LISTS ARGV)
    target_compile_options(${library} PRIVATE $<$<CXX_COMPILER_ID:GNU>:--param=inline-unit-growth=200>)
  endforeach()
endfunction()

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE}) # so that clones share it
endif()
