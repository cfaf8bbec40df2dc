# One Criterion program holds every test. A folder that needs more than its sources, such as a code object,
# adds that to gemmsmith_tests in its own CMakeLists.txt.
find_path(CRITERION_INCLUDE_DIR criterion/criterion.h REQUIRED)
find_library(CRITERION_LIBRARY criterion REQUIRED)

file(GLOB test_sources CONFIGURE_DEPENDS */*.c)
add_executable(gemmsmith_tests ${test_sources})
target_include_directories(gemmsmith_tests PRIVATE .)
target_include_directories(gemmsmith_tests SYSTEM PRIVATE ${CRITERION_INCLUDE_DIR})
target_link_libraries(gemmsmith_tests PRIVATE gemmsmith_static ${CRITERION_LIBRARY} m)
target_compile_definitions(gemmsmith_tests PRIVATE
    GEMMSMITH_CLI="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/gemmsmith"
    GEMMSMITH_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

file(GLOB folder_lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(folder_list IN LISTS folder_lists)
    cmake_path(GET folder_list PARENT_PATH folder)
    add_subdirectory(${folder})
endforeach()
