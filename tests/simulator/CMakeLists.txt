# A simulator of its own holds the kernels with planted faults, so that the library's never does.
file(GLOB kernels CONFIGURE_DEPENDS kernels/*.c)
gemmsmith_add_simulator(gemmsmith_sim_planted cuda ${GEMMSMITH_GENERATED}/sm_90a/target.h ${kernels})
gemmsmith_add_simulator(gemmsmith_sim_wave64 hip ${CMAKE_CURRENT_SOURCE_DIR}/wave64/target.h wave64/lanes.c)
add_dependencies(gemmsmith_tests gemmsmith_sim_planted gemmsmith_sim_wave64)
target_include_directories(gemmsmith_tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(gemmsmith_tests PRIVATE PLANTED_SIMULATOR="$<TARGET_FILE:gemmsmith_sim_planted>"
    WAVE64_SIMULATOR="$<TARGET_FILE:gemmsmith_sim_wave64>")
foreach(arch IN LISTS GEMMSMITH_ARCH_NAMES)
    add_dependencies(gemmsmith_tests gemmsmith_sim_${arch})
endforeach()
