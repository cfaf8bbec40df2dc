/* Moves groups of matrices between global and shared memory. The includer defines THREADS. */
#pragma once

#include "kernel/small/runs.h"
#include "kernel/views.h"

/* Consecutive matrices of the batch. */
typedef struct group {
    int64_t first;
    uint32_t count;
} group;

/* ---- Where a group is ---- */

/* The global address of a group, or of its pointers. */
DEVICE uint64_t group_address(const gms_view *view, const gms_small_operand *operand, group matrices)
{
    return view->address + matrices.first * operand->matrix_stride;
}

/* The shared address of a group's first matrix. */
DEVICE uint32_t group_in_shared(const gms_view *view, const gms_small_operand *operand, group matrices)
{
    const uint32_t shift = (uint32_t)group_address(view, operand, matrices) % GMS_SMALL_LINE;
    return shared_base() + operand->buffer + (operand->copy == GMS_SMALL_ONE_RUN ? shift : 0);
}

/* ---- A group that is one run ---- */

/* The bytes from `begin` to `end`, counted from the start of a cache line. */
typedef struct span {
    uint64_t global;
    uint32_t shared, begin, end;
} span;

DEVICE span span_of(const gms_view *view, const gms_small_operand *operand, group matrices)
{
    const uint64_t address = group_address(view, operand, matrices);
    span s;
    s.begin = (uint32_t)address % GMS_SMALL_LINE;
    s.end = s.begin + (matrices.count - 1) * operand->matrix_pitch + operand->run_bytes;
    s.global = address - s.begin;
    s.shared = shared_base() + operand->buffer;
    return s;
}

DEVICE uint32_t chunk_floor(uint32_t offset)
{
    return offset / GMS_SMALL_CHUNK * GMS_SMALL_CHUNK;
}

/* This thread's first chunk that is not before `body`. Each warp keeps to whole cache lines. */
DEVICE uint32_t first_chunk_from(uint32_t body)
{
    const uint32_t at = thread_index() * GMS_SMALL_CHUNK;
    return at < body ? at + THREADS * GMS_SMALL_CHUNK : at;
}

/* The part of a chunk at one end of a span, for one thread. */
DEVICE byte_run span_end(span s, uint32_t from, uint32_t to)
{
    const byte_run r = {s.global + from, s.shared + from, to - from};
    return r;
}

DEVICE void load_span(const gms_view *view, const gms_small_operand *operand, span s)
{
    const team alone = {0, 1};
    const uint64_t end = view->address + operand->span_bytes;
    /* A first chunk may take in the end of the group before, but nothing before the operand. */
    uint32_t body = chunk_floor(s.begin);
    if (s.global + body < view->address) {
        body += GMS_SMALL_CHUNK;
        if (thread_index() == 0)
            load_bytes(span_end(s, s.begin, least_of(body, s.end)), alone, end);
    }
    /* Likewise, a last chunk may take in nothing after it. */
    const uint32_t last = chunk_floor(s.end);
    if (last >= body && s.global + last + GMS_SMALL_CHUNK > end) {
        if (thread_index() == THREADS - 1)
            copy_last_bytes(s.shared + last, s.global + last, s.end - last, s.end - last, ELEMENT_BYTES);
        s.end = last;
    }
    ROLLED
    for (uint32_t at = first_chunk_from(body); at < s.end; at += THREADS * GMS_SMALL_CHUNK)
        copy_async(s.shared + at, s.global + at, 16, least_of(s.end - at, GMS_SMALL_CHUNK));
}

DEVICE void store_span(span s)
{
    const team alone = {0, 1};
    const uint32_t body = least_of(chunk_floor(s.begin + GMS_SMALL_CHUNK - 1), s.end);
    const uint32_t tail = body + chunk_floor(s.end - body);
    ROLLED
    for (uint32_t at = first_chunk_from(body); at < tail; at += THREADS * GMS_SMALL_CHUNK)
        global_store_b128(s.global + at, shared_load_b128(s.shared + at));
    if (thread_index() < 2 && (s.begin | s.end) % GMS_SMALL_CHUNK)
        store_bytes(thread_index() == 0 ? span_end(s, s.begin, body) : span_end(s, tail, s.end), alone);
}

/* ---- A group of many runs ---- */

DEVICE uint32_t distinct_matrices(const gms_small_operand *operand, group matrices)
{
    return operand->matrix_pitch ? matrices.count : 1;
}

