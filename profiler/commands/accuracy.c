/* gemmsmith accuracy: the error of each type and math mode beside the peer's, as docs/accuracy.md's table. */
#include "commands.h"
#include "formats.h"
#include "measure/race.h"
#include "registry.h"

#include <stdlib.h>

enum { SAMPLED_LINES = 48, USUAL_SIDE = 2048, USUAL_K = 4096 };

static const double WIDE_RANGE = 0x1p64;

typedef struct precision {
    gms_type input, output;
    gms_math math;
} precision;

static const precision precisions[] = {
    {GMS_E4M3, GMS_F32, GMS_MATH_DEFAULT},  {GMS_E4M3, GMS_F32, GMS_MATH_FAST},
    {GMS_E4M3, GMS_F32, GMS_MATH_STRICT},   {GMS_E5M2, GMS_F32, GMS_MATH_DEFAULT},
    {GMS_F16, GMS_F16, GMS_MATH_DEFAULT},   {GMS_F16, GMS_F32, GMS_MATH_DEFAULT},
    {GMS_F16, GMS_F32, GMS_MATH_STRICT},    {GMS_BF16, GMS_BF16, GMS_MATH_DEFAULT},
    {GMS_BF16, GMS_F32, GMS_MATH_DEFAULT},  {GMS_BF16, GMS_F32, GMS_MATH_STRICT},
    {GMS_F32, GMS_F32, GMS_MATH_DEFAULT},   {GMS_F32, GMS_F32, GMS_MATH_STRICT},
    {GMS_F32, GMS_F32, GMS_MATH_FAST},      {GMS_F32, GMS_F32, GMS_MATH_TF32},
    {GMS_F64, GMS_F64, GMS_MATH_DEFAULT},   {GMS_F64, GMS_F64, GMS_MATH_STRICT},
    {GMS_CF16, GMS_CF16, GMS_MATH_DEFAULT}, {GMS_CF16, GMS_CF32, GMS_MATH_DEFAULT},
    {GMS_CF32, GMS_CF32, GMS_MATH_DEFAULT}, {GMS_CF32, GMS_CF32, GMS_MATH_STRICT},
    {GMS_CF32, GMS_CF32, GMS_MATH_FAST},    {GMS_CF32, GMS_CF32, GMS_MATH_TF32},
    {GMS_CF64, GMS_CF64, GMS_MATH_DEFAULT}, {GMS_CF64, GMS_CF64, GMS_MATH_STRICT},
};

static const content contents[] = {CONTENT_NORMAL, CONTENT_POSITIVE, CONTENT_WIDE};

/* ---- The error of one result ---- */

/* The exact product where some rows and columns cross. long double has 11 more bits than f64, at least. */
typedef struct samples {
    int64_t rows, cols;
    long double exact[SAMPLED_LINES][SAMPLED_LINES][2];
} samples;

static int64_t sampled_line(int64_t index, int64_t count, int64_t lines)
{
    return count > 1 ? index * (lines - 1) / (count - 1) : 0;
}

/* Rows of A or columns of B, as pairs of a real and an imaginary part. */
static double *read_lines(const trial *trial, role role, int64_t count)
{
    const region from = copy_on_host(trial, role);
    const int64_t k = trial->spec.k;
    double *values = allocate(2 * count * k, sizeof *values);
    for (int64_t i = 0; i < count; i++) {
        const int64_t line = sampled_line(i, count, role == ROLE_A ? from.rows : from.cols);
        for (int64_t l = 0; l < k; l++)
            for (int part = 0; part < from.parts; part++)
                values[2 * (i * k + l) + part] =
                    value_at(&from, 0, role == ROLE_A ? line : l, role == ROLE_A ? l : line, part);
    }
    free((void *)from.address);
    return values;
}

static void dot_product(const double *a, const double *b, int64_t k, long double sum[2])
{
    long double real = 0, imag = 0;
    for (int64_t l = 0; l < 2 * k; l += 2) {
        real += (long double)a[l] * b[l] - (long double)a[l + 1] * b[l + 1];
        imag += (long double)a[l] * b[l + 1] + (long double)a[l + 1] * b[l];
    }
    sum[0] = real;
    sum[1] = imag;
}

static void take_samples(const trial *trial, samples *to)
{
    const spec *spec = &trial->spec;
    to->rows = spec->m < SAMPLED_LINES ? spec->m : SAMPLED_LINES;
    to->cols = spec->n < SAMPLED_LINES ? spec->n : SAMPLED_LINES;
    double *a = read_lines(trial, ROLE_A, to->rows), *b = read_lines(trial, ROLE_B, to->cols);
    for (int64_t i = 0; i < to->rows; i++)
        for (int64_t j = 0; j < to->cols; j++)
            dot_product(a + 2 * i * spec->k, b + 2 * j * spec->k, spec->k, to->exact[i][j]);
    free(a);
    free(b);
}

