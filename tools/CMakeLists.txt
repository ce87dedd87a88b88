add_folder(cli cli bundle report Boost::program_options Threads::Threads)
target_compile_definitions(cli PRIVATE TOPOTRIAGE_VERSION="${PROJECT_VERSION}")
add_executable(topotriage cli/main.cpp)
target_link_libraries(topotriage PRIVATE cli)
