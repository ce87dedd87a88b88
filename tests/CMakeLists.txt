add_subdirectory(fuzz)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS support/*.cpp parsers/*.cpp analyzer/*.cpp)
add_executable(unit_tests ${test_sources})
target_link_libraries(unit_tests PRIVATE redact report generator fuzzing)
target_compile_definitions(unit_tests PRIVATE TOPOTRIAGE_FIXTURES="${PROJECT_SOURCE_DIR}/fixtures"
                                              DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
target_compile_options(unit_tests PRIVATE -O0) # optimizing tests costs more time than it saves
set_source_files_properties(support/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_test(NAME parsers COMMAND unit_tests --source-file=*/tests/parsers/*)
add_test(NAME analyzer COMMAND unit_tests --source-file=*/tests/analyzer/*)

# The scripts find the programs on PATH, so those of a cross build get stand-ins there that start the emulator.
set(programs ${PROJECT_BINARY_DIR})
if(CMAKE_CROSSCOMPILING_EMULATOR)
  set(programs ${PROJECT_BINARY_DIR}/emulated)
  foreach(name topotriage topotriage-generate)
    file(GENERATE OUTPUT ${programs}/${name}
         CONTENT "#!/bin/sh\nexec ${CMAKE_CROSSCOMPILING_EMULATOR} '$<TARGET_FILE:${name}>' \"$@\"\n"
         FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
  endforeach()
endif()

# Each e2e/NAME_test.sh runs the built programs as a user would, and exits with 77 if it had to be skipped.
file(GLOB scripts CONFIGURE_DEPENDS e2e/*_test.sh)
if(NOT TOPOTRIAGE_FUZZ)
  list(FILTER scripts EXCLUDE REGEX "/fuzz_test\\.sh$") # the unit tests replay fuzz/inputs in every build
endif()
foreach(script IN LISTS scripts)
  get_filename_component(name ${script} NAME)
  string(REPLACE "_test.sh" "" name ${name})
  add_test(NAME ${name} COMMAND bash ${script})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT TOPOTRIAGE_BUILD=${programs})
endforeach()
