# `cmake --install` and `cpack`. No installed file names the prefix, so the tree can be moved.
include(CMakePackageConfigHelpers)

# Sets `result` to the way from one installed folder to another.
function(gemmsmith_way result from to)
    cmake_path(ABSOLUTE_PATH from BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX})
    cmake_path(ABSOLUTE_PATH to BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX})
    cmake_path(RELATIVE_PATH to BASE_DIRECTORY ${from})
    set(${result} ${to} PARENT_SCOPE)
endfunction()

set(staging ${PROJECT_BINARY_DIR}/package)

install(TARGETS gemmsmith gemmsmith_static EXPORT gemmsmith INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/gemmsmith TYPE INCLUDE)
install(FILES README.md CHANGELOG.md LICENSE.txt TYPE DOC)
install(DIRECTORY docs examples TYPE DOC REGEX examples/CMakeLists.txt EXCLUDE)

if(GEMMSMITH_SIMULATOR)
    list(TRANSFORM GEMMSMITH_ARCH_NAMES PREPEND gemmsmith_sim_ OUTPUT_VARIABLE simulators)
    install(TARGETS ${simulators} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()

if(GEMMSMITH_TOOLS)
    # The command keeps the toolkit's folders, where it looks for its peer.
    get_target_property(run_path gemmsmith_cli BUILD_RPATH)
    list(FILTER run_path EXCLUDE REGEX ORIGIN)
    gemmsmith_way(bin_to_lib ${CMAKE_INSTALL_BINDIR} ${CMAKE_INSTALL_LIBDIR})
    set_property(TARGET gemmsmith_cli PROPERTY INSTALL_RPATH $ORIGIN/${bin_to_lib} ${run_path})
    install(TARGETS gemmsmith_cli gemmsmith_cublas LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()

# The generator's folder is laid out like the source tree, so its scripts work the same in both.
set(generator_folder ${CMAKE_INSTALL_DATADIR}/gemmsmith)
install(DIRECTORY cmake generator include templates DESTINATION ${generator_folder}
    PATTERN __pycache__ EXCLUDE PATTERN install.cmake EXCLUDE PATTERN *.in EXCLUDE)
install(FILES src/runtime/arch.h src/runtime/registry.h DESTINATION ${generator_folder}/src/runtime)
install(DIRECTORY src/simulator/primitives DESTINATION ${generator_folder}/src/simulator)
gemmsmith_way(bin_to_generator ${CMAKE_INSTALL_BINDIR} ${generator_folder})
file(MAKE_DIRECTORY ${staging})
foreach(tool gemmsmith-generate gemmsmith-pack)
    install(PROGRAMS tools/${tool} DESTINATION ${generator_folder}/tools)
    file(CREATE_LINK ${bin_to_generator}/tools/${tool} ${staging}/${tool} SYMBOLIC)
    install(FILES ${staging}/${tool} TYPE BIN)
endforeach()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/gemmsmith)
install(EXPORT gemmsmith NAMESPACE gemmsmith:: FILE gemmsmith-targets.cmake DESTINATION ${package_folder})
gemmsmith_way(package_to_generator ${package_folder} ${generator_folder})
configure_file(cmake/gemmsmith-config.cmake.in ${staging}/gemmsmith-config.cmake @ONLY)
write_basic_package_version_file(${staging}/gemmsmith-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${staging}/gemmsmith-config.cmake ${staging}/gemmsmith-config-version.cmake
    DESTINATION ${package_folder})

gemmsmith_way(pkgconfig_to_include ${CMAKE_INSTALL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_INCLUDEDIR})
configure_file(cmake/gemmsmith.pc.in ${staging}/gemmsmith.pc @ONLY)
install(FILES ${staging}/gemmsmith.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
    set(CPACK_GENERATOR TGZ)
    set(CPACK_SOURCE_GENERATOR "")
    set(CPACK_PACKAGE_FILE_NAME gemmsmith-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
    set(CPACK_STRIP_FILES ON)
    include(CPack)
endif()
