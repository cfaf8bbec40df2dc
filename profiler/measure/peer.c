#include "peer.h"

#include "error.h"
#include "problem/mixes.h"
#include "problem/task.h"

#include <cublasLt.h>
#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>

#define PEER_FUNCTIONS(X)                                                                                    \
    X(cublasCreate_v2)                                                                                       \
    X(cublasDestroy_v2)                                                                                      \
    X(cublasSetStream_v2)                                                                                    \
    X(cublasSetWorkspace_v2)                                                                                 \
    X(cublasGemmEx)                                                                                          \
    X(cublasGemmBatchedEx)                                                                                   \
    X(cublasGemmStridedBatchedEx)                                                                            \
    X(cublasLtCreate)                                                                                        \
    X(cublasLtDestroy)                                                                                       \
    X(cublasLtMatmul)                                                                                        \
    X(cublasLtMatmulAlgoGetHeuristic)                                                                        \
    X(cublasLtMatmulDescCreate)                                                                              \
    X(cublasLtMatmulDescDestroy)                                                                             \
    X(cublasLtMatmulDescSetAttribute)                                                                        \
    X(cublasLtMatmulPreferenceCreate)                                                                        \
    X(cublasLtMatmulPreferenceDestroy)                                                                       \
    X(cublasLtMatmulPreferenceSetAttribute)                                                                  \
    X(cublasLtMatrixLayoutCreate)                                                                            \
    X(cublasLtMatrixLayoutDestroy)                                                                           \
    X(cublasLtMatrixLayoutSetAttribute)

enum { PEER_WORKSPACE_BYTES = 64 << 20, DEFAULT_CALL = -1, WIDEST_ALIGNMENT = 256 };

/* An operand in BLAS's terms: stored column-major, and perhaps transposed on the way in. */
typedef struct blas_operand {
    role role; /* in the trial */
    cudaDataType type;
    cublasOperation_t operation;
    int rows, cols, ld;
    int64_t stride;
} blas_operand;

typedef struct blas_problem {
    blas_operand operands[ROLES];
    int m, n, k, batch;
    cublasComputeType_t compute;
    cudaDataType scalar_type;
    cublasLtEpilogue_t epilogue;
    double alpha[2], beta[2]; /* hold values of `scalar_type` */
} blas_problem;

typedef struct peer {
    void *library; /* NULL if it would not load */
    text load_error;
#define DECLARE(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
    PEER_FUNCTIONS(DECLARE)
    cublasHandle_t handle;
    cublasLtHandle_t lt;
    void *workspace;

    /* The latest trial. */
    blas_problem problem;
    cublasLtMatmulDesc_t description;
    cublasLtMatrixLayout_t layouts[ROLES];
    cublasLtMatmulHeuristicResult_t heuristics[PEER_HEURISTICS];
} peer;

static void require_success(const char *function, cublasStatus_t status)
{
    if (status != CUBLAS_STATUS_SUCCESS)
        die(EXIT_FAILED, "%s failed with status %d; --no-peer does without it", function, (int)status);
}

