# The unit tests link the targets too, so that every build replays inputs/.
add_folder(fuzzing . pipeline report generator)
target_compile_definitions(fuzzing PRIVATE TOPOTRIAGE_FUZZ_INPUTS="${CMAKE_CURRENT_SOURCE_DIR}/inputs"
                                           TOPOTRIAGE_SITE_RULES="${PROJECT_SOURCE_DIR}/tools/package/site-rules.toml")

if(TOPOTRIAGE_FUZZ)
  add_executable(topotriage-fuzz main.cpp)
  target_link_libraries(topotriage-fuzz PRIVATE fuzzing)
  target_link_options(topotriage-fuzz PRIVATE -fsanitize=fuzzer)
endif()
