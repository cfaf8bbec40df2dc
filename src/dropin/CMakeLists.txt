# It holds its own copy of the library, so it cannot clash with one that the program links.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(gemmsmith_cublas MODULE ${sources})
target_link_libraries(gemmsmith_cublas PRIVATE gemmsmith_static)
target_link_options(gemmsmith_cublas PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--no-undefined)
set_property(TARGET gemmsmith_cublas PROPERTY LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

# `gemmsmith run` finds it from the command's own folder.
file(RELATIVE_PATH library_folder ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_property(SOURCE ${PROJECT_SOURCE_DIR}/profiler/commands/run.c TARGET_DIRECTORY gemmsmith_profiler
    PROPERTY COMPILE_DEFINITIONS LIBRARY_FOLDER="${library_folder}")
add_dependencies(gemmsmith_cli gemmsmith_cublas)
