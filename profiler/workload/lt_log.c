/* What CUBLASLT_LOG_LEVEL writes: a line for each call, of KEY=VALUE and KEY=[KEY=VALUE ...]. A value that
 * is the default is left out. */
#include "logs.h"

#include "../../src/dropin/precision.h"
#include "error.h"
#include "problem/mixes.h"

#include <stdlib.h>
#include <strings.h>

#define TRACE "[Trace]["

/* What follows KEY=, or "" if the key is absent. */
static const char *after_key(const char *pairs, const char *key)
{
    const size_t length = strlen(key);
    for (const char *at = strcasestr(pairs, key); at; at = strcasestr(at + 1, key))
        if (at[length] == '=' && (at == pairs || at[-1] == ' ' || at[-1] == '['))
            return at + length + 1;
    return "";
}

/* A word, or what is between brackets. */
static text value_of(const char *pairs, const char *key)
{
    const char *at = after_key(pairs, key);
    const bool is_group = *at == '[';
    return format_text("%.*s", (int)strcspn(at + is_group, is_group ? "]" : " ]"), at + is_group);
}

static int64_t number_of(const char *pairs, const char *key, int64_t absent)
{
    const char *at = after_key(pairs, key);
    return *at ? logged_number(at) : absent;
}

/* ---- Names ---- */

typedef struct constant {
    const char *name;
    int value;
} constant;

/* The first is the default. Gives -1 for a name that is not among them. */
static int constant_of(const char *pairs, const char *key, const constant *constants)
{
    const text name = value_of(pairs, key);
    for (const constant *constant = constants; constant->name; constant++)
        if (!*name.chars || strcasecmp(constant->name, name.chars) == 0)
            return constant->value;
    return -1;
}

static const constant types[] = {
    {"", -1},
    {"R_32F", BLAS_F32},
    {"R_64F", BLAS_F64},
    {"R_16F", BLAS_F16},
    {"R_16BF", BLAS_BF16},
    {"C_32F", BLAS_CF32},
    {"C_64F", BLAS_CF64},
    {"R_8I", BLAS_S8},
    {"R_32I", BLAS_S32},
    {"R_8F_E4M3", BLAS_E4M3},
    {"R_8F_E5M2", BLAS_E5M2},
    {0},
};
static const constant operations[] = {{"OP_N", BLAS_OP_N}, {"OP_T", BLAS_OP_T}, {"OP_C", BLAS_OP_C}, {0}};
static const constant orders[] = {{"ORDER_COL", LT_ORDER_COL}, {"ORDER_ROW", LT_ORDER_ROW}, {0}};
/* Only those that bear on the math. */
static const constant compute_types[] = {
    {"COMPUTE_32F", BLAS_COMPUTE_32F},
    {"COMPUTE_32F_FAST_TF32", BLAS_COMPUTE_32F_FAST_TF32},
    {"COMPUTE_32F_FAST_16F", BLAS_COMPUTE_32F_FAST_16F},
    {"COMPUTE_32F_FAST_16BF", BLAS_COMPUTE_32F_FAST_16BF},
    {"COMPUTE_16F_PEDANTIC", BLAS_COMPUTE_16F_PEDANTIC},
    {"COMPUTE_32F_PEDANTIC", BLAS_COMPUTE_32F_PEDANTIC},
    {"COMPUTE_64F_PEDANTIC", BLAS_COMPUTE_64F_PEDANTIC},
    {0},
};
static const constant epilogues[] = {
    {"EPILOGUE_DEFAULT", LT_EPILOGUE_NONE},
    {"EPILOGUE_BIAS", LT_EPILOGUE_BIAS},
    {"EPILOGUE_RELU", LT_EPILOGUE_RELU},
    {"EPILOGUE_GELU", LT_EPILOGUE_GELU},
    {"EPILOGUE_RELU_BIAS", LT_EPILOGUE_RELU | LT_EPILOGUE_BIAS},
    {"EPILOGUE_GELU_BIAS", LT_EPILOGUE_GELU | LT_EPILOGUE_BIAS},
    {0},
};

/* ---- A call ---- */

static gms_status refuse(const char *pairs, const char *key)
{
    return gms_fail(GMS_ERROR_UNSUPPORTED, "the drop-in does not serve %s=%s", key,
                    value_of(pairs, key).chars);
}

