/* The expected result from a plain kernel, with some of its elements taken from the host's reference. */
#include "expected.h"
#include "gpu.h"
#include "groups.h"
#include "input/fields.h"
#include "problem/matrix.h"

#include <inttypes.h>
#include <stdlib.h>

enum { HOST_SAMPLES = 6, LONG_K = 32768, LONG_K_SAMPLES = 2 };

static scaling scaling_of(const trial *trial, role role)
{
    const operand_spec *scales = &trial->spec.operands[ROLE_A_SCALES + role];
    return (scaling){trial->regions[ROLE_A_SCALES + role], trial->regions[ROLE_A_ZERO_POINTS + role],
                     scales->block_rows, scales->block_cols};
}

static fusing fusing_of(const trial *trial, const gms_problem *problem)
{
    const bool by_columns = problem->bias.axis == GMS_PER_COLUMN;
    return (fusing){.bias = trial->regions[ROLE_A_BIAS + by_columns],
                    .bias_by_columns = by_columns,
                    .gates_rows = is_gated(&trial->spec, ROLE_A),
                    .gates_cols = is_gated(&trial->spec, ROLE_B),
                    .interleaved = problem->gate == GMS_GATE_INTERLEAVED,
                    .curve = (curve)problem->activation,
                    .d_scale = problem->d_scale.real};
}

static void multiply_on_gpu(const trial *trial)
{
    const gms_problem problem = trial_problem(trial, 0);
    const gms_tolerance tolerance = is_exact(trial) ? (gms_tolerance){0} : gms_reference_tolerance(&problem);
    const region *regions = trial->regions;
    product_args args = {.a = regions[ROLE_A],
                         .b = regions[ROLE_B],
                         .c = regions[ROLE_C],
                         .d = regions[ROLE_D],
                         .a_scaling = scaling_of(trial, ROLE_A),
                         .b_scaling = scaling_of(trial, ROLE_B),
                         .groups = grouping_of(&trial->spec, problem.group_ends),
                         .fused = fusing_of(trial, &problem),
                         .signs = problem.bit_op != GMS_BIT_AND,
                         .counts_unequal = problem.bit_op == GMS_BIT_XOR,
                         .per_magnitude = tolerance.per_magnitude,
                         .per_value = tolerance.per_value,
                         .absolute = tolerance.absolute,
                         .expected = expected_on_device(trial)};
    for (int part = 0; part < 2; part++) {
        const bool single = problem.d.type != GMS_S32 && args.d.format.bits < 64;
        args.alpha[part] = single ? (float)trial->spec.alpha[part] : trial->spec.alpha[part];
        args.beta[part] = single ? (float)trial->spec.beta[part] : trial->spec.beta[part];
    }
    launch_check(trial->rig->gpu, CHECK_MULTIPLY, INT64_MAX, &args, sizeof args);
    launch_check(trial->rig->gpu, CHECK_FINISH, args.d.scalars, &args, sizeof args);
}

/* Gathers the line of an operand that the product's element `at` needs. Returns its length. */
static int64_t gather(const trial *trial, role role, place at, const char *to)
{
    const operand_spec *operand = &trial->spec.operands[role];
    const region *from = &trial->regions[role];
    const enum role side = owner_of(role);
    if (role >= ROLES) {
        at.row = gms_blocks_along(at.row + 1, operand->block_rows) - 1;
        at.col = gms_blocks_along(at.col + 1, operand->block_cols) - 1;
    }
    const gather_args args = {.from = *from,
                              .matrix = at.matrix,
                              .row = side == ROLE_B ? 0 : at.row,
                              .col = side == ROLE_A ? 0 : at.col,
                              .count = side == ROLE_A   ? from->cols
                                       : side == ROLE_B ? from->rows
                                                        : 1,
                              .along_row = side == ROLE_A,
                              .to = (uint64_t)to};
    launch_check(trial->rig->gpu, CHECK_GATHER, args.count, &args, sizeof args);
    return args.count;
}

/* Gathers the line, or the gated pair of lines, that D's element `at` needs into the role's share of the
 * scratch buffer, and describes it as it will be in `host`. */
static gms_matrix gather_line(const trial *trial, role role, place at, int64_t share, const char *host)
{
    const region *from = &trial->regions[role];
    const enum role side = owner_of(role);
    const gms_problem problem = trial_problem(trial, 0);
    const fusing fused = fusing_of(trial, &problem);
    const int lines = 1 + is_gated(&trial->spec, side);
    int64_t count = 0;
    for (int half = 0; half < lines; half++)
        count =
            gather(trial, role, role == ROLE_C ? at : in_product(&fused, &trial->regions[ROLE_D], at, half),
                   trial->rig->buffers[BUFFER_SCRATCH].address + role * share + half * share / 2);
    const gms_type type =
        trial->spec.operands[role].type ? trial->spec.operands[role].type : (gms_type)problem.d.type;
    gms_matrix line = gms_row_major(host + role * share, type, count, 1, 1);
    line.row_stride = from->format.bits < 8 ? 8 / from->format.bits : 1;
    line.cols = lines;
    line.col_stride = share / 2 * 8 / gms_type_bits(type);
    line.conjugate = from->conjugate;
    return side == ROLE_A ? gms_transposed(line) : line;
}

