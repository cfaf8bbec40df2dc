/* Gemmsmith: D = alpha A B + beta C on GPUs. Plain C11; also compiles as C++. See docs/api.md. */
#ifndef GEMMSMITH_GEMMSMITH_H
#define GEMMSMITH_GEMMSMITH_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define GMS_API __attribute__((visibility("default")))

#define GMS_VERSION_MAJOR 0
#define GMS_VERSION_MINOR 1
#define GMS_VERSION_PATCH 0

/* The version of the library that is running, as "major.minor.patch". */
GMS_API const char *gms_version(void);

/* ---- Errors and the log ---- */

typedef enum gms_status {
    GMS_OK = 0,
    GMS_ERROR_INVALID = 1,     /* the arguments break a rule */
    GMS_ERROR_UNSUPPORTED = 2, /* valid, but no kernel serves it */
    GMS_ERROR_NO_DEVICE = 3,   /* no GPU, an old driver, or no kernels for this GPU */
    GMS_ERROR_MEMORY = 4,
    GMS_ERROR_DRIVER = 5,
    GMS_ERROR_FILE = 6
} gms_status;

/* Why this thread's latest failed call failed: the field, its value and the rule. */
GMS_API const char *gms_last_error(void);

typedef enum gms_log_level {
    GMS_LOG_ERROR = 1,
    GMS_LOG_WARN = 2,
    GMS_LOG_INFO = 3,
    GMS_LOG_TRACE = 4
} gms_log_level;

typedef void gms_log_sink(void *user, gms_log_level level, const char *message);

/* Sends the process's messages, up to `level`, to `sink`. NULL restores stderr and $GEMMSMITH_LOG. */
GMS_API void gms_set_log(gms_log_sink *sink, void *user, gms_log_level level);

/* ---- Types ---- */

typedef enum gms_type {
    GMS_NO_TYPE = 0,
    GMS_F16 = 1,
    GMS_BF16 = 2,
    GMS_F32 = 3,
    GMS_F64 = 4,
    GMS_E4M3 = 5,
    GMS_E5M2 = 6,
    GMS_S8 = 7,
    GMS_U8 = 8,
    GMS_S4 = 9,
    GMS_U4 = 10,
    GMS_B1 = 11,
    GMS_S32 = 12,
    GMS_CF16 = 13,
    GMS_CF32 = 14,
    GMS_CF64 = 15,
    GMS_E4M3FNUZ = 16, /* the fp8 of gfx942: a bias one higher, no Inf, and 0x80 for the one NaN */
    GMS_E5M2FNUZ = 17
} gms_type;

GMS_API const char *gms_type_name(gms_type type); /* "bf16"; NULL if `type` is none */
GMS_API gms_type gms_type_named(const char *name);
GMS_API int gms_type_bits(gms_type type); /* of one element, both parts if complex; 0 if `type` is none */

/* Convert `count` elements in host memory; a complex element is two doubles. Floats round to nearest
 * even; integers and fp8 saturate. */
GMS_API gms_status gms_from_doubles(void *dst, gms_type type, const double *src, int64_t count);
GMS_API gms_status gms_to_doubles(double *dst, const void *src, gms_type type, int64_t count);

/* ---- Matrices ---- */

typedef enum gms_storage {
    GMS_STRIDED = 0,       /* matrix i of a batch starts i * batch_stride elements after `data` */
    GMS_POINTER_ARRAY = 1, /* `data` is a device array with one pointer for each matrix */
    GMS_PACKED_WEIGHTS = 2 /* opaque, with their scales: see docs/weights.md */
} gms_storage;

#define GMS_ALL (-1) /* as the size of a block: all the rows, or all the columns */

/* One scale for each block of a matrix, in device memory. An element stands for (element - zero point) *
 * scale. Block (i, j) has both at offset + i * row_stride + j * col_stride. */
typedef struct gms_scales {
    const void *data;
    const void *zero_points; /* of the scales' type; NULL for zeros */
    int32_t type;            /* gms_type; 0 if the matrix has no scales */
    int64_t block_rows, block_cols;
    int64_t row_stride, col_stride, batch_stride;
    int64_t offset;
} gms_scales;

/* Element (i, j) is at offset + i * row_stride + j * col_stride, all in elements. Sub-byte types fill
 * each byte from its low bits. */
