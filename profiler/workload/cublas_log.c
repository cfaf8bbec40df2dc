/* What CUBLAS_LOGINFO_DBG writes. Wrappers change the lines' prefixes, so nothing depends on those. */
#include "logs.h"

#include "../../src/dropin/precision.h"

#include <fnmatch.h>

#define FUNCTION "function cublasStatus_t "
#define AT(member) offsetof(cublas_log, member)

static const struct {
    const char *name;
    size_t where;
} parameters[] = {
    {"m", AT(m)},
    {"n", AT(n)},
    {"k", AT(k)},
    {"batchCount", AT(batch)},
    {"computeType", AT(compute_type)},
    {"A", AT(a.address)},
    {"Atype", AT(a.type)},
    {"lda", AT(a.ld)},
    {"strideA", AT(a.stride)},
    {"transa", AT(a.operation)},
    {"B", AT(b.address)},
    {"Btype", AT(b.type)},
    {"ldb", AT(b.ld)},
    {"strideB", AT(b.stride)},
    {"transb", AT(b.operation)},
    {"C", AT(c.address)},
    {"Ctype", AT(c.type)},
    {"ldc", AT(c.ld)},
    {"strideC", AT(c.stride)},
};

/* Of a function such as cublasSgemm. Those named cublasGemm have their types among their parameters. */
static int64_t type_in_name(const char *name)
{
    static const char letters[] = "SDCZH";
    static const int types[] = {BLAS_F32, BLAS_F64, BLAS_CF32, BLAS_CF64, BLAS_F16};
    const char *letter = strchr(letters, name[strlen("cublas")]);
    return letter ? types[letter - letters] : -1;
}

static void start_call(cublas_log *log, const line_reader *lines, const char *signature, workload *to)
{
    const text function = format_text("%.*s", (int)strcspn(signature, "( "), signature);
    const char *name = function.chars;
    *log = (cublas_log){.has_calls = true, .origin = {lines->path, lines->number}};
    if (fnmatch("cublas[SDCZH]gemm*", name, 0) != 0 && !starts_with(name, "cublasGemm"))
        return;
    if (strstr(name, "Grouped")) {
        omit_call(to, log->origin, "the log does not show the sizes of a grouped call");
        return;
    }
    const int64_t type = type_in_name(name);
    log->in_gemm = true;
    log->m = log->n = log->k = -1;
    log->batch = strstr(name, "Batched") ? -1 : 1;
    log->compute_type = BLAS_COMPUTE_32F;
    log->a = log->b = (logged_operand){.type = type, .operation = -1, .ld = -1};
    log->c = (logged_operand){.type = type, .ld = -1};
    log->has_pointer_arrays = strstr(name, "Batched") && !strstr(name, "Strided");
}

/* "NAME: type=TYPE; val=VALUE", where the value is 72, CUBLAS_OP_T(1) or POINTER (IN HEX:0x0x7f20). */
static void read_parameter(cublas_log *log, const char *line, const char *colon, const char *value)
{
    const char *name = colon, *hex = strstr(value, "HEX:"), *code = strchr(value, '(');
    while (name > line && !strchr(" \t!", name[-1]))
        name--;
    for (int i = 0; i < COUNT_OF(parameters); i++)
        if (starts_with(name, parameters[i].name) && name + strlen(parameters[i].name) == colon)
            *(int64_t *)((char *)log + parameters[i].where) = logged_number(hex    ? hex + strlen("HEX:")
                                                                            : code ? code + 1
                                                                                   : value);
}

static int math_mode_named(const char *name)
{
    if (strstr(name, "PEDANTIC"))
        return BLAS_MATH_PEDANTIC;
    if (strstr(name, "TF32"))
        return BLAS_MATH_TF32;
    return strstr(name, "TENSOR_OP") ? BLAS_MATH_TENSOR_OP : BLAS_MATH_DEFAULT;
}

bool read_cublas_line(cublas_log *log, const line_reader *lines, workload *to)
{
    const char *line = lines->line, *function = strstr(line, FUNCTION);
    if (function) {
        end_cublas_call(log, to);
        start_call(log, lines, function + strlen(FUNCTION), to);
        return true;
    }
    if (!log->in_gemm)
        return false;
    const char *colon = strstr(line, ": type="), *value = strstr(line, "; val="),
               *mode = strstr(line, "MathMode=");
    if (colon && value)
        read_parameter(log, line, colon, value + strlen("; val="));
    else if (mode)
        log->math_mode = math_mode_named(mode);
    return (colon && value) || mode;
}

static gms_matrix operand_of(const cublas_log *log, role role, int64_t rows, int64_t cols,
                             logged_operand logged)
{
    logged.address = log->has_pointer_arrays ? 0 : logged.address;
    const gms_matrix matrix = blas_operand(role, type_of_blas((int)logged.type), rows, cols, &logged);
    return log->has_pointer_arrays ? gms_pointer_array(matrix, matrix.data) : matrix;
}

static const char *refuse_call(const cublas_log *log)
{
    const logged_operand *a = &log->a, *b = &log->b, *c = &log->c;
    if ((log->m | log->n | log->k | log->batch | a->operation | b->operation | a->ld | b->ld | c->ld) < 0)
        return "the record of the call is cut short or damaged";
    if (!type_of_blas((int)a->type) || !type_of_blas((int)b->type) || !type_of_blas((int)c->type))
        return "the drop-in does not serve its types";
    return NULL;
}

void end_cublas_call(cublas_log *log, workload *to)
{
    if (!log->in_gemm)
        return;
    log->in_gemm = false;
    const char *refusal = refuse_call(log);
    if (refusal) {
        omit_call(to, log->origin, refusal);
        return;
    }
    gms_problem problem = gms_product(operand_of(log, ROLE_A, log->m, log->k, log->a),
                                      operand_of(log, ROLE_B, log->k, log->n, log->b),
                                      operand_of(log, ROLE_D, log->m, log->n, log->c));
    /* Older programs give a data type as the compute type. */
    const int compute_type = log->compute_type == BLAS_F32 ? BLAS_COMPUTE_32F : (int)log->compute_type;
    problem.math = math_of_blas(compute_type, log->math_mode, problem.a.type);
    problem.batch = log->batch;
    problem.beta = gms_real(log->reads_c);
    add_call(to, log->origin, &problem);
}
