/* Loads a warp's fragments from a stage, as the instruction's lane maps direct. A step is one instruction's
 * k; a bundle is the fragments that one load brings. */
#pragma once

#include "kernel/mma/layout.h"

enum {
    FRAGMENTS_M = WARP_M / MMA_M,
    FRAGMENTS_N = WARP_N / MMA_N,
    STEPS = TILE_K / (SLICES * MMA_K),
    PARTS = BITS == 128 ? 2 : 1,
    MOST_REGISTERS =
        (int)MMA_A_REGISTERS > (int)MMA_B_REGISTERS ? (int)MMA_A_REGISTERS : (int)MMA_B_REGISTERS,
    REGISTER_ELEMENTS = BITS < 32 ? 32 / BITS : 1
};

typedef struct fragment {
    mma_operand part[PARTS][MOST_REGISTERS];
} fragment;

DEVICE uint32_t fragment_row(layout l, uint32_t lane, uint32_t i)
{
    return l.is_b ? mma_b_col(lane, i) : mma_a_row(lane, i);
}
DEVICE uint32_t fragment_k(layout l, uint32_t lane, uint32_t i)
{
    return l.is_b ? mma_b_k(lane, i) : mma_a_k(lane, i);
}
DEVICE int fragment_registers(layout l)
{
    return l.is_b ? (int)MMA_B_REGISTERS : (int)MMA_A_REGISTERS;
}
/* Rows from one of a warp's fragments to its next. */
DEVICE int fragment_distance(layout l)
{
    return l.is_b ? WARPS_N * MMA_N : WARPS_M * MMA_M;
}

/* load_matrices transposes only 16-bit elements. */
DEVICE bool loads_matrices(layout l)
{
    return (l.is_b ? B_IN_MATRICES : A_IN_MATRICES) && (l.along_k || BITS == 16);
}
DEVICE int bundle_size(layout l)
{
    return loads_matrices(l) ? 4 / fragment_registers(l) : 1;
}

/* Where this lane reads in the first fragment of the first step. */
DEVICE uint32_t lane_place(layout l)
{
    const warp_position at = own_warp();
    uint32_t row = l.is_b ? at.col : at.row, k = at.slice * MMA_K;
    if (loads_matrices(l)) {
        const uint32_t matrix = at.lane / 8, first = matrix % fragment_registers(l) * REGISTER_ELEMENTS;
        row += matrix / fragment_registers(l) * fragment_distance(l) + fragment_row(l, 0, first) +
               (l.along_k ? at.lane % 8 : 0);
        k += fragment_k(l, 0, first) + (l.along_k ? 0 : at.lane % 8);
    } else if (!USES_WMMA) {
        row += fragment_row(l, at.lane, 0);
        k += fragment_k(l, at.lane, 0);
    }
    return operand_base(l) + place_of(l, row, k);
}

/* A warp's view of one step of one operand. */
typedef struct step_view {
    layout l;
    uint32_t stage, lane_place;
    int step;
    uint32_t first_part; /* of a complex A */
} step_view;

DEVICE uint32_t element_place(step_view v, int index, int i)
{
    const uint32_t row = index * fragment_distance(v.l) + fragment_row(v.l, 0, i);
    const uint32_t k = v.step * SLICES * MMA_K + fragment_k(v.l, 0, i);
    return v.stage + add_places(v.l, v.lane_place, place_of(v.l, row, k));
}

#if USES_WMMA
DEVICE void load_bundle(fragment *to, step_view v, int index)
{
    if (v.l.is_b)
        mma_load_b(to->part[0], element_place(v, index, 0), line_pitch(v.l), v.l.along_k);
    else
        mma_load_a(to->part[0], element_place(v, index, 0), line_pitch(v.l), v.l.along_k);
}
#elif BITS == 128
/* A's parts are loaded apart: an instruction wants those of a kind in neighbouring registers, and the moves
 * that would put them there take time from it. */
DEVICE void load_bundle(fragment *to, step_view v, int index)
{
    UNROLL
    for (int i = 0; i < fragment_registers(v.l); i++) {
        const uint32_t address = element_place(v, index, i);
        if (v.l.is_b) {
            shared_load_two_f64(address, &to->part[0][i], &to->part[1][i]);
        } else {
            to->part[0][i] = f64_from_bits(shared_load_b64(address + v.first_part));
            to->part[1][i] = f64_from_bits(shared_load_b64(address + (v.first_part ^ 8)));
        }
    }
}
#elif BITS == 64
DEVICE void load_bundle(fragment *to, step_view v, int index)
{
    UNROLL
    for (int i = 0; i < fragment_registers(v.l); i++)
        to->part[0][i] = f64_from_bits(shared_load_b64(element_place(v, index, i)));
}
#else
DEVICE mma_operand operand_of_word(uint32_t word)
{
    return OPERANDS_ARE_FLOATS ? (mma_operand)f32_from_bits(word) : (mma_operand)word;
}

/* Elements `i` and on: as many words of them as one load, or one gather of a word, can bring. */
DEVICE b128 load_words(step_view v, int index, int i, int words)
{
    const uint32_t address = element_place(v, index, i);
    if (words == 4)
        return shared_load_b128(address);
    const uint64_t bits =
        words == 2 ? shared_load_b64(address)
        : v.l.along_k || BITS == 32
            ? shared_load_b32(address)
            : shared_load_b16(address) | (uint32_t)shared_load_b16(element_place(v, index, i + 1)) << 16;
    const b128 loaded = {{(uint32_t)bits, (uint32_t)(bits >> 32), 0, 0}};
    return loaded;
}

DEVICE void load_bundle(fragment *to, step_view v, int index)
{
    const int registers = fragment_registers(v.l);
#if A_IN_MATRICES || B_IN_MATRICES
    if (loads_matrices(v.l)) {
        const b128 matrices = load_matrices(element_place(v, index, 0), !v.l.along_k);
        UNROLL
        for (int j = 0; j < 4; j++)
            to[j / registers].part[0][j % registers] = operand_of_word(matrices.word[j]);
        return;
    }
#endif
    const int words = v.l.along_k ? (v.l.is_b ? B_RUN_BYTES : A_RUN_BYTES) / 4 : 1;
    UNROLL
    for (int first = 0; first < registers; first += words) {
        const b128 loaded = load_words(v, index, first * REGISTER_ELEMENTS, words);
        UNROLL
        for (int j = 0; j < words; j++)
            to->part[0][first + j] = operand_of_word(loaded.word[j]);
    }
}
#endif

DEVICE void load_fragments(fragment *to, step_view v, int count)
{
    UNROLL
    for (int i = 0; i < count; i += bundle_size(v.l))
        load_bundle(&to[i], v, i);
}
