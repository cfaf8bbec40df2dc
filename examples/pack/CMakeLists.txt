# The same example as a project of your own: cmake -B build -DCMAKE_PREFIX_PATH=<where Gemmsmith is installed>
cmake_minimum_required(VERSION 3.22)
project(distances C)

find_package(gemmsmith 0.1 REQUIRED)
gemmsmith_add_pack(distances_pack distances.toml SIMULATOR)

add_executable(distances distances.c)
target_link_libraries(distances PRIVATE gemmsmith::gemmsmith)
add_dependencies(distances distances_pack)