/* In the Frobenius norm, relative to the exact product's. */
static double error_of_output(const trial *trial, const samples *known)
{
    const region d = copy_on_host(trial, ROLE_D);
    long double errors = 0, values = 0;
    for (int64_t i = 0; i < known->rows * known->cols * d.parts; i++) {
        const int64_t row = i / d.parts / known->cols, col = i / d.parts % known->cols;
        const int part = (int)(i % d.parts);
        const long double exact = known->exact[row][col][part];
        const long double error = exact - value_at(&d, 0, sampled_line(row, known->rows, d.rows),
                                                   sampled_line(col, known->cols, d.cols), part);
        errors += error * error;
        values += exact * exact;
    }
    free((void *)d.address);
    return errors == 0 ? 0 : (double)sqrtl(errors / values);
}

/* ---- The table ---- */

/* Its default call, or else the first of its heuristics that takes the problem. */
static text peer_cell(trial *trial, const samples *known)
{
    peer_calls calls = list_peer_calls(trial);
    text cell = format_text("-");
    if (calls.planar)
        set_planar(trial, true);
    for (int i = 0; i < calls.count && cell.chars[0] == '-'; i++)
        if (calls.at[i].call(&calls.at[i], trial, 0) == GMS_OK)
            cell = format_text("%.1e", error_of_output(trial, known));
    return cell;
}

/* Adds the library's error and the peer's to a row. False if the library's result is out of bounds. */
static bool add_cells(rig *rig, const spec *spec, bool with_peer, text *row, text *loop)
{
    trial trial;
    must(set_up_trial(rig, spec, false, &trial));
    const gms_problem problem = trial_problem(&trial, 0);
    gms_plan *plan = NULL;
    gms_variant_info pick;
    if (gms_plan_create(rig->gms, &problem, &plan) != GMS_OK) {
        append_text(row, " - | - |");
        return true;
    }
    must(gms_plan_describe(plan, &pick));
    gms_plan_destroy(plan);
    const gms_kernel *kernel = gms_find_kernel(pick.name, strcspn(pick.name, ":"));
    *loop = format_text("%s", kernel ? kernel->info.loop : pick.name);

    samples *known = allocate(1, sizeof *known);
    take_samples(&trial, known);
    contender library = unpinned_contender(&pick);
    const verdict verdict = check_contender(&trial, &library);
    if (verdict.outcome != OUTCOME_RIGHT)
        warn("%s is wrong on %s: %s", pick.name, spec_as_flags(spec).chars, verdict.why.chars);
    append_text(row, " %.1e |", error_of_output(&trial, known));
    append_text(row, " %s |", with_peer ? peer_cell(&trial, known).chars : "-");
    free(known);
    return verdict.outcome == OUTCOME_RIGHT;
}

static bool print_row(rig *rig, spec spec, precision of, bool with_peer)
{
    static const char *const modes[] = {"DEFAULT", "STRICT", "FAST", "TF32"};
    spec.operands[ROLE_A].type = spec.operands[ROLE_B].type = of.input;
    spec.operands[ROLE_D].type = of.output;
    spec.math = of.math;
    text cells = {0}, loop = format_text("-");
    bool right = true;
    for (int i = 0; i < COUNT_OF(contents); i++) {
        spec.data = contents[i];
        if (spec.data == CONTENT_WIDE && gms_format_of(of.input)->largest < WIDE_RANGE)
            append_text(&cells, " | |");
        else
            right &= add_cells(rig, &spec, with_peer, &cells, &loop);
    }
    printf("| %s | %s | `%s` | %s |%s\n", gms_type_name(of.input), gms_type_name(of.output), modes[of.math],
           loop.chars, cells.chars);
    return right;
}

static int run_accuracy(const arguments *arguments)
{
    const char *filter = flag_value(arguments, "type");
    words types = {0};
    for (int i = 0; i < COUNT_OF(precisions); i++)
        add_word(&types, gms_type_name(precisions[i].input));
    require_matches("type", filter, &types, "floating type");
    spec spec = default_spec();
    spec.m = flag_count(arguments, "m", 1, USUAL_SIDE);
    spec.n = flag_count(arguments, "n", 1, USUAL_SIDE);
    spec.k = flag_count(arguments, "k", 1, USUAL_K);

    rig rig = open_rig(flag_value(arguments, "device"));
    const bool with_peer = rig.gpu && !flag_value(arguments, "no-peer");
    printf("%s; m = %d, n = %d, k = %d\n\n"
           "| A and B | D | `math` | Loop | Normal | " PEER_NAME " | Positive | " PEER_NAME
           " | Wide | " PEER_NAME " |\n"
           "|---|---|---|---|---|---|---|---|---|---|\n",
           device_title(&rig.info).chars, (int)spec.m, (int)spec.n, (int)spec.k);
    bool right = true;
    for (int i = 0; i < COUNT_OF(precisions); i++)
        if (passes_filter(filter, types.at[i]))
            right &= print_row(&rig, spec, precisions[i], with_peer);
    close_rig(&rig);
    free_words(&types);
    return right ? EXIT_DONE : EXIT_FAILED;
}

const command accuracy_command = {
    .name = "accuracy",
    .summary = "Measure the error of each floating type and math mode beside " PEER_NAME "'s",
    .flags =
        (const flag[]){DEVICE_FLAG,
                       {"type", "PATTERN", "only these types of A and B: a comma list of shell patterns"},
                       {"m", "N", "the sizes (2048, 2048 and 4096)"},
                       {"n", "N", NULL},
                       {"k", "N", NULL},
                       NO_PEER_FLAG,
                       {0}},
    .run = run_accuracy,
};
