/* The host's half of the mma loop. */
#include "args/mma.h"
#include "pack.h"
#include "tiled.h"

#include <math.h>
#include <string.h>

enum { CHUNK_BYTES = 16, LONGEST_K = 1 << 30 };

/* Elements of 8 bytes or more are copied one by one if need be, so they never need packing. */
static bool reads_any_layout(const gms_kernel *kernel)
{
    return kernel->info.type == GMS_F64 || kernel->info.type == GMS_CF64;
}

static gms_feed feed(const gms_kernel *kernel)
{
    return reads_any_layout(kernel) ? GMS_FEED_IN_PLACE : GMS_FEED_TMA;
}

static bool has_schedule(const gms_kernel *kernel, const char *schedule)
{
    return strcmp(kernel->info.schedule, schedule) == 0;
}

/* How many warps share each part of the tile, and split its k. */
static int32_t slices_of(const gms_kernel *kernel)
{
    const gms_kernel_info *info = &kernel->info;
    return info->threads / kernel->arch->lanes * info->warp[0] * info->warp[1] /
           (info->tile[0] * info->tile[1]);
}

/* ---- Operands ---- */

static gms_mma_operand operand_of(const gms_job *job, gms_axis of_rows)
{
    const gms_gemm_args *gemm = &job->task->gemm;
    const gms_view *view = of_rows == GMS_AXIS_M ? &gemm->a : &gemm->b;
    const int64_t rows = of_rows == GMS_AXIS_M ? gemm->m : gemm->n;
    const bool anywhere = reads_any_layout(job->kernel);
    const bool along_k =
        anywhere ? gms_lies_in_rows(view)
                 : gms_tma_order_of(view, rows, gemm->k, gemm->batch, false) == GMS_TMA_ALONG_COLUMNS;
    const int64_t step = (along_k ? gemm->k : rows) == 1 ? 1 : along_k ? view->col_stride : view->row_stride;
    const int64_t stride = along_k ? view->row_stride : view->col_stride;
    gms_mma_operand operand = {.line_bytes =
                                   view->bits < 8 ? stride / (8 / view->bits) : stride * (view->bits / 8),
                               .item_bytes = step * gms_ceil_div(view->bits, 8),
                               .flips = {0, (uint64_t)view->conjugate << 63},
                               .along_k = along_k};
    if (view->bits == 64) {
        const uint64_t places =
            view->address | (uint64_t)operand.line_bytes | (uint64_t)view->batch_stride * 8;
        operand.in_halves = view->planar || view->indirect || step != 1 || places % CHUNK_BYTES != 0 ||
                            job->task->groups.axis == (along_k ? GMS_AXIS_K : of_rows);
    } else {
        operand.in_halves = view->bits == 128 && step != 1;
    }
    return operand;
}

static bool has_second_format(const gms_kernel *kernel, const gms_view *view)
{
    return view->type != kernel->info.type;
}

static int32_t form_bit(const gms_kernel *kernel, const gms_view *view, const gms_mma_operand *operand)
{
    return view->bits < 16 ? has_second_format(kernel, view) : !operand->along_k;
}

/* ---- When it applies ---- */

/* Instructions round in different ways, so invariant calls keep to that of the first kernel for the type. */
static bool has_first_instruction(const gms_job *job)
{
    const gms_kernel *own = job->kernel, *first = gms_kernels;
    while (first->loop != own->loop || first->info.type != own->info.type || first->math != own->math ||
           !gms_runs_here(job->context, first))
        first++;
    return memcmp(first->info.instruction, own->info.instruction, sizeof own->info.instruction) == 0;
}

static const char *refuse_invariant(const gms_job *job)
{
    if (slices_of(job->kernel) > 1)
        return "its warps split k, which batch invariance forbids";
    if (!has_first_instruction(job))
        return "batch invariance keeps this problem on another instruction";
    /* A swap exchanges the two terms of an imaginary part, and turns the invariant axis. */
    if (job->task->accumulator == GMS_CF64 && job->task->invariant == GMS_INVARIANT_ROWS)
        return "batch invariance keeps complex operands in the other order";
    return NULL;
}

static const char *refuse_narrow(const gms_job *job)
{
    const gms_gemm_args *gemm = &job->task->gemm;
    if (!gms_tensor_cores_read(&gemm->a, gemm->m, gemm->k, gemm->batch) ||
        !gms_tensor_cores_read(&gemm->b, gemm->n, gemm->k, gemm->batch))
        return "its operands must be aligned, and whole bytes along k";
    if (job->task->groups.axis == GMS_AXIS_K)
        return "a group of k may start inside a vector";
    if (has_schedule(job->kernel, "signed") &&
        (has_second_format(job->kernel, &gemm->a) || has_second_format(job->kernel, &gemm->b)))
        return "its instruction takes only signed operands";
    if (has_schedule(job->kernel, "xor") != (job->task->bit_op != GMS_BIT_AND))
        return "its instruction is for another bit operation";
    return NULL;
}

static const char *refuse(const gms_job *job)
{
    const gms_task *task = job->task;
    if (task->math == GMS_MATH_STRICT && task->accumulator != GMS_S32)
        return "STRICT math does not use tensor cores";
    if (task->groups.axis && task->accumulator == GMS_CF64)
        return "it has no registers for groups of complex numbers";
    if (task->gemm.k == 0 || task->gemm.k > LONGEST_K)
        return "k must be from 1 to 2^30";
    const char *refusal = task->gemm.a.bits < 16 ? refuse_narrow(job) : NULL;
    if (!refusal && task->invariant != GMS_INVARIANT_NONE && task->accumulator != GMS_S32)
        refusal = refuse_invariant(job);
    return refusal ? refusal : gms_tiled_refuse(job);
}

