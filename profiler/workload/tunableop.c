/* PyTorch's TunableOp files, of results or of untuned problems. Only a line's first two fields matter:
 *
 *     GemmStridedBatchedTunableOp_float_NN,nn_48_200_200_B_12_ld_48_200_48 */
#include "logs.h"

#include "../../src/dropin/blas_api.h"
#include "error.h"

#include <ctype.h>
#include <strings.h>

#define MARK "TunableOp_"
#define BETWEEN_FIELDS ",;\t\" "

/* Moves past `word`, if it is next. */
static bool take(const char **at, const char *word)
{
    const bool found = strncasecmp(*at, word, strlen(word)) == 0;
    *at += found ? strlen(word) : 0;
    return found;
}

static gms_type take_type(const char **at)
{
    /* Each name comes before those that it starts with. */
    static const char *const names[][2] = {
        {"Float8_e4m3fnuz", "e4m3fnuz"},
        {"Float8_e5m2fnuz", "e5m2fnuz"},
        {"Float8_e4m3fn", "e4m3"},
        {"Float8_e5m2", "e5m2"},
        {"BFloat16", "bf16"},
        {"Half", "f16"},
        {"float", "f32"},
        {"tf32", "f32"},
        {"double", "f64"},
        {"c10::complex<float>", "cf32"},
        {"c10::complex<double>", "cf64"},
    };
    for (int i = 0; i < COUNT_OF(names); i++)
        if (take(at, names[i][0]))
            return take(at, "_") || !isalnum((unsigned char)**at) ? gms_type_named(names[i][1]) : GMS_NO_TYPE;
    return GMS_NO_TYPE;
}

/* Both give -1 if something else is next. */
static int64_t take_operation(const char **at)
{
    return take(at, "n") ? BLAS_OP_N : take(at, "t") ? BLAS_OP_T : take(at, "c") ? BLAS_OP_C : -1;
}

static int64_t take_number(const char **at)
{
    const int64_t number = take(at, "_") ? logged_number(*at) : -1;
    *at += strspn(*at, "0123456789");
    return number;
}

static gms_status damaged(void)
{
    return gms_fail(GMS_ERROR_INVALID, "its parameters are not like tn_M_N_K[_B_BATCH][_ld_LDA_LDB_LDC]");
}

/* Older files end after k. */
static gms_status take_product(const char **at, const gms_type types[ROLES], gms_problem *problem)
{
    logged_operand a = {.stride = -1}, b = a, d = a;
    a.operation = take_operation(at);
    b.operation = take_operation(at);
    const int64_t m = take_number(at), n = take_number(at), k = take_number(at);
    const int64_t batch = take(at, "_B") ? take_number(at) : 1;
    if (take(at, "_ld")) {
        a.ld = take_number(at);
        b.ld = take_number(at);
        d.ld = take_number(at);
    }
    if ((a.operation | b.operation | m | n | k | batch | a.ld | b.ld | d.ld) < 0)
        return damaged();
    *problem = gms_product(blas_operand(ROLE_A, types[ROLE_A], m, k, &a),
                           blas_operand(ROLE_B, types[ROLE_B], k, n, &b),
                           blas_operand(ROLE_D, types[ROLE_D], m, n, &d));
    problem->batch = batch;
    return GMS_OK;
}

static void take_scaling(const char **at, gms_problem *problem)
{
    const bool is_by_rows = take(at, "_rw") && take_number(at) == 1;
    for (role role = ROLE_A; role <= ROLE_B; role++)
        scale_operand(problem, role, is_by_rows ? 1 : GMS_ALL, GMS_ALL);
    if (take(at, "_bias_") && !take(at, "None"))
        add_bias(problem, take_type(at));
}

static gms_status read_call(const char *at, gms_problem *problem)
{
    const text name = format_text("%.*s", (int)strcspn(at, BETWEEN_FIELDS), at);
    const bool is_scaled = take(&at, "ScaledGemm" MARK), has_bias = take(&at, "GemmAndBias" MARK);
    const bool is_known =
        is_scaled || has_bias || take(&at, "Gemm" MARK) || take(&at, "GemmStridedBatched" MARK);
    const bool is_tf32 = strncasecmp(at, "tf32", strlen("tf32")) == 0;
    gms_type types[ROLES] = {take_type(&at)};
    types[ROLE_B] = is_scaled ? take_type(&at) : types[ROLE_A];
    types[ROLE_D] = is_scaled ? take_type(&at) : types[ROLE_A];
    if (!is_known || !types[ROLE_A] || !types[ROLE_B] || !types[ROLE_D])
        return gms_fail(GMS_ERROR_UNSUPPORTED, "the library has nothing like %s", name.chars);
    at += strcspn(at, BETWEEN_FIELDS);
    at += strspn(at, BETWEEN_FIELDS);
    GMS_TRY(take_product(&at, types, problem));
    problem->math = is_tf32 ? GMS_MATH_TF32 : GMS_MATH_DEFAULT;
    if (is_scaled)
        take_scaling(&at, problem);
    if (has_bias)
        add_bias(problem, types[ROLE_D]);
    return is_scaled || strchr(BETWEEN_FIELDS, *at) ? GMS_OK : damaged();
}

bool read_tunableop_line(bool *is_known, const line_reader *lines, workload *to)
{
    const origin origin = {lines->path, lines->number};
    const char *at = lines->line + strspn(lines->line, BETWEEN_FIELDS), *mark = strcasestr(at, MARK);
    if (!*at || *at == '#')
        return false;
    if (!mark || mark > at + strcspn(at, BETWEEN_FIELDS)) {
        const bool is_validator = take(&at, "Validator") && *at && strchr(",;\t\"", *at);
        if (*is_known && !is_validator)
            omit_call(to, origin, "it does not start with an operator such as GemmTunableOp_Half_TN");
        return *is_known |= is_validator;
    }
    *is_known = true;
    gms_problem problem;
    if (read_call(at, &problem) == GMS_OK)
        add_call(to, origin, &problem);
    else
        omit_call(to, origin, gms_last_error());
    return true;
}
