# A project of somebody else's. It takes Gemmsmith from the git repository at URL, or else from an installation.
cmake_minimum_required(VERSION 3.22)
project(outside C)

if(URL)
    include(FetchContent)
    FetchContent_Declare(gemmsmith GIT_REPOSITORY ${URL} GIT_TAG main)
    FetchContent_MakeAvailable(gemmsmith)
else()
    find_package(gemmsmith 0.1 REQUIRED)
endif()

add_executable(with_shared ${EXAMPLE})
target_link_libraries(with_shared PRIVATE gemmsmith::gemmsmith)
add_executable(with_static ${EXAMPLE})
target_link_libraries(with_static PRIVATE gemmsmith::static)