/* ---- Costs ---- */

static float predict(const gms_job *job, const float costs[GMS_COST_CONSTANTS])
{
    const int in_halves = operand_of(job, GMS_AXIS_M).in_halves + operand_of(job, GMS_AXIS_N).in_halves;
    return gms_tiled_predict(job, in_halves, costs);
}

/* The multiply-adds of the kernel's type that an SM issues in a clock. */
static float issue_rate(const gms_kernel *kernel)
{
    const gms_kernel_info *info = &kernel->info;
    if (info->type == GMS_CF64)
        return kernel->arch->rates.f64_mma / (kernel->math == GMS_MATH_FAST ? 3.0F : 4.0F);
    if (info->type == GMS_F64)
        return kernel->arch->rates.f64_mma;
    if (info->type == GMS_F32 && kernel->math != GMS_MATH_TF32)
        return 2 * kernel->arch->rates.f32_fma;
    return kernel->arch->rates.f16_mma * 16 / (float)gms_type_bits((gms_type)info->type);
}

/* A block takes as long as the slower of its instructions and its traffic in shared memory. */
static void guess_costs(const gms_kernel *kernel, float costs[GMS_COST_CONSTANTS])
{
    const float shared_bytes_a_clock = 128;
    const gms_kernel_info *info = &kernel->info;
    const float clock_ns = 1000 / kernel->arch->rates.megahertz;
    const float elements = (float)(info->tile[0] * info->tile[1]);
    const float line_bytes = (float)(info->tile[2] * gms_type_bits((gms_type)info->type)) / 8;
    const float copied = (float)(info->tile[0] + info->tile[1]) * line_bytes;
    const float loaded = (elements / (float)info->warp[0] + elements / (float)info->warp[1]) * line_bytes;
    const float clocks =
        fmaxf(elements * (float)info->tile[2] / issue_rate(kernel), (copied + loaded) / shared_bytes_a_clock);
    const float memory_ns_kb = 1000 * clock_ns / (kernel->arch->rates.sms * kernel->arch->rates.memory_bytes);

    costs[GMS_TILED_FIXED_US] = 2;
    costs[GMS_TILED_FMA_NS] = (has_schedule(kernel, "wmma") ? 1.25F : 1.05F) * clocks * clock_ns + 10;
    costs[GMS_TILED_LATENCY_NS] = fmaxf(0.7F * costs[GMS_TILED_FMA_NS], 600.0F / (float)(info->stages - 1));
    costs[GMS_TILED_TRANSPOSE_NS] = 0.002F * copied;
    costs[GMS_TILED_TILE_NS] = 100 + 0.02F * elements * (float)gms_type_bits((gms_type)info->accumulator) / 8;
    costs[GMS_TILED_TILE_WAIT_NS] = 1000 + costs[GMS_TILED_TILE_NS];
    costs[GMS_TILED_MEMORY_NS_KB] = memory_ns_kb;
    costs[GMS_TILED_SECTOR_NS_KB] = memory_ns_kb / 2;
    costs[GMS_TILED_REDUCE_US] = 3;
    costs[GMS_TILED_SLOT_NS_KB] = memory_ns_kb;
}

/* ---- The launch ---- */

/* Under dependent launch blocks go to the first SMs that have room, and would leave others idle. So each asks
 * for enough shared memory that an SM takes no more than its share of them. */
static uint32_t shared_bytes_of(const gms_job *job, const gms_deal *deal)
{
    const gms_context *gms = job->context;
    const int64_t needed = job->kernel->info.shared_bytes;
    if (!gms->is_target || !gms->arch->has.dependent_launch)
        return (uint32_t)needed;
    const int64_t share = gms_ceil_div(deal->workers, gms->device->info.sm_count);
    return (uint32_t)gms_max(needed, gms->arch->limits.shared_bytes_per_sm / (share + 1));
}

static gms_status launch(gms_context *gms, const gms_job *job, uint64_t workspace, void *stream)
{
    const gms_gemm_args *gemm = &job->task->gemm;
    const gms_tiling tiling = gms_tiled_tiling(job);
    const gms_deal deal = gms_tiled_deal(job, tiling);
    gms_mma_args args = {.gemm = *gemm,
                         .schedule = gms_schedule_of(job, tiling, &deal, workspace),
                         .a = operand_of(job, GMS_AXIS_M),
                         .b = operand_of(job, GMS_AXIS_N),
                         .bit_op = (int32_t)job->task->bit_op};
    args.form = form_bit(job->kernel, &gemm->a, &args.a) + 2 * form_bit(job->kernel, &gemm->b, &args.b);
    const gms_grid grid = {(uint32_t)deal.workers, 1, shared_bytes_of(job, &deal)};
    GMS_TRY(gms_launch_kernel(gms, job->kernel, grid, &args, sizeof args, stream));
    return gms_launch_reduce(gms, job, &args.schedule, stream);
}

const gms_loop gms_mma_loop = {
    .name = "mma",
    .packs_operands = true,
    .feed = feed,
    .invariance = GMS_INVARIANT_UNSPLIT,
    .features = GMS_FEATURE_LINE_SCALES | GMS_FEATURE_CONVERSION | GMS_FEATURE_BIT_OP | GMS_FEATURE_GROUPS |
                GMS_FEATURE_PLANAR,
    .refuse = refuse,
    .list_options = gms_tiled_list_options,
    .estimate = gms_tiled_estimate,
    .predict = predict,
    .guess_costs = guess_costs,
    .cost_names = {GMS_TILED_COST_NAMES},
    .needs = gms_tiled_needs,
    .launch = launch,
};
