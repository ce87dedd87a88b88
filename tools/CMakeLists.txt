add_folder(cli cli bundle report Boost::program_options Threads::Threads)
embed_text(cli topotriage-collect collector_script)
add_executable(topotriage cli/main.cpp)
target_compile_definitions(topotriage PRIVATE TOPOTRIAGE_VERSION="${PROJECT_VERSION}")
target_link_libraries(topotriage PRIVATE cli)

if(TOPOTRIAGE_TESTS)
  add_subdirectory(generator)
endif()
