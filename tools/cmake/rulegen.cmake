# The built-in rules: tools/rulegen checks the TOML files and writes them as C++ into ${generated_rules}.

add_folder(rule_sources tools/rulegen rulebook)
add_executable(rulegen tools/rulegen/main.cpp)
target_link_libraries(rulegen PRIVATE rule_sources)

set(generated_rules ${PROJECT_BINARY_DIR}/generated/rulegen)
set(rule_outputs ids.h tables.cpp checks.cpp readers.cpp)
list(TRANSFORM rule_outputs PREPEND ${generated_rules}/)
file(MAKE_DIRECTORY ${generated_rules})
file(GLOB rule_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} analyzer/rules/*/*.toml)

add_custom_command(OUTPUT ${generated_rules}/stamp
                   BYPRODUCTS ${rule_outputs}
                   COMMAND rulegen ${generated_rules} ${rule_files}
                   COMMAND ${CMAKE_COMMAND} -E touch ${generated_rules}/stamp
                   DEPENDS rulegen ${rule_files}
                   WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
                   COMMENT "Checking the rule files")
add_custom_target(generate_rules DEPENDS ${generated_rules}/stamp)
set_source_files_properties(${rule_outputs} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_library(builtin_rules STATIC ${generated_rules}/tables.cpp)
add_dependencies(builtin_rules generate_rules)
target_include_directories(builtin_rules PUBLIC ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(builtin_rules PUBLIC rulebook)

# toml++ takes long to compile, and seldom changes.
set_source_files_properties(parsers/rulebook/toml_reader.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