typedef struct gms_matrix {
    const void *data;
    int32_t type; /* gms_type */
    int32_t conjugate;
    int64_t rows, cols;
    int64_t row_stride, col_stride, batch_stride;
    int64_t offset;
    int32_t storage; /* gms_storage */
    int32_t fault;   /* set by a constructor or view that got bad arguments; the call then explains it */
    gms_scales scales;
    int64_t packing;       /* the format of packed weights; 0 otherwise */
    const void *imaginary; /* NULL, unless the matrix is planar: see gms_planar */
    int64_t reserved[12];
} gms_matrix;

GMS_API gms_matrix gms_row_major(const void *data, gms_type type, int64_t rows, int64_t cols, int64_t ld);
GMS_API gms_matrix gms_col_major(const void *data, gms_type type, int64_t rows, int64_t cols, int64_t ld);
GMS_API gms_matrix gms_transposed(gms_matrix matrix);
GMS_API gms_matrix gms_block(gms_matrix matrix, int64_t row, int64_t col, int64_t rows, int64_t cols);
GMS_API gms_matrix gms_batched(gms_matrix matrix, int64_t batch_stride);
/* The same layout for every matrix of a batch, with their addresses in a device array. */
GMS_API gms_matrix gms_pointer_array(gms_matrix matrix, const void *pointers);
/* A complex matrix in two planes. `data` holds the real parts, and `imaginary` is like it, with the same
 * layout and storage. Strides and the offset then count real numbers. */
GMS_API gms_matrix gms_planar(gms_matrix matrix, const void *imaginary);
/* `scales` has one element for each block of `matrix`, partial blocks included. */
GMS_API gms_matrix gms_scaled(gms_matrix matrix, gms_matrix scales, int64_t block_rows, int64_t block_cols);
/* For quantised weights. `zero_points` is like the `data` of their scales, with the same type and layout. */
GMS_API gms_matrix gms_with_zero_points(gms_matrix matrix, const void *zero_points);

/* ---- Problems ---- */

typedef struct gms_scalar {
    double real, imag;
    const void *device; /* if set, the value is read here when the call runs; docs/api.md has its type */
} gms_scalar;

GMS_API gms_scalar gms_real(double value);
GMS_API gms_scalar gms_complex(double real, double imag);
GMS_API gms_scalar gms_on_device(const void *pointer);

typedef enum gms_math {
    GMS_MATH_DEFAULT = 0,
    GMS_MATH_STRICT = 1, /* plain IEEE multiply-adds in the accumulator's type */
    GMS_MATH_FAST = 2,   /* may trade a stated amount of accuracy for speed */
    GMS_MATH_TF32 = 3    /* f32 inputs are cut to tf32 */
} gms_math;

/* Which lines of D keep their bits whatever their number, position, neighbours and batch. */
typedef enum gms_invariant {
    GMS_INVARIANT_NONE = 0,
    GMS_INVARIANT_ROWS = 1,
    GMS_INVARIANT_COLUMNS = 2
} gms_invariant;

/* What a product of b1 matrices sums over k. */
typedef enum gms_bit_op {
    GMS_BIT_AND = 0,
    GMS_BIT_XOR = 1,
    GMS_BIT_SIGNS = 2 /* products of +1 and -1: k less twice the XOR sum */
} gms_bit_op;

/* The size that the products of a grouped problem divide among them. */
typedef enum gms_axis { GMS_NO_AXIS = 0, GMS_AXIS_M = 1, GMS_AXIS_N = 2, GMS_AXIS_K = 3 } gms_axis;

/* The fused epilogue, which docs/epilogues.md defines:
 *
 *     x = alpha A B + bias
 *     D = d_scale activation(x + beta C)
 *     D = d_scale (activation(gate's x) * other x + beta C)    with a gate */

typedef enum gms_bias_axis { GMS_PER_ROW = 1, GMS_PER_COLUMN = 2 } gms_bias_axis;

/* An element in device memory for each row, or each column, of the product A B. All zero is no bias. */
typedef struct gms_bias {
    const void *data;
    int32_t type;                 /* gms_type: f16, bf16 or f32; f64 for an f64 product */
    int32_t axis;                 /* gms_bias_axis */
    int64_t stride, batch_stride; /* in elements */
} gms_bias;

