/* The widths of memory accesses, the same on every target. */
#pragma once

#include <stdint.h>

typedef struct __attribute__((aligned(16))) b128 {
    uint32_t word[4];
} b128;

#define FOR_EACH_WIDTH(define, space, address_type)                                                          \
    define(space, address_type, b8, uint8_t) define(space, address_type, b16, uint16_t)                      \
        define(space, address_type, b32, uint32_t) define(space, address_type, b64, uint64_t)                \
            define(space, address_type, b128, b128)
