# A simulator of its own holds the kernels with planted faults, so that the library's never does.
file(GLOB kernels CONFIGURE_DEPENDS kernels/*.c)
gemmsmith_add_simulator(gemmsmith_sim_planted sm_90a ${kernels})
add_dependencies(gemmsmith_tests gemmsmith_sim_planted)
target_include_directories(gemmsmith_tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(gemmsmith_tests PRIVATE PLANTED_SIMULATOR="$<TARGET_FILE:gemmsmith_sim_planted>")
foreach(arch IN LISTS GEMMSMITH_ARCH_NAMES)
    add_dependencies(gemmsmith_tests gemmsmith_sim_${arch})
endforeach()