/* A contiguous bias that the whole batch shares. */
GMS_API gms_bias gms_bias_per_row(const void *data, gms_type type);
GMS_API gms_bias gms_bias_per_column(const void *data, gms_type type);

typedef enum gms_activation {
    GMS_NO_ACTIVATION = 0,
    GMS_RELU = 1,
    GMS_GELU = 2,      /* with erf */
    GMS_GELU_TANH = 3, /* its approximation by tanh */
    GMS_SILU = 4
} gms_activation;

/* A gate pairs the product's columns if D has half as many, or else its rows. */
typedef enum gms_gate {
    GMS_NO_GATE = 0,
    GMS_GATE_HALVES = 1,     /* all the gates, then all that they multiply */
    GMS_GATE_INTERLEAVED = 2 /* each gate, then what it multiplies */
} gms_gate;

/* An epilogue from a kernel pack, which takes the activation's place: see docs/packs.md. */

#define GMS_MOST_SCALARS 6
#define GMS_MOST_VECTORS 4

typedef struct gms_vector {
    const void *data;     /* contiguous, in device memory */
    int64_t batch_stride; /* in elements */
} gms_vector;

/* All zero is none. Its arguments are in the order of the pack's file. */
typedef struct gms_custom_epilogue {
    const void *definition; /* set by gms_use_epilogue */
    double scalars[GMS_MOST_SCALARS];
    gms_vector vectors[GMS_MOST_VECTORS];
} gms_custom_epilogue;

#define GMS_DEFAULT_WORKSPACE (-1) /* up to 1 GiB from the library's pool */

/* Start from gms_product or gms_blas, then set fields. */
typedef struct gms_problem {
    uint64_t signature;
    gms_matrix a, b, c, d; /* an unset c means D as it is at the call */
    gms_scalar alpha, beta;
    int64_t batch;
    int32_t math;            /* gms_math */
    int32_t invariant;       /* gms_invariant */
    void *workspace;         /* device memory for this call; NULL takes it from the pool */
    int64_t workspace_bytes; /* its size; with a NULL workspace, the most that the pool may give */
    int64_t max_sms;         /* the most SMs to use; 0 for all */
    const char *kernel;      /* pins a kernel or a variant by name; NULL lets the library pick */
    int64_t bit_op;          /* gms_bit_op */
    gms_bias bias;
    int32_t activation;        /* gms_activation */
    int32_t gate;              /* gms_gate */
    gms_scalar d_scale;        /* the last factor before rounding to D's type; starts as 1 */
    const int32_t *group_ends; /* see gms_grouped */
    int64_t group_axis;        /* gms_axis */
    gms_custom_epilogue epilogue;
    int64_t reserved[38];
} gms_problem;

/* D = A B: alpha 1, beta 0, batch 1. */
GMS_API gms_problem gms_product(gms_matrix a, gms_matrix b, gms_matrix d);

/* C = alpha op(A) op(B) + beta C in BLAS's argument order: column-major, with 'N', 'T' or 'C'. */
GMS_API gms_problem gms_blas(char transa, char transb, int64_t m, int64_t n, int64_t k, gms_scalar alpha,
                             const void *a, gms_type a_type, int64_t lda, const void *b, gms_type b_type,
                             int64_t ldb, gms_scalar beta, void *c, gms_type c_type, int64_t ldc);

/* A batch of `count` products that each take one range of `axis`: product g goes from where the one before
 * it ends (the first, from 0) to ends[g]. The two matrices that have that axis, and C with D, are shared; the
 * third is batched. `ends` is in device memory, and is read when the call runs. See docs/grouped.md. */
GMS_API gms_problem gms_grouped(gms_problem problem, gms_axis axis, const int32_t *ends, int64_t count);

/* Gives a problem the epilogue of a loaded pack, with the scalars of its file; NULL takes it away. */
GMS_API gms_status gms_use_epilogue(gms_problem *problem, const char *name);
GMS_API gms_status gms_set_scalar(gms_problem *problem, const char *name, double value);
GMS_API gms_status gms_set_vector(gms_problem *problem, const char *name, const void *data,
                                  int64_t batch_stride);

/* ---- Contexts and memory ---- */

typedef struct gms_context gms_context;

