add_folder(generator . facts ${ARCHIVE} ${ZLIB} Boost::filesystem)
target_compile_definitions(generator PRIVATE GENERATOR_FIXTURES="${PROJECT_SOURCE_DIR}/fixtures")
add_executable(topotriage-generate main.cpp)
target_link_libraries(topotriage-generate PRIVATE generator Boost::program_options)
