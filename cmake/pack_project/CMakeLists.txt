# What gemmsmith-pack builds.
cmake_minimum_required(VERSION 3.22)
project(pack C)

include(../packs.cmake)
gemmsmith_add_pack(pack ${PACK_FILE} ${PACK_SIMULATOR} ARCHS ${PACK_ARCHS})