/* `device` is "cuda", "cuda:1", "hip", "hip:1", "sim:sm_90a" or "host".
 * NULL: $GEMMSMITH_DEVICE, else the current GPU. */
GMS_API gms_status gms_open(gms_context **gms, const char *device);
/* Waits for queued work and frees all that the context took. Accepts NULL. */
GMS_API void gms_close(gms_context *gms);

typedef struct gms_device_info {
    char name[128]; /* the GPU model */
    char arch[32];  /* "sm_90a"; "host" for the reference */
    int32_t sm_count;
    int32_t simulated;
    int64_t reserved[16];
} gms_device_info;

GMS_API gms_status gms_describe_device(const gms_context *gms, gms_device_info *info);

GMS_API gms_status gms_alloc(gms_context *gms, void **pointer, size_t bytes);
GMS_API gms_status gms_free(gms_context *gms, void *pointer);
/* The copies block, and are ordered like work on the default stream. */
GMS_API gms_status gms_upload(gms_context *gms, void *dst, const void *src, size_t bytes);
GMS_API gms_status gms_download(gms_context *gms, void *dst, const void *src, size_t bytes);
GMS_API gms_status gms_synchronize(gms_context *gms, void *stream);

/* A source of workspace. Both calls are ordered on `stream`; `allocate` returns NULL when it fails. */
typedef struct gms_allocator {
    void *(*allocate)(void *user, size_t bytes, void *stream);
    void (*release)(void *user, void *pointer, void *stream);
    void *user;
} gms_allocator;

/* Replaces the pool; NULL restores it. Not while other threads use the context. */
GMS_API gms_status gms_set_allocator(gms_context *gms, const gms_allocator *allocator);

/* ---- Running ---- */

/* Asynchronous. `stream` is a cudaStream_t, a hipStream_t, or NULL for the default stream. */
GMS_API gms_status gms_gemm(gms_context *gms, const gms_problem *problem, void *stream);

/* Runs independent problems of unrelated sizes, in as few launches as pays. See docs/grouped.md. */
GMS_API gms_status gms_gemm_list(gms_context *gms, const gms_problem *problems, int64_t count, void *stream);

/* A plan is a checked problem and its chosen variant. It is immutable, so threads may share it. */
typedef struct gms_plan gms_plan;

/* New addresses for a plan; NULL keeps the problem's own. */
typedef struct gms_pointers {
    const void *a, *b, *c;
    void *d;
    void *workspace;
    const void *a_scales, *b_scales;
    const void *a_imaginary, *b_imaginary, *c_imaginary;
    void *d_imaginary;
    const void *bias;
    const int32_t *group_ends;
    const void *a_zero_points, *b_zero_points;
    const void *vectors[GMS_MOST_VECTORS]; /* of a pack's epilogue */
    int64_t reserved[13];
} gms_pointers;

GMS_API gms_status gms_plan_create(gms_context *gms, const gms_problem *problem, gms_plan **plan);
/* For a list. It may hold device memory, so it must outlive its runs and their graphs. */
GMS_API gms_status gms_plan_create_list(gms_context *gms, const gms_problem *problems, int64_t count,
                                        gms_plan **plan);
/* A, B, C and D must start as aligned as they did, up to 16 bytes. `pointers` may be NULL. */
GMS_API gms_status gms_plan_run(const gms_plan *plan, const gms_pointers *pointers, void *stream);
GMS_API void gms_plan_destroy(gms_plan *plan);

typedef enum gms_choice { GMS_CHOICE_MODEL = 0, GMS_CHOICE_TUNED = 1, GMS_CHOICE_PINNED = 2 } gms_choice;

#define GMS_NAME_BYTES 160

/* One way to run a problem: a kernel, and the options that it takes at run time. */
typedef struct gms_variant_info {
    char name[GMS_NAME_BYTES]; /* the kernel's name, then ":option" for each; pins this variant */
    double predicted_us;
    int64_t workspace_bytes;
    int32_t launches;
    int32_t chosen_by; /* gms_choice; of a plan only */
    int64_t reserved[8];
} gms_variant_info;

GMS_API gms_status gms_plan_describe(const gms_plan *plan, gms_variant_info *info);

/* Workspace with which no problem of these types, up to these sizes, is held back, in any layout. */
GMS_API gms_status gms_workspace_bound(gms_context *gms, const gms_problem *largest, int64_t *bytes);

