#include "arithmetic.h"
#include "error.h"
#include "precision.h"

#define T(name) (1U << GMS_##name)

/* What is served of the mixes that cuBLAS documents. A and B are any two of `inputs`. */
static const struct mix {
    int compute_type;
    uint32_t inputs, outputs;
    gms_type scalar_type;
} mixes[] = {
    {BLAS_COMPUTE_32F, T(BF16), T(BF16) | T(F32), GMS_F32},
    {BLAS_COMPUTE_32F, T(F16), T(F16) | T(F32), GMS_F32},
    {BLAS_COMPUTE_32F, T(F32), T(F32), GMS_F32},
    {BLAS_COMPUTE_32F, T(CF32), T(CF32), GMS_CF32},
    {BLAS_COMPUTE_32F, T(E4M3) | T(E5M2), T(F16) | T(BF16) | T(F32), GMS_F32},
    {BLAS_COMPUTE_16F, T(F16), T(F16), GMS_F16},
    {BLAS_COMPUTE_64F, T(F64), T(F64), GMS_F64},
    {BLAS_COMPUTE_64F, T(CF64), T(CF64), GMS_CF64},
    {BLAS_COMPUTE_32I, T(S8), T(S32), GMS_S32},
};

/* Before version 11 the argument was a data type, and cuBLAS still takes those. */
static int modern_compute_type(int type)
{
    switch (type) {
    case BLAS_F16:
        return BLAS_COMPUTE_16F;
    case BLAS_F32:
    case BLAS_CF32:
        return BLAS_COMPUTE_32F;
    case BLAS_F64:
    case BLAS_CF64:
        return BLAS_COMPUTE_64F;
    case BLAS_S32:
        return BLAS_COMPUTE_32I;
    default:
        return type;
    }
}

static int plain_compute_type(int type)
{
    switch (type) {
    case BLAS_COMPUTE_16F_PEDANTIC:
        return BLAS_COMPUTE_16F;
    case BLAS_COMPUTE_32F_PEDANTIC:
    case BLAS_COMPUTE_32F_FAST_16F:
    case BLAS_COMPUTE_32F_FAST_16BF:
    case BLAS_COMPUTE_32F_FAST_TF32:
    case BLAS_COMPUTE_32F_BF16X9:
        return BLAS_COMPUTE_32F;
    case BLAS_COMPUTE_64F_PEDANTIC:
        return BLAS_COMPUTE_64F;
    case BLAS_COMPUTE_32I_PEDANTIC:
        return BLAS_COMPUTE_32I;
    default:
        return type;
    }
}

static const struct mix *find_mix(int compute_type, const gms_problem *problem)
{
    const uint32_t inputs = 1U << problem->a.type | 1U << problem->b.type;
    for (const struct mix *mix = mixes; mix < mixes + sizeof mixes / sizeof *mixes; mix++)
        if (mix->compute_type == compute_type && !(inputs & ~mix->inputs) &&
            mix->outputs >> problem->d.type & 1)
            return mix;
    return NULL;
}

static const char *shown(int32_t type)
{
    return type == GMS_NO_TYPE ? "another type" : gms_type_name((gms_type)type);
}

static gms_scalar host_scalar(const void *value, gms_type type)
{
    if (type == GMS_F32) /* the usual case, without the general conversion's time */
        return gms_real(*(const float *)value);
    double parts[2] = {0};
    gms_to_doubles(parts, value, type, 1);
    return gms_complex(parts[0], parts[1]);
}

static outcome set_scalars(const arithmetic *asked, gms_type type, gms_problem *problem)
{
    if (!asked->alpha || !asked->beta)
        return BECAUSE(PASS_ARGUMENTS, "alpha or beta is NULL");
    if (asked->pointer_mode == BLAS_SCALARS_ON_HOST) {
        problem->alpha = host_scalar(asked->alpha, type);
        problem->beta = host_scalar(asked->beta, type);
    } else if (asked->pointer_mode == BLAS_SCALARS_ON_DEVICE && type != GMS_F16) {
        problem->alpha = gms_on_device(asked->alpha);
        problem->beta = gms_on_device(asked->beta);
    } else {
        return BECAUSE(PASS_SCALARS, "%s in pointer mode %d", shown(type), asked->pointer_mode);
    }
    /* cuBLAS does not say how scaled integers overflow. */
    if (type == GMS_S32 && (problem->alpha.real != 1 || (problem->beta.real != 0 && problem->beta.real != 1)))
        return BECAUSE(PASS_SCALARS, "integers need a host alpha of 1, and a beta of 0 or 1");
    return SERVED;
}

outcome set_arithmetic(const arithmetic *asked, gms_problem *problem)
{
    const int compute_type = modern_compute_type(asked->compute_type);
    const struct mix *mix = find_mix(plain_compute_type(compute_type), problem);
    if (!mix)
        return BECAUSE(PASS_TYPES, "%s times %s into %s, with compute type %d", shown(problem->a.type),
                       shown(problem->b.type), shown(problem->d.type), asked->compute_type);
    if (asked->scalar_type != GMS_NO_TYPE && asked->scalar_type != mix->scalar_type)
        return BECAUSE(PASS_SCALARS, "they are %s, not %s", shown(asked->scalar_type),
                       shown(mix->scalar_type));
    if ((unsigned)(asked->math_mode & ~BLAS_MATH_FULL_REDUCTION) > BLAS_MATH_BF16X9)
        return BECAUSE(PASS_MODE, "math mode %d", asked->math_mode);
    problem->math = math_of_blas(compute_type, asked->math_mode, (gms_type)problem->a.type);
    return set_scalars(asked, mix->scalar_type, problem);
}

outcome apply_operation(int operation, gms_matrix *matrix)
{
    if (operation < BLAS_OP_N || operation > BLAS_OP_C)
        return BECAUSE(PASS_MODE, "operation %d", operation);
    if (operation != BLAS_OP_N)
        *matrix = gms_transposed(*matrix);
    matrix->conjugate = operation == BLAS_OP_C;
    return SERVED;
}
