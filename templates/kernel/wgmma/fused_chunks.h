/* The fused epilogues that the unrolled code of fused_sums.h and gates.h lacks, such as those with C. They
 * take a chunk of x at a time. Its 16-bit results fill only one `part` of a buffer. */
#pragma once

#include "kernel/wgmma/gates.h"

DEVICE void add_c_halves(const stager *s, float x[CHUNK_WORDS], uint32_t buffer, uint32_t part)
{
    UNROLL
    for (int slice = 0; slice < 2; slice++) {
        const b128 c = load_matrices(slice_address(s, buffer, 2 * part + slice, s->along_n), !s->along_n);
        UNROLL
        for (int i = 0; i < 8; i++)
            x[8 * slice + i] =
                plus_c(s, x[8 * slice + i], from_half(s, (uint16_t)(c.word[i / 2] >> i % 2 * 16)));
    }
}

DEVICE void stage_half_part(const stager *s, const number results[CHUNK_WORDS], uint32_t buffer,
                            uint32_t part)
{
    UNROLL
    for (int slice = 0; slice < 2; slice++) {
        b128 matrices;
        round_to_halves(s, results + 8 * slice, 8, matrices.word);
        store_matrices(slice_address(s, buffer, 2 * part + slice, s->along_n), matrices, !s->along_n);
    }
}

#if CUSTOM_EPILOGUE
#include "kernel/wgmma/custom_chunk.h"
#else
/* An activation needs nothing loaded ahead. */
typedef int chunk_inputs;

DEVICE chunk_inputs load_chunk_inputs(const stager *s, tile_position tile, uint32_t chunk)
{
    (void)s, (void)tile, (void)chunk;
    return 0;
}
#endif

/* Takes a chunk from x, or from sums if `alpha` is not 1, to just before d_scale. Only 16-bit results without
 * a gate meet C here. Returns whether it has also stored them, as it does all but ungated words and bytes. */
DEVICE bool activate_chunk(stager *s, number sums[CHUNK_WORDS], tile_position tile, uint32_t chunk,
                           float alpha, chunk_inputs *inputs)
{
    const gms_fused_args *fused = &s->args->out.fused;
    const bool gated = !CUSTOM_EPILOGUE && fused->gate != GMS_NO_SIDE;
    const uint32_t in_slab = chunk % SLAB_SUM_CHUNKS, last_part = chunk_span(s->args) / SUM_COLUMNS - 1;
    const uint32_t part = in_slab & last_part;
    const int activation = is_wanted(s, tile, in_slab) ? fused->activation : (int)GMS_NO_ACTIVATION;
    float x[CHUNK_WORDS];
    UNROLL
    for (int i = 0; i < CHUNK_WORDS; i++)
        x[i] = f32_multiply(alpha, real_of(sums[i]));
    if (s->f.uses_c)
        add_c_halves(s, x, acquire_buffer(s), part);
    if (gated) {
        if (fused->gate == GMS_SIDE_M)
            pair_rows(s, x);
        gate_pairs(activation, fused->rough, x);
        UNROLL
        for (int i = 0; i < GATED_WORDS; i++)
            sums[i] = number_of_real(x[i]);
        stage_gated(s, sums, acquire_buffer(s), part);
    } else {
#if CUSTOM_EPILOGUE
        evaluate_chunk(s, tile, chunk, inputs, x);
#else
        (void)inputs;
        activate(activation, fused->rough, x, CHUNK_WORDS);
#endif
        UNROLL
        for (int i = 0; i < CHUNK_WORDS; i++)
            sums[i] = number_of_real(x[i]);
        if (!writes_halves(s->args))
            return false;
        stage_half_part(s, sums, acquire_buffer(s), part);
    }
    if (part == last_part || in_slab == SLAB_SUM_CHUNKS - 1)
        send_buffer(s);
    return true;
}
