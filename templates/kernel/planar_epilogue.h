/* The part of epilogue.h for a complex C or D whose parts lie in two planes. */
#pragma once

/* Complex products have nothing fused. */
DEVICE bool needs_whole_formula(const gms_epilogue_args *out)
{
    return out->c.planar || out->d.planar;
}

/* As store_line. */
DEVICE void store_line_by_whole_formula(const gms_epilogue_args *out, const factors *f, destination to,
                                        int64_t row, int64_t col, bool along_n, const number *sums, int count,
                                        int left)
{
    const matrix_line c = line_from(&out->c, to.c, row, col, along_n);
    const matrix_line d = line_from(&out->d, to.d, row, col, along_n);
    const int64_t c_distance = f->uses_c ? part_distance(&out->c, to.batch) : 0;
    const int64_t d_distance = part_distance(&out->d, to.batch);
    UNROLL
    for (int i = 0; i < count; i++) {
        if (i >= left)
            continue;
        number result = scale_sum(f, sums[i]);
        if (f->uses_c) {
            const number x = number_load_parts(c.first + i * c.step, c_distance, out->c.type);
            result = add_c(f, result, out->c.conjugate ? number_conjugate(x) : x);
        }
        number_store_parts(d.first + i * d.step, d_distance, out->d.type, result);
    }
}