#define CALL(peer, name, ...) require_success(#name, (peer)->name(__VA_ARGS__))
#define SET(peer, object, handle, attribute, value)                                                          \
    CALL(peer, cublasLt##object##SetAttribute, handle, attribute, &(value), sizeof(value))

/* ---- Loading ---- */

static void *peer_function(const rig *rig, const peer *peer, const char *name)
{
    const text version =
        format_text("libcublas%s.so.%d", starts_with(name, "cublasLt") ? "Lt" : "", CUBLAS_VER_MAJOR);
    void *function = rig->method.preloaded_peer ? dlvsym(RTLD_DEFAULT, name, version.chars) : NULL;
    if (!function)
        function = dlsym(peer->library, name);
    if (!function)
        die(EXIT_FAILED, PEER_NAME " has no %s; --no-peer does without it", name);
    return function;
}

static peer *open_peer(rig *rig)
{
    peer *peer = allocate(1, sizeof *peer);
    /* It brings cuBLASLt along. */
    peer->library = dlopen(format_text("libcublas.so.%d", CUBLAS_VER_MAJOR).chars, RTLD_LAZY);
    if (!peer->library) {
        peer->load_error = format_text("%s", dlerror());
        return peer;
    }
#define LOOK_UP(name) *(void **)&peer->name = peer_function(rig, peer, #name);
    PEER_FUNCTIONS(LOOK_UP)
    must(reserve(rig, BUFFER_PEER, PEER_WORKSPACE_BYTES));
    peer->workspace = rig->buffers[BUFFER_PEER].address;
    CALL(peer, cublasLtCreate, &peer->lt);
    CALL(peer, cublasCreate_v2, &peer->handle);
    CALL(peer, cublasSetStream_v2, peer->handle, rig->stream);
    CALL(peer, cublasSetWorkspace_v2, peer->handle, peer->workspace, PEER_WORKSPACE_BYTES);
    return peer;
}

static void forget_trial(peer *peer)
{
    if (!peer->description)
        return;
    CALL(peer, cublasLtMatmulDescDestroy, peer->description);
    for (role role = 0; role < ROLES; role++)
        CALL(peer, cublasLtMatrixLayoutDestroy, peer->layouts[role]);
    peer->description = NULL;
}

void close_peer(peer *peer)
{
    if (peer && peer->library) {
        forget_trial(peer);
        CALL(peer, cublasDestroy_v2, peer->handle);
        CALL(peer, cublasLtDestroy, peer->lt);
    }
    free(peer);
}

/* ---- The problem in BLAS's terms ---- */

static bool blas_type_of(gms_type type, cudaDataType *blas)
{
    static const struct {
        gms_type ours;
        cudaDataType theirs;
    } types[] = {{GMS_F16, CUDA_R_16F},  {GMS_BF16, CUDA_R_16BF},    {GMS_F32, CUDA_R_32F},
                 {GMS_F64, CUDA_R_64F},  {GMS_E4M3, CUDA_R_8F_E4M3}, {GMS_E5M2, CUDA_R_8F_E5M2},
                 {GMS_S8, CUDA_R_8I},    {GMS_S32, CUDA_R_32I},      {GMS_CF16, CUDA_C_16F},
                 {GMS_CF32, CUDA_C_32F}, {GMS_CF64, CUDA_C_64F}};
    for (int i = 0; i < COUNT_OF(types); i++)
        if (types[i].ours == type) {
            *blas = types[i].theirs;
            return true;
        }
    return false;
}

/* A row-major D is computed as D^T = B^T A^T. Returns why the peer cannot take the operand, or NULL. */
static const char *translate_operand(const trial *trial, role theirs, blas_operand *to)
{
    const bool swapped = trial->regions[ROLE_D].row_major, is_input = theirs < ROLE_C;
    to->role = is_input && swapped ? ROLE_B - theirs : theirs;
    if (!trial->spec.operands[to->role].type)
        to->role = ROLE_D;
    const region *region = &trial->regions[to->role];
    const bool transposed = region->row_major != swapped;
    if (!blas_type_of(trial->spec.operands[to->role].type, &to->type))
        return "it does not have these types";
    if ((transposed && !is_input) || (region->conjugate && region->parts == 2 && !transposed))
        return "it does not have this layout";
    if (region->rows > INT_MAX || region->cols > INT_MAX || region->ld > INT_MAX ||
        region->matrices > INT_MAX)
        return "the sizes need more than 32 bits";
    to->operation = !transposed ? CUBLAS_OP_N : region->conjugate ? CUBLAS_OP_C : CUBLAS_OP_T;
    to->rows = (int)(region->row_major ? region->cols : region->rows);
    to->cols = (int)(region->row_major ? region->rows : region->cols);
    to->ld = (int)region->ld;
    to->stride = region->matrices > 1 ? region->stride : 0;
    return NULL;
}

static void translate_arithmetic(const spec *spec, blas_problem *to)
{
    const gms_type input = spec->operands[ROLE_A].type;
    const gms_type scalar =
        gms_accumulator_of(input, spec->operands[ROLE_B].type, spec->operands[ROLE_D].type);
    if (scalar == GMS_S32)
        to->compute = CUBLAS_COMPUTE_32I;
    else if (scalar == GMS_F64 || scalar == GMS_CF64)
        to->compute = CUBLAS_COMPUTE_64F;
    else
        to->compute = spec->math == GMS_MATH_TF32 && input == scalar ? CUBLAS_COMPUTE_32F_FAST_TF32
                                                                     : CUBLAS_COMPUTE_32F;
    blas_type_of(scalar, &to->scalar_type);
    must(gms_from_doubles(to->alpha, scalar, spec->alpha, 1));
    must(gms_from_doubles(to->beta, scalar, spec->beta, 1));
}

/* Its bias runs down the columns of its own, column-major D. */
static const char *translate_epilogue(const trial *trial, blas_problem *to)
{
    const spec *spec = &trial->spec;
    const bool swapped = trial->regions[ROLE_D].row_major;
    if (spec->gate || spec->scales_d || spec->activation == GMS_GELU || spec->activation == GMS_SILU)
        return "it fuses only a bias, relu and gelu-tanh";
    if (spec->operands[swapped ? ROLE_A_BIAS : ROLE_B_BIAS].type)
        return "its bias runs only along D's contiguous lines";
    const int bias = spec->operands[ROLE_A_BIAS + swapped].type ? CUBLASLT_EPILOGUE_BIAS : 0;
    const int activation = spec->activation == GMS_RELU ? CUBLASLT_EPILOGUE_RELU
                           : spec->activation           ? CUBLASLT_EPILOGUE_GELU
                                                        : 0;
    to->epilogue = bias | activation ? bias | activation : CUBLASLT_EPILOGUE_DEFAULT;
    return NULL;
}

static const char *translate(const trial *trial, blas_problem *to)
{
    const operand_spec *operands = trial->spec.operands;
    const bool leaves_integers =
        !trial->regions[ROLE_A].format.exponent_bits && operands[ROLE_D].type != GMS_S32;
    if (operands[ROLE_A_SCALES].type || operands[ROLE_B_SCALES].type || leaves_integers)
        return "it is timed only without scales, and on integers only into s32";
    for (role role = 0; role < ROLES; role++) {
        const char *refusal = translate_operand(trial, role, &to->operands[role]);
        if (refusal)
            return refusal;
        if (trial->regions[role].reversed != trial->regions[ROLE_D].reversed)
            return "it takes pointer arrays for all operands or none";
    }
    to->m = to->operands[ROLE_D].rows;
    to->n = to->operands[ROLE_D].cols;
    to->k = (int)trial->spec.k;
    to->batch = (int)trial->spec.batch;
    translate_arithmetic(&trial->spec, to);
    return translate_epilogue(trial, to);
}

static void find_addresses(const trial *trial, int set, void *addresses[ROLES])
{
    const gms_problem problem = trial_problem(trial, set);
    const gms_matrix *matrices[ROLES] = {&problem.a, &problem.b, &problem.c, &problem.d};
    for (role theirs = 0; theirs < ROLES; theirs++) {
        const role ours = trial->rig->peer->problem.operands[theirs].role;
        addresses[theirs] =
            (char *)matrices[ours]->data + bytes_of(&trial->regions[ours], matrices[ours]->offset);
    }
}

/* ---- Calls ---- */

static cublasStatus_t call_default(const peer *peer, bool pointer_arrays, void *const at[ROLES])
{
    const blas_problem *p = &peer->problem;
    const blas_operand *a = &p->operands[ROLE_A], *b = &p->operands[ROLE_B], *d = &p->operands[ROLE_D];
    if (pointer_arrays)
        return peer->cublasGemmBatchedEx(peer->handle, a->operation, b->operation, p->m, p->n, p->k, p->alpha,
                                         (const void **)at[ROLE_A], a->type, a->ld, (const void **)at[ROLE_B],
                                         b->type, b->ld, p->beta, (void **)at[ROLE_D], d->type, d->ld,
                                         p->batch, p->compute, CUBLAS_GEMM_DEFAULT);
    if (p->batch == 1)
        return peer->cublasGemmEx(peer->handle, a->operation, b->operation, p->m, p->n, p->k, p->alpha,
                                  at[ROLE_A], a->type, a->ld, at[ROLE_B], b->type, b->ld, p->beta, at[ROLE_D],
                                  d->type, d->ld, p->compute, CUBLAS_GEMM_DEFAULT);
    return peer->cublasGemmStridedBatchedEx(peer->handle, a->operation, b->operation, p->m, p->n, p->k,
                                            p->alpha, at[ROLE_A], a->type, a->ld, a->stride, at[ROLE_B],
                                            b->type, b->ld, b->stride, p->beta, at[ROLE_D], d->type, d->ld,
                                            d->stride, p->batch, p->compute, CUBLAS_GEMM_DEFAULT);
}

static void set_peer_bias(const peer *peer, const trial *trial, int set)
{
    const gms_bias bias = trial_problem(trial, set).bias;
    cudaDataType type = CUDA_R_32F;
    if (!blas_type_of(bias.type, &type))
        return;
    SET(peer, MatmulDesc, peer->description, CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias.data);
    SET(peer, MatmulDesc, peer->description, CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, type);
    SET(peer, MatmulDesc, peer->description, CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE, bias.batch_stride);
}

static gms_status call_peer(const contender *contender, const trial *trial, int set)
{
    const peer *peer = trial->rig->peer;
    void *at[ROLES];
    find_addresses(trial, set, at);
    set_peer_bias(peer, trial, set);
    const cublasStatus_t status =
        contender->algorithm == DEFAULT_CALL
            ? call_default(peer, trial->regions[ROLE_D].reversed, at)
            : peer->cublasLtMatmul(peer->lt, peer->description, peer->problem.alpha, at[ROLE_A],
                                   peer->layouts[ROLE_A], at[ROLE_B], peer->layouts[ROLE_B],
                                   peer->problem.beta, at[ROLE_C], peer->layouts[ROLE_C], at[ROLE_D],
                                   peer->layouts[ROLE_D], &peer->heuristics[contender->algorithm].algo,
                                   peer->workspace, PEER_WORKSPACE_BYTES, trial->rig->stream);
    if (status != CUBLAS_STATUS_SUCCESS)
        return gms_fail(GMS_ERROR_UNSUPPORTED, PEER_NAME " returned status %d", (int)status);
    return GMS_OK;
}

/* ---- cuBLASLt's heuristics ---- */

static void describe_to_lt(peer *peer, const trial *trial, bool planar)
{
    const blas_problem *p = &peer->problem;
    const int8_t unpromoted = trial->spec.math == GMS_MATH_FAST && trial->regions[ROLE_A].format.bits == 8 &&
                              trial->regions[ROLE_A].format.exponent_bits;
    CALL(peer, cublasLtMatmulDescCreate, &peer->description, p->compute, p->scalar_type);
    SET(peer, MatmulDesc, peer->description, CUBLASLT_MATMUL_DESC_TRANSA, p->operands[ROLE_A].operation);
    SET(peer, MatmulDesc, peer->description, CUBLASLT_MATMUL_DESC_TRANSB, p->operands[ROLE_B].operation);
    SET(peer, MatmulDesc, peer->description, CUBLASLT_MATMUL_DESC_FAST_ACCUM, unpromoted);
    SET(peer, MatmulDesc, peer->description, CUBLASLT_MATMUL_DESC_EPILOGUE, p->epilogue);
    set_peer_bias(peer, trial, 0);
    for (role role = 0; role < ROLES; role++) {
        const blas_operand *operand = &p->operands[role];
        const region *region = &trial->regions[operand->role];
        const int64_t plane_bytes = planar ? bytes_of(region, region_span(region)) / 2 : 0;
        CALL(peer, cublasLtMatrixLayoutCreate, &peer->layouts[role], operand->type, operand->rows,
             operand->cols, operand->ld);
        SET(peer, MatrixLayout, peer->layouts[role], CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, p->batch);
        SET(peer, MatrixLayout, peer->layouts[role], CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET,
            operand->stride);
        SET(peer, MatrixLayout, peer->layouts[role], CUBLASLT_MATRIX_LAYOUT_PLANE_OFFSET, plane_bytes);
    }
}

static int find_heuristics(peer *peer, const trial *trial)
{
    const uint64_t workspace_bytes = PEER_WORKSPACE_BYTES;
    cublasLtMatmulPreference_t preference = NULL;
    CALL(peer, cublasLtMatmulPreferenceCreate, &preference);
    SET(peer, MatmulPreference, preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, workspace_bytes);
    void *at[ROLES];
    find_addresses(trial, 0, at);
    for (role role = 0; role < ROLES; role++) {
        const uint32_t alignment = 1U << __builtin_ctzll((uint64_t)at[role] | WIDEST_ALIGNMENT);
        SET(peer, MatmulPreference, preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES + role, alignment);
    }
    int count = 0;
    const cublasStatus_t status = peer->cublasLtMatmulAlgoGetHeuristic(
        peer->lt, peer->description, peer->layouts[ROLE_A], peer->layouts[ROLE_B], peer->layouts[ROLE_C],
        peer->layouts[ROLE_D], preference, PEER_HEURISTICS, peer->heuristics, &count);
    CALL(peer, cublasLtMatmulPreferenceDestroy, preference);
    return status == CUBLAS_STATUS_SUCCESS ? count : 0;
}

/* A pointer array has no room for an offset, and planar operands are timed on the interleaved ones' memory,
 * where they would meet its padding. */
static const char *refuse_spacing(const spec *spec, bool planar)
{
    for (const operand_spec *operand = spec->operands; operand < spec->operands + ROLES; operand++) {
        if (operand->planar || operand->step > 1)
            return "it does not have this layout";
        if (operand->batching == BATCH_POINTERS && (operand->offset || planar))
            return "it does not take such pointer arrays";
        if (planar && (operand->ld || operand->stride))
            return "its planar form is timed on packed operands only";
    }
    return NULL;
}

peer_calls list_peer_calls(const trial *trial)
{
    peer_calls calls = {.planar = trial->spec.operands[ROLE_A].type == GMS_CF16};
    blas_problem problem = {0};
    calls.absent = trial->spec.epilogue ? "it has no such epilogue" : translate(trial, &problem);
    if (trial->spec.groups)
        calls.absent = "it does not take groups in device memory";
    if (!calls.absent)
        calls.absent = refuse_spacing(&trial->spec, calls.planar);
    if (calls.absent)
        return calls;
    if (!trial->rig->peer)
        trial->rig->peer = open_peer(trial->rig);
    peer *peer = trial->rig->peer;
    if (!peer->library)
        return (peer_calls){.absent = peer->load_error.chars};

    forget_trial(peer);
    peer->problem = problem;
    describe_to_lt(peer, trial, calls.planar);
    const bool has_default =
        problem.epilogue == CUBLASLT_EPILOGUE_DEFAULT && !calls.planar && !trial->spec.operands[ROLE_C].type;
    const int heuristics = trial->regions[ROLE_D].reversed ? 0 : find_heuristics(peer, trial);
    for (int algorithm = has_default ? DEFAULT_CALL : 0; algorithm < heuristics; algorithm++)
        calls.at[calls.count++] = (contender){.call = call_peer, .algorithm = algorithm};
    return calls;
}
