# A project of somebody else's. SNIPPET is a file with one of the ways in docs/install.md to get Gemmsmith.
cmake_minimum_required(VERSION 3.22)
project(outside C)

add_executable(app ${EXAMPLE})
include(${SNIPPET})

add_executable(static_app ${EXAMPLE})
target_link_libraries(static_app PRIVATE gemmsmith::static)
