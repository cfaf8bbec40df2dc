/* A team of threads moves one run of bytes between shared memory and any global address. The includer defines
 * ELEMENT_BYTES, the size of the narrowest element. */
#pragma once

#include "args/small.h"
#include "kernel/bounds.h"
#include "kernel/last_bytes.h"

typedef struct byte_run {
    uint64_t global;
    uint32_t shared, bytes;
} byte_run;

typedef struct team {
    uint32_t member, size;
} team;

DEVICE bool is_aligned(byte_run r, uint32_t width)
{
    return width <= ELEMENT_BYTES || (r.shared | (uint32_t)r.global) % width == 0;
}

DEVICE void prefetch_bytes(uint64_t global, uint32_t bytes, team t)
{
    ROLLED
    for (uint32_t at = t.member * GMS_SMALL_LINE; at < bytes; at += t.size * GMS_SMALL_LINE)
        prefetch_l2(global + at);
}

/* A last copy that passes the run's end fills what is left of its width with zeros. */
#define LOAD_IN_WIDTH(r, t, width)                                                                           \
    ROLLED                                                                                                   \
    for (uint32_t at = (t).member * (width); at < (r).bytes; at += (t).size * (width))                       \
    copy_async((r).shared + at, (r).global + at, width, least_of((r).bytes - at, width))

/* No asynchronous copy is this narrow, so each thread waits for several loads at once. */
DEVICE void load_halves(byte_run r, team t)
{
    enum { AT_ONCE = 8 };
    const uint32_t step = 2 * t.size;
    ROLLED
    for (uint32_t at = 2 * t.member; at < r.bytes; at += AT_ONCE * step) {
        uint16_t halves[AT_ONCE];
        UNROLL
        for (int i = 0; i < AT_ONCE; i++)
            halves[i] = at + i * step < r.bytes ? global_load_b16(r.global + (at + i * step)) : 0;
        UNROLL
        for (int i = 0; i < AT_ONCE; i++)
            if (at + i * step < r.bytes)
                shared_store_b16(r.shared + at + i * step, halves[i]);
    }
}

/* `end` is the operand's. */
DEVICE void load_bytes(byte_run r, team t, uint64_t end)
{
    const uint32_t rest = r.bytes % GMS_SMALL_CHUNK;
    if (rest != 0 && is_aligned(r, 4) && r.global + (r.bytes - rest) + GMS_SMALL_CHUNK > end) {
        r.bytes -= rest;
        if (t.member == t.size - 1)
            copy_last_bytes(r.shared + r.bytes, r.global + r.bytes, rest, rest, ELEMENT_BYTES);
    }
    if (is_aligned(r, 16)) {
        LOAD_IN_WIDTH(r, t, 16);
    } else if (is_aligned(r, 8)) {
        LOAD_IN_WIDTH(r, t, 8);
    } else if (is_aligned(r, 4)) {
        LOAD_IN_WIDTH(r, t, 4);
    } else {
        load_halves(r, t);
    }
}

/* Stores the run's whole multiples of `width`, a constant, and leaves the rest of it in `r`. */
DEVICE void store_in_width(byte_run *r, team t, uint32_t width)
{
    const uint32_t whole = r->bytes / width * width;
    if (width < ELEMENT_BYTES || whole == 0 || !is_aligned(*r, width))
        return;
    ROLLED
    for (uint32_t at = t.member * width; at < whole; at += t.size * width) {
        if (width == 16)
            global_store_b128(r->global + at, shared_load_b128(r->shared + at));
        else if (width == 8)
            global_store_b64(r->global + at, shared_load_b64(r->shared + at));
        else if (width == 4)
            global_store_b32(r->global + at, shared_load_b32(r->shared + at));
        else
            global_store_b16(r->global + at, shared_load_b16(r->shared + at));
    }
    r->global += whole;
    r->shared += whole;
    r->bytes -= whole;
}

DEVICE void store_bytes(byte_run r, team t)
{
    store_in_width(&r, t, 16);
    if (r.bytes == 0)
        return;
    store_in_width(&r, t, 8);
    store_in_width(&r, t, 4);
    store_in_width(&r, t, 2);
}