/* ---- Constant operands ---- */

/* Copies a constant operand, or `batch` of them, into the layout that kernels read fastest. `packed`
 * then describes `memory`, which is 16-byte aligned and holds gms_packed_bytes bytes. */
GMS_API gms_status gms_packed_bytes(const gms_matrix *matrix, int64_t batch, int64_t *bytes);
GMS_API gms_status gms_pack(gms_context *gms, const gms_matrix *matrix, int64_t batch, void *memory,
                            gms_matrix *packed, void *stream);
/* The same for quantised weights whose outputs GMS_GATE_HALVES will pair. They then serve only that. */
GMS_API gms_status gms_pack_gated(gms_context *gms, const gms_matrix *weights, int64_t batch, void *memory,
                                  gms_matrix *packed, void *stream);

typedef enum gms_checkpoint_format {
    GMS_GPTQ = 1,    /* qzeros holds each zero point less one */
    GMS_GPTQ_V2 = 2, /* qzeros holds the zero points */
    GMS_AWQ = 3      /* the GEMM variant */
} gms_checkpoint_format;

/* One quantised layer, with its tensors in device memory as a checkpoint stores them. */
typedef struct gms_checkpoint {
    int32_t format; /* gms_checkpoint_format */
    int32_t bits;
    int64_t inputs, outputs;
    int64_t group_size; /* in inputs, or GMS_ALL */
    const void *qweight, *scales;
    const void *qzeros; /* NULL if every zero point is 2^(bits - 1) */
    const void *g_idx;  /* GPTQ's group of each input, as int32; NULL if they are in order */
    int64_t scale_type; /* gms_type; also that of the activations */
    int64_t gated;      /* if not zero, it is packed as by gms_pack_gated */
    int64_t reserved[7];
} gms_checkpoint;

/* As gms_packed_bytes and gms_pack. `packed` is outputs x inputs. With a g_idx, it waits for `stream`. */
GMS_API gms_status gms_checkpoint_bytes(const gms_checkpoint *layer, int64_t *bytes);
GMS_API gms_status gms_pack_checkpoint(gms_context *gms, const gms_checkpoint *layer, void *memory,
                                       gms_matrix *packed, void *stream);

/* ---- Kernels and tuning ---- */

typedef struct gms_kernel_info {
    const char *name, *arch, *loop, *schedule;
    int32_t type;        /* gms_type of A and B, or 0 if it takes every type with this accumulator */
    int32_t accumulator; /* gms_type */
    int32_t tile[3], warp[2], instruction[3], cluster[2];
    int32_t stages, threads, shared_bytes, blocks_per_sm;
    int64_t reserved[16];
} gms_kernel_info;

/* Adds the kernels of a pack, which gemmsmith-pack builds, to a context. gms_open adds $GEMMSMITH_PACKS. */
GMS_API gms_status gms_load_pack(gms_context *gms, const char *path);

/* The GEMM kernels built into the library, for every architecture, then those of the process's packs. */
GMS_API int64_t gms_kernel_count(void);
GMS_API gms_status gms_describe_kernel(int64_t index, gms_kernel_info *info);

/* Loads the kernels whose names match a shell pattern (NULL: all) now, instead of at their first use. */
GMS_API gms_status gms_preload(gms_context *gms, const char *pattern);

/* Every variant that can run `problem`, best prediction first. Fills at most `capacity`; `count` gets
 * how many there are. A pinned kernel narrows the list. */
GMS_API gms_status gms_list_variants(gms_context *gms, const gms_problem *problem, gms_variant_info *variants,
                                     int64_t capacity, int64_t *count);

/* Adds a tuning file's entries (NULL: the default file's); they replace those with the same key. */
GMS_API gms_status gms_load_tuning(gms_context *gms, const char *path);
/* Records `variant` as the choice for `problem`, in the context and in the file (NULL: the default). */
GMS_API gms_status gms_save_tuning(gms_context *gms, const char *path, const gms_problem *problem,
                                   const char *variant, double microseconds);
/* Replaces the cost model's constants with those that `gemmsmith calibrate` wrote. Not while other threads
 * use the context. */
GMS_API gms_status gms_load_costs(gms_context *gms, const char *path);

#ifdef __cplusplus
}
#endif

#endif