static gms_status read_matrix(const char *line, role role, int operation, gms_matrix *to)
{
    const char letter[] = {(char)('A' + role), '\0'};
    const text layout = value_of(line, format_text("%sdesc", letter).chars);
    const char *pairs = layout.chars;
    const int64_t rows = number_of(pairs, "rows", -1), cols = number_of(pairs, "cols", -1),
                  ld = number_of(pairs, "ld", -1);
    const gms_type type = type_of_blas(constant_of(pairs, "type", types));
    const int order = constant_of(pairs, "order", orders);
    if ((rows | cols | ld | operation) < 0 || !*after_key(line, "beta"))
        return gms_fail(GMS_ERROR_INVALID, "the record of the call is cut short or damaged");
    if (!type || order < 0)
        return refuse(pairs, type ? "order" : "type");
    const bool is_array = strstr(value_of(pairs, "batchMode").chars, "POINTER_ARRAY");
    const void *data = address_like(role, is_array ? 0 : number_of(line, letter, 0));
    *to = with_operation((order == LT_ORDER_ROW ? gms_row_major : gms_col_major)(data, type, rows, cols, ld),
                         operation);
    *to =
        is_array ? gms_pointer_array(*to, data) : gms_batched(*to, number_of(pairs, "stridedBatchOffset", 0));
    return GMS_OK;
}

static gms_status read_scales(const char *settings, role role, gms_problem *problem)
{
    const char *key = role == ROLE_A ? "aScaleMode" : "bScaleMode";
    const text mode = value_of(settings, key);
    if (number_of(settings, role == ROLE_A ? "aScalePointer" : "bScalePointer", 0) <= 0)
        return GMS_OK;
    if (!*mode.chars || strcmp(mode.chars, "SCALAR_32F") == 0)
        scale_operand(problem, role, GMS_ALL, GMS_ALL);
    else if (strcmp(mode.chars, "OUTER_VEC_32F") == 0)
        scale_operand(problem, role, 1, GMS_ALL);
    else
        return refuse(settings, key);
    return GMS_OK;
}

static gms_status read_epilogue(const char *settings, gms_problem *problem)
{
    const int epilogue = constant_of(settings, "epilogue", epilogues);
    if (epilogue < 0)
        return refuse(settings, "epilogue");
    problem->activation = epilogue & LT_EPILOGUE_RELU   ? GMS_RELU
                          : epilogue & LT_EPILOGUE_GELU ? GMS_GELU_TANH
                                                        : GMS_NO_ACTIVATION;
    if (!(epilogue & LT_EPILOGUE_BIAS))
        return GMS_OK;
    const gms_type stated = type_of_blas(constant_of(settings, "biasDataType", types)),
                   output = (gms_type)problem->d.type;
    add_bias(problem, stated ? stated : gms_is_fp8(problem->a.type) && output == GMS_F32 ? GMS_BF16 : output);
    return GMS_OK;
}

/* A beta on the device shows as "?". */
static bool reads_c(const char *line)
{
    const text beta = value_of(line, "beta");
    return *beta.chars == '?' || strpbrk(beta.chars, "123456789");
}

static gms_status read_call(const char *line, bool is_internal, gms_problem *problem)
{
    const text compute = value_of(line, "computeDesc");
    const char *settings = compute.chars;
    gms_matrix a = {0}, b = {0}, d = {0};
    GMS_TRY(read_matrix(line, ROLE_A, constant_of(settings, "transa", operations), &a));
    GMS_TRY(read_matrix(line, ROLE_B, constant_of(settings, "transb", operations), &b));
    GMS_TRY(read_matrix(line, ROLE_D, BLAS_OP_N, &d));
    *problem = gms_product(a, b, d);
    problem->beta = gms_real(reads_c(line));
    if (reads_c(line))
        GMS_TRY(read_matrix(line, ROLE_C, BLAS_OP_N, &problem->c));
    problem->batch = number_of(value_of(line, "Ddesc").chars, "batchCount", 1);
    problem->max_sms = is_internal ? 0 : number_of(settings, "smCountTarget", 0);
    problem->math =
        math_of_blas(constant_of(settings, "computeType", compute_types), BLAS_MATH_DEFAULT, a.type);
    if (number_of(settings, "fastAccumulationFlag", 0) > 0 && gms_is_fp8(a.type))
        problem->math = GMS_MATH_FAST;
    GMS_TRY(read_scales(settings, ROLE_A, problem));
    GMS_TRY(read_scales(settings, ROLE_B, problem));
    return read_epilogue(settings, problem);
}

bool read_lt_line(cublas_log *log, const line_reader *lines, workload *to)
{
    const char *trace = strstr(lines->line, TRACE), *line = trace ? strcasestr(trace, "Matmul] ") : NULL;
    if (!line)
        return strstr(lines->line, "][cublasLt][");
    /* cuBLAS's own calls have names such as cublasLtSSSMatmul. They add only their beta to its record. */
    const char *name = trace + strlen(TRACE);
    const bool is_internal = starts_with(name, "cublasLt") && !starts_with(name, "cublasLtMatmul");
    if (is_internal && log->has_calls) {
        if (number_of(line, "D", -1) == log->c.address)
            log->reads_c = reads_c(line);
        return true;
    }
    const origin origin = {lines->path, lines->number};
    gms_problem problem;
    if (read_call(line, is_internal, &problem) == GMS_OK)
        add_call(to, origin, &problem);
    else
        omit_call(to, origin, gms_last_error());
    return true;
}