static gms_matrix gather_input(const trial *trial, role role, place at, int64_t share, const char *host)
{
    gms_matrix line = gather_line(trial, role, at, share, host);
    const scaling by = scaling_of(trial, role);
    if (by.scales.address)
        line = gms_scaled(line, gather_line(trial, ROLE_A_SCALES + role, at, share, host),
                          role == ROLE_A ? 1 : by.block_rows, role == ROLE_B ? 1 : by.block_cols);
    if (by.zero_points.address)
        line =
            gms_with_zero_points(line, gather_line(trial, ROLE_A_ZERO_POINTS + role, at, share, host).data);
    return line;
}

static int64_t longest_line_bytes(const trial *trial)
{
    int64_t longest = 0;
    for (role role = 0; role < ALL_ROLES; role++) {
        const region *region = &trial->regions[role];
        const int64_t bytes = trial->spec.k * region->parts * ((region->format.bits + 7) / 8);
        longest = bytes > longest && role != ROLE_C && role != ROLE_D ? bytes : longest;
    }
    return longest;
}

static gms_expected dot_product_on_host(const trial *trial, place at)
{
    const int64_t share = 2 * (longest_line_bytes(trial) / GUARD_BYTES + 1) * GUARD_BYTES;
    role last = ALL_ROLES - 1;
    while (last > ROLE_C && (last == ROLE_D || !trial->regions[last].address))
        last--;
    const int64_t bytes = last * share + (last == ROLE_C ? GUARD_BYTES : share);
    must(reserve(trial->rig, BUFFER_SCRATCH, bytes));
    char *host = allocate(bytes, 1);
    int32_t *ends = draw_group_ends(&trial->spec);
    const grouping groups = grouping_of(&trial->spec, ends);
    at.matrix = product_at(&groups, at);
    gms_problem problem = trial_problem(trial, 0);
    problem.a = gather_input(trial, ROLE_A, at, share, host);
    problem.b = gather_input(trial, ROLE_B, at, share, host);
    problem.c = gather_line(trial, ROLE_C, at, share, host);
    for (role side = ROLE_A; side <= ROLE_B; side++)
        if (trial->regions[ROLE_A_BIAS + side].address)
            problem.bias = bias_of(gather_line(trial, ROLE_A_BIAS + side, at, share, host), side);
    problem.gate = problem.gate ? GMS_GATE_INTERLEAVED : GMS_NO_GATE;
    problem.d.rows = problem.d.cols = 1;
    /* The lines are whole, so a group of k is the second of two. */
    const interval k = interval_of(&groups, groups.of_k, at.matrix, 0);
    const int32_t k_ends[] = {(int32_t)k.begin, (int32_t)k.end};
    problem = gms_grouped(problem, groups.of_k ? GMS_AXIS_K : GMS_NO_AXIS, k_ends, 1 + groups.of_k);
    download(trial->rig, host, trial->rig->buffers[BUFFER_SCRATCH].address, bytes);
    const gms_expected element = gms_reference_element(&problem, groups.of_k, 0, 0);
    free(ends);
    free(host);
    return element;
}

/* Holds the GPU's expectation of an element to the host's, then replaces it, so that every contender is
 * checked against the host's dot product there. */
static void sample_on_host(const trial *trial, place at)
{
    const region *d = &trial->regions[ROLE_D];
    expectation host[2], gpu[2], *slot = expected_on_device(trial) + rank_of(d, at);
    split_into_parts(trial, dot_product_on_host(trial, at), host);
    download(trial->rig, gpu, slot, d->parts * sizeof *slot);
    for (int part = 0; part < d->parts; part++) {
        const bool agree = fabs(gpu[part].value - host[part].value) <= host[part].bound &&
                           fabs(gpu[part].bound - host[part].bound) <= host[part].bound / 2;
        if (!agree)
            die(EXIT_FAILED,
                "the references disagree on D(%" PRId64 ", %" PRId64 ") of %s: %.17g within %g on the GPU, "
                "%.17g within %g on the host",
                at.row, at.col, spec_as_flags(&trial->spec).chars, gpu[part].value, gpu[part].bound,
                host[part].value, host[part].bound);
    }
    must(gms_upload(trial->rig->gms, slot, host, d->parts * sizeof *slot));
}

void expect_on_gpu(const trial *trial, int64_t count)
{
    const region *d = &trial->regions[ROLE_D];
    fill_memory(trial->rig, expected_on_device(trial), count * (int64_t)sizeof(expectation), CONTENT_ZEROS);
    multiply_on_gpu(trial);
    sample_on_host(trial, (place){d->matrices - 1, d->rows - 1, d->cols - 1, 0, true});
    for (uint64_t i = 1; i < (trial->spec.k < LONG_K ? HOST_SAMPLES : LONG_K_SAMPLES); i++)
        sample_on_host(trial, (place){(int64_t)(scramble(3 * i) % d->matrices),
                                      (int64_t)(scramble(3 * i + 1) % d->rows),
                                      (int64_t)(scramble(3 * i + 2) % d->cols), 0, true});
}
