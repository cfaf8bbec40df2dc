# The device "sim:mock". The functions that it lacks are found in the simulator that it links.
add_library(gemmsmith_sim_mock MODULE mock/driver.c)
target_include_directories(gemmsmith_sim_mock PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src/runtime)
target_link_options(gemmsmith_sim_mock PRIVATE LINKER:--no-as-needed)
target_link_directories(gemmsmith_sim_mock PRIVATE ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
target_link_libraries(gemmsmith_sim_mock PRIVATE -lgemmsmith_sim_sm_90a)
add_dependencies(gemmsmith_sim_mock gemmsmith_sim_sm_90a)
add_dependencies(gemmsmith_tests gemmsmith_sim_mock)
target_compile_definitions(gemmsmith_tests PRIVATE MOCK_DRIVER="$<TARGET_FILE:gemmsmith_sim_mock>")

# cuda_api_test.c compares our declarations with the toolkit's.
file(REAL_PATH ${GEMMSMITH_NVCC} nvcc)
cmake_path(GET nvcc PARENT_PATH toolkit_bin)
target_include_directories(gemmsmith_tests SYSTEM PRIVATE ${toolkit_bin}/../include)