/* How far chunk `index` of aligned runs lies from the first, if runs and matrices are this far apart. */
DEVICE uint32_t chunk_offset(const gms_small_operand *operand, uint32_t index, uint32_t run_step,
                             uint32_t matrix_step)
{
    const uint32_t run_gap = run_step - operand->run_bytes;
    const uint32_t matrix_gap = matrix_step - operand->runs * run_step;
    return index * GMS_SMALL_CHUNK + gms_divide(index, operand->run_chunks) * run_gap +
           gms_divide(index, operand->matrix_chunks) * matrix_gap;
}

DEVICE void copy_aligned_runs(const gms_view *view, const gms_small_operand *operand, group matrices,
                              bool stores)
{
    const uint64_t start = group_address(view, operand, matrices);
    const uint32_t buffer = shared_base() + operand->buffer;
    const uint32_t chunks = distinct_matrices(operand, matrices) * operand->matrix_chunks.value;
    ROLLED
    for (uint32_t index = thread_index(); index < chunks; index += THREADS) {
        const uint32_t shared =
            buffer + chunk_offset(operand, index, operand->run_pitch, operand->matrix_pitch);
        const uint64_t global =
            start + chunk_offset(operand, index, operand->run_stride, (uint32_t)operand->matrix_stride);
        if (stores)
            global_store_b128(global, shared_load_b128(shared));
        else
            copy_async(shared, global, 16, 16);
    }
}

typedef enum run_action { PREFETCH_RUNS, LOAD_RUNS, STORE_RUNS } run_action;

DEVICE void for_each_run(const gms_view *view, const gms_small_operand *operand, group matrices,
                         run_action action)
{
    const uint32_t shift = operand->team_shift;
    const team t = {thread_index() & ((1U << shift) - 1), 1U << shift};
    const uint32_t runs = distinct_matrices(operand, matrices) * operand->runs;
    const uint64_t start = group_address(view, operand, matrices);
    ROLLED
    for (uint32_t index = thread_index() >> shift; index < runs; index += THREADS >> shift) {
        const uint32_t matrix = gms_divide(index, operand->matrix_runs);
        const uint32_t in_matrix = index - matrix * operand->runs;
        const uint64_t place = start + matrix * operand->matrix_stride;
        byte_run r;
        r.global = view->indirect ? global_load_b64(place) + view->offset * (view->bits / 8) : place;
        const uint64_t end = (view->indirect ? r.global : view->address) + operand->span_bytes;
        r.global += in_matrix * operand->run_stride;
        r.shared =
            shared_base() + operand->buffer + matrix * operand->matrix_pitch + in_matrix * operand->run_pitch;
        r.bytes = operand->run_bytes;
        if (action == PREFETCH_RUNS)
            prefetch_bytes(r.global, r.bytes, t);
        else if (action == LOAD_RUNS)
            load_bytes(r, t, end);
        else
            store_bytes(r, t);
    }
}

/* ---- Any group ---- */

/* Asks L2 for a group that has no wide gaps, or for its pointers. */
DEVICE void prefetch_group(const gms_view *view, const gms_small_operand *operand, group matrices)
{
    const team block = {thread_index(), THREADS};
    const uint32_t bytes = (matrices.count - 1) * (uint32_t)operand->matrix_stride + operand->prefetch_bytes;
    if (operand->prefetch_bytes)
        prefetch_bytes(group_address(view, operand, matrices), bytes, block);
}

/* Reads a group's pointers, if it has any, and asks L2 for its runs, if they are long enough to pay. */
DEVICE void prefetch_runs(const gms_view *view, const gms_small_operand *operand, group matrices)
{
    if (view->indirect && operand->run_bytes >= 2 * GMS_SMALL_LINE)
        for_each_run(view, operand, matrices, PREFETCH_RUNS);
}

/* Starts the loads; the caller commits them and waits. */
DEVICE void load_group(const gms_view *view, const gms_small_operand *operand, group matrices)
{
    if (operand->copy == GMS_SMALL_ONE_RUN)
        load_span(view, operand, span_of(view, operand, matrices));
    else if (operand->copy == GMS_SMALL_ALIGNED_RUNS)
        copy_aligned_runs(view, operand, matrices, false);
    else
        for_each_run(view, operand, matrices, LOAD_RUNS);
}

DEVICE void store_group(const gms_view *view, const gms_small_operand *operand, group matrices)
{
    if (operand->copy == GMS_SMALL_ONE_RUN)
        store_span(span_of(view, operand, matrices));
    else if (operand->copy == GMS_SMALL_ALIGNED_RUNS)
        copy_aligned_runs(view, operand, matrices, true);
    else
        for_each_run(view, operand, matrices, STORE_RUNS);
}
