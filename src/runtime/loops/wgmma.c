/* The host's half of the wgmma loop: when it applies, and its launch. */
#include "loops/wgmma.h"
#include "launch/bit_terms.h"
#include "launch/pack.h"
#include "loops/wgmma_list.h"
#include "problem/fused.h"
#include "problem/groups.h"

static const uint64_t L2_EVICT_NORMAL = 0x1000000000000000, L2_EVICT_FIRST = 0x12F0000000000000;

static int32_t cluster_blocks(const gms_job *job)
{
    return job->kernel->info.cluster[0] * job->kernel->info.cluster[1] * gms_wgmma_k_parts(job);
}

int32_t gms_wgmma_k_parts(const gms_job *job)
{
    return job->options.split == GMS_SPLIT_CLUSTER ? job->options.parts : 1;
}

bool gms_wgmma_is_ping_pong(const gms_kernel *kernel)
{
    return kernel->info.schedule[0] == 'p';
}

bool gms_wgmma_may_split_k(const gms_kernel *kernel)
{
    return !gms_wgmma_is_ping_pong(kernel) && !kernel->grouped && !kernel->listed &&
           kernel->info.cluster[0] * kernel->info.cluster[1] == 1 && kernel->info.accumulator != GMS_CF32;
}

/* One block for each SM: where two fit, the other place is for the next kernel, to start early. That
 * room also lets clusters fill the SMs that would otherwise be left over in each group. */
gms_tiling gms_wgmma_tiling(const gms_job *job)
{
    const gms_kernel_info *info = &job->kernel->info;
    const int32_t blocks = cluster_blocks(job);
    const int32_t places = job->context->cluster_sms[blocks] * info->blocks_per_sm;
    /* Widening weights keeps an SM busy, so they need the even spread that filling every place gives. */
    const int64_t most =
        job->task->gemm.a.packing ? gms_most_blocks(job->context, job->task->sms) : job->task->sms;
    return (gms_tiling){.tile_m = info->tile[0] * info->cluster[0],
                        .tile_n = info->tile[1] * info->cluster[1],
                        .tile_k = info->tile[2],
                        .workers = (int32_t)gms_min(most, places) / blocks};
}

static gms_tma_order operand_order(const gms_gemm_args *gemm, const gms_view *view, int64_t rows)
{
    return gms_tma_order_of(view, rows, gemm->k, gemm->batch, false);
}

static gms_tma_order result_order(const gms_gemm_args *gemm)
{
    return gms_runs_along_n(gemm) ? GMS_TMA_ALONG_COLUMNS : GMS_TMA_ALONG_ROWS;
}

bool gms_wgmma_fuses_by_chunks(const gms_task *task)
{
    const gms_fused_args *fused = &task->gemm.out.fused;
    const bool smooth = fused->activation > GMS_RELU;
    const bool unrolls = task->accumulator == GMS_F32 && task->gemm.a.bits <= 16;
    if (fused->custom.definition || (!unrolls && (fused->activation || fused->gate)))
        return true;
    if (fused->gate)
        return !smooth || !fused->rough || task->gemm.out.d.bits != 16;
    return (smooth && !fused->rough) || (task->may_read_c && (fused->activation || fused->scales_d));
}

/* Whether a staged chunk can hold what a tile's results need: whole vectors, and their C. */
static bool suits_chunks(const gms_job *job)
{
    const gms_epilogue_args *out = &job->task->gemm.out;
    const int64_t tile_n = job->kernel->info.tile[1], columns = gms_halved(&out->fused, GMS_SIDE_N, tile_n);
    if (tile_n < 16 || out->d.bits < 8 || gms_wgmma_k_parts(job) > 1 ||
        columns % (out->d.bits == 8 ? GMS_WGMMA_SUM_COLUMNS : 8) != 0)
        return false;
    if (!job->task->may_read_c)
        return true;
    return !out->fused.gate && (gms_wgmma_fuses_by_chunks(job->task) ? out->d.bits == 16 : out->d.bits > 8);
}

gms_wgmma_way_out gms_wgmma_way_out_of(const gms_job *job)
{
    const gms_gemm_args *gemm = &job->task->gemm;
    const gms_view *c = &gemm->out.c, *d = &gemm->out.d;
    const int64_t rows = gms_d_rows(gemm), cols = gms_d_cols(gemm);
    const bool reads_c = job->task->may_read_c;
    const gms_tma_order order = result_order(gemm);
    if (!suits_chunks(job) || job->task->accumulator == GMS_CF32)
        return GMS_WGMMA_GENERAL;
    /* TMA can stop at a group's end only between the lines of a matrix. */
    if (job->task->groups.axis == (gms_runs_along_n(gemm) ? GMS_AXIS_N : GMS_AXIS_M))
        return GMS_WGMMA_GENERAL;
    if (gms_tma_order_of(d, rows, cols, gemm->batch, true) == order &&
        (!reads_c || (c->type == d->type && gms_tma_order_of(c, rows, cols, gemm->batch, false) == order)))
        return GMS_WGMMA_BY_TMA;
    return !job->kernel->grouped && job->kernel->info.tile[1] >= GMS_WGMMA_NARROWEST_ROW && !reads_c &&
                   d->bits == 16 && d->col_stride == 1 && gms_runs_along_n(gemm) && !gemm->out.fused.gate &&
                   !gms_wgmma_fuses_by_chunks(job->task)
               ? GMS_WGMMA_BY_ROWS
               : GMS_WGMMA_GENERAL;
}

bool gms_wgmma_takes_scales(const gms_task *task)
{
    return task->a_scales.block_k.value % GMS_WGMMA_LINE_BYTES == 0 &&
           task->b_scales.block_k.value % GMS_WGMMA_LINE_BYTES == 0;
}

static const char *refuse_block_scales(const gms_job *job)
{
    const gms_block_scales *b = &job->task->b_scales;
    const uint32_t tile_n = (uint32_t)job->kernel->info.tile[1];
    if (job->kernel->math == GMS_MATH_FAST)
        return "it does not promote its sums, which is when block scales apply";
    if (!gms_wgmma_takes_scales(job->task))
        return "a block of scales must span a multiple of 128 k";
    if (tile_n > GMS_WGMMA_WIDEST_COLUMN_SCALED && b->row_stride != 0 &&
        (job->task->groups.axis == GMS_AXIS_N || b->block_rows.value % tile_n != 0 ||
         b->first_row % tile_n != 0))
        return "a tile this wide must lie within one block of scales along n";
    const gms_fused_args *fused = &job->task->gemm.out.fused;
    if (tile_n > GMS_WGMMA_WIDEST_COLUMN_SCALED && b->row_stride != 0 && fused->second_half &&
        fused->gate == GMS_SIDE_N &&
        !(GMS_WGMMA_SCALES_HALVES(job->kernel->info.warp[0], tile_n) &&
          fused->second_half % (tile_n / 2) == 0))
        return "a tile this wide cannot take the scales of both halves";
    return NULL;
}

static const char *refuse_narrow(const gms_job *job)
{
    enum { LONGEST_WIDENED_K = 32768 }; /* beyond which sums that are 256 times too large could wrap */
    const gms_task *task = job->task;
    const gms_gemm_args *gemm = &task->gemm;
    if (job->kernel->info.type == GMS_S4 &&
        (gemm->k > LONGEST_WIDENED_K || !gms_tensor_cores_read(&gemm->a, gemm->m, gemm->k, gemm->batch) ||
         !gms_tensor_cores_read(&gemm->b, gemm->n, gemm->k, gemm->batch)))
        return "it needs aligned operands that are contiguous along k, and an even k of at most 32768";
    return task->features & GMS_FEATURE_BLOCK_SCALES ? refuse_block_scales(job) : NULL;
}

/* A box may start at any line, but not anywhere inside one. */
static bool is_cut_between_lines(const gms_task *task, const gms_view *view, int64_t rows, gms_axis of_rows)
{
    const gms_tma_order order = operand_order(&task->gemm, view, rows);
    if (task->groups.axis == GMS_AXIS_K)
        return order == GMS_TMA_ALONG_ROWS;
    return task->groups.axis != of_rows || order == GMS_TMA_ALONG_COLUMNS;
}

const char *gms_wgmma_refuse(const gms_job *job)
{
    const gms_gemm_args *gemm = &job->task->gemm;
    if (job->task->math == GMS_MATH_STRICT && job->task->accumulator != GMS_S32)
        return "tensor cores do not round as STRICT math must";
    if (gemm->k == 0)
        return "there is no product to compute";
    const char *refusal = gemm->a.bits < 16 ? refuse_narrow(job) : NULL;
    if (refusal)
        return refusal;
    if (job->options.group != 0)
        return "it takes no group";
    if (job->options.split == GMS_SPLIT_CLUSTER &&
        (!gms_wgmma_may_split_k(job->kernel) || job->options.parts > GMS_MAX_CLUSTER))
        return "only real, cooperative kernels without multicast split k across a cluster, in up to 8 parts";
    const gms_tma_order b_order =
        job->task->b_pieces.count ? GMS_TMA_ALONG_COLUMNS : operand_order(gemm, &gemm->b, gemm->n);
    if (!b_order || !(gemm->a.packing || operand_order(gemm, &gemm->a, gemm->m)))
        return "a size is beyond TMA's 32-bit coordinates";
    if (b_order == GMS_TMA_ALONG_ROWS && job->kernel->info.tile[1] % 16 != 0)
        return "a tile whose n is no multiple of 16 needs that operand contiguous along k";
    if (gemm->out.fused.operand_apart && !gms_tma_interleaves(job->task, gemm->m, gemm->n, gemm->batch))
        return "TMA interleaves only halves that are aligned and contiguous along k";
    if (job->task->groups.axis && !(is_cut_between_lines(job->task, &gemm->a, gemm->m, GMS_AXIS_M) &&
                                    is_cut_between_lines(job->task, &gemm->b, gemm->n, GMS_AXIS_N)))
        return "an operand is contiguous along the groups' axis";
    const gms_deal deal = gms_deal_tiles(job, gms_wgmma_tiling(job));
    return gms_refuse_deal(job, &deal);
}

static gms_needs split_needs(const gms_job *job)
{
    if (job->options.split == GMS_SPLIT_NONE || job->options.split == GMS_SPLIT_CLUSTER)
        return (gms_needs){.launches = 1};
    const gms_tiling tiling = gms_wgmma_tiling(job);
    const gms_deal deal = gms_deal_tiles(job, tiling);
    return gms_deal_needs(job, tiling, &deal);
}

gms_needs gms_wgmma_needs(const gms_job *job)
{
    const gms_needs split = split_needs(job);
    const int64_t term_bytes = gms_bit_term_bytes(job->task);
    return (gms_needs){term_bytes + split.workspace_bytes, split.launches + (term_bytes > 0)};
}

static gms_status encode_operand(gms_device *device, gms_tensor tensor, int64_t second_half,
                                 gms_tensor_map *map)
{
    if (second_half)
        tensor = gms_halves_of(tensor, second_half);
    return device->driver->encode_tensor(device, &tensor, map);
}

/* `sharers` blocks each load a slice of the operand's tile. */
static gms_status describe_operand(gms_device *device, const gms_job *job, gms_axis of_rows,
                                   int32_t tile_rows, int32_t sharers, gms_tensor_map maps[2],
                                   gms_wgmma_operand *operand)
{
    const gms_task *task = job->task;
    const gms_gemm_args *gemm = &task->gemm;
    const gms_view *view = of_rows == GMS_AXIS_M ? &gemm->a : &gemm->b;
    const int64_t rows = of_rows == GMS_AXIS_M ? gemm->m : gemm->n;
    operand->batched = view->batch_stride != 0;
    if (view->packing) /* packed weights need no map */
        return GMS_OK;
    const gms_tma_order order = operand_order(gemm, view, rows);
    gms_tensor tensor = gms_tensor_of(view, rows, gemm->k, gemm->batch, order);
    if (task->groups.axis == GMS_AXIS_K)
        tensor = gms_window_of(tensor, GMS_WGMMA_WINDOW);
    const uint32_t tile_k = GMS_WGMMA_LINE_BYTES / tensor.element_bytes;
    const bool by_rows = order == GMS_TMA_ALONG_ROWS;
    operand->second_form = by_rows || view->type == GMS_U8 || view->type == GMS_U4 || view->type == GMS_E5M2;
    tensor.box[0] = by_rows ? (uint32_t)GMS_WGMMA_BOX_WIDTH(tile_rows, view->bits) : tile_k;
    tensor.box[1] = (by_rows ? tile_k : (uint32_t)tile_rows) / (uint32_t)sharers;
    tensor.as_tf32 = job->kernel->math == GMS_MATH_TF32;
    /* Experts stream through memory 4% faster so. Lone products gain nothing, and some lose much. */
    tensor.fetches_pairs = gms_groups_share_d(task) && !by_rows;
    tensor.swizzle_bytes = tensor.box[0] * tensor.element_bytes;
    operand->in_halves =
        gms_lies_in_halves(&gemm->out.fused, of_rows == GMS_AXIS_M ? GMS_SIDE_M : GMS_SIDE_N);
    const int64_t second_half = operand->in_halves ? gemm->out.fused.second_half : 0;
    GMS_TRY(encode_operand(device, tensor, second_half, &maps[0]));
    maps[1] = maps[0];
    uint32_t *box_rows = &tensor.box[by_rows ? 0 : 1];
    *box_rows = (uint32_t)(task->groups.axis == of_rows ? gms_min(GMS_WGMMA_GROUP_GRAIN, tile_rows)
                                                        : gms_round_up(rows % *box_rows, by_rows ? 8 : 1));
    return *box_rows ? encode_operand(device, tensor, second_half, &maps[1]) : GMS_OK;
}

/* A box of C or D is `columns` of a chunk: all its rows, or along m as many as fill a line. */
static gms_tensor result_tensor(const gms_gemm_args *gemm, const gms_view *view, uint32_t columns)
{
    gms_tensor tensor =
        gms_tensor_of(view, gms_d_rows(gemm), gms_d_cols(gemm), gemm->batch, result_order(gemm));
    const uint32_t rows = (uint32_t)gms_halved(&gemm->out.fused, GMS_SIDE_M, GMS_WGMMA_SLAB);
    const bool along_n = gms_runs_along_n(gemm);
    tensor.box[0] = along_n ? columns : (uint32_t)gms_min(rows, GMS_WGMMA_LINE_BYTES / tensor.element_bytes);
    tensor.box[1] = along_n ? rows : columns;
    tensor.swizzle_bytes = view->bits == 8 ? 0 : GMS_WGMMA_LINE_BYTES;
    return tensor;
}

static gms_status describe_windows(gms_device *device, gms_tensor d, gms_wgmma_args *args)
{
    const int32_t width = (int32_t)(d.box[0] * d.element_bytes), swizzle = (int32_t)d.swizzle_bytes;
    args->d_box = (gms_box_shape){.d_width = (int64_t)d.extent[0] * d.element_bytes,
                                  .d_stride = (int64_t)d.byte_stride[0],
                                  .lines = (int32_t)d.box[1],
                                  .width = width,
                                  .pitch = swizzle ? swizzle : width,
                                  .swizzle_mask = swizzle ? swizzle - 16 : 0};
    const gms_tensor window = gms_window_of(d, GMS_WGMMA_WINDOW);
    GMS_TRY(device->driver->encode_tensor(device, &window, &args->d_map));
    d.box[1] = GMS_WGMMA_SHORT_WINDOW;
    const gms_tensor short_window = gms_window_of(d, GMS_WGMMA_SHORT_WINDOW);
    return device->driver->encode_tensor(device, &short_window, &args->d_tail_map);
}

static gms_status describe_d(gms_device *device, const gms_job *job, uint32_t columns, gms_wgmma_args *args)
{
    const gms_gemm_args *gemm = &job->task->gemm;
    const gms_tensor d = result_tensor(gemm, &gemm->out.d, columns);
    if (gms_groups_share_d(job->task))
        return describe_windows(device, d, args);
    GMS_TRY(device->driver->encode_tensor(device, &d, &args->d_map));
    args->d_tail_map = args->d_map;
    const uint32_t tail_columns =
        (uint32_t)gms_halved(&gemm->out.fused, GMS_SIDE_N, job->kernel->info.tile[1]) % columns;
    if (tail_columns == 0)
        return GMS_OK;
    const gms_tensor tail = result_tensor(gemm, &gemm->out.d, tail_columns);
    return device->driver->encode_tensor(device, &tail, &args->d_tail_map);
}

static gms_status describe_results(gms_device *device, const gms_job *job, gms_wgmma_args *args)
{
    const gms_gemm_args *gemm = &job->task->gemm;
    const uint32_t columns = gemm->out.d.bits == 16 ? GMS_WGMMA_LINE_BYTES / 2 : GMS_WGMMA_SUM_COLUMNS;
    GMS_TRY(describe_d(device, job, columns, args));
    args->c_map = args->d_map;
    args->c_batched = gemm->out.c.batch_stride != 0;
    if (!job->task->may_read_c)
        return GMS_OK;
    const gms_tensor c = result_tensor(gemm, &gemm->out.c, columns);
    return device->driver->encode_tensor(device, &c, &args->c_map);
}

/* One less than the largest power of two in `count`. */
static uint32_t mask_within(int64_t count)
{
    return (1U << (31 - __builtin_clz((uint32_t)count))) - 1;
}

/* Workers that move along k together share the prefetching. A single wave reads everything cold, so it
 * keeps prefetching if its ring is too short to cover memory's latency, unless memory is its limit. */
static void plan_prefetch(const gms_job *job, const gms_deal *deal, gms_wgmma_args *args)
{
    enum { SHORT_RING_PRODUCTS = 4 * 128 * 192, COMPUTE_BOUND_SIDE = 256 };
    const gms_kernel_info *info = &job->kernel->info;
    const gms_gemm_args *gemm = &job->task->gemm;
    const int64_t band = args->schedule.band.value;
    if (deal->whole_tiles > 0 || job->options.split == GMS_SPLIT_WORKSPACE) {
        args->a.prefetch_mask = mask_within(gms_min(deal->tiles_n, gms_max(deal->workers / band, 1)));
        args->b.prefetch_mask = mask_within(band);
    }
    args->keeps_prefetching = deal->tiles <= deal->workers &&
                              gms_min(gemm->m, gemm->n) >= COMPUTE_BOUND_SIDE &&
                              info->tile[0] > GMS_WGMMA_SLAB && info->tile[1] > GMS_WGMMA_SLAB &&
                              info->stages * info->tile[0] * info->tile[1] <= SHORT_RING_PRODUCTS;
    args->prefetch_blocks = (uint32_t)info->stages + (args->keeps_prefetching ? 2 : 0);
}

/* The next kernel should arrive just in time to keep memory busy. Any earlier, its blocks land unevenly,
 * two to an SM or far from those that share their operands. Only a brief kernel must hide all of its start.
 */
static void plan_release(const gms_job *job, const gms_deal *deal, gms_wgmma_args *args)
{
    enum { SHORT_RUN = 8, LAST_BLOCKS = 5 };
    const int64_t blocks = deal->k_blocks / gms_wgmma_k_parts(job);
    if (job->kernel->info.blocks_per_sm == 1)
        args->release_early = blocks <= SHORT_RUN && 2 * deal->tiles * cluster_blocks(job) <= job->task->sms;
    else
        args->release_early = deal->shares > 0;
    if (deal->tiles <= deal->workers)
        args->release_blocks = (uint32_t)(blocks <= SHORT_RUN ? blocks : LAST_BLOCKS);
}

/* Stores in a burst would hold up TMA's loads, so a tile's held chunks are spread over the next one. */
static uint32_t held_period(const gms_job *job, const gms_deal *deal)
{
    enum { LONGEST_PERIOD = 4 };
    const gms_kernel_info *info = &job->kernel->info;
    if (job->task->groups.axis == GMS_AXIS_K) /* the next tile may be short */
        return 1;
    const int64_t chunks = info->warp[0] / GMS_WGMMA_SLAB * gms_ceil_div(info->warp[1], GMS_WGMMA_SLAB);
    return (uint32_t)gms_max(1, gms_min(deal->k_blocks / (chunks + 1), LONGEST_PERIOD));
}

gms_status gms_wgmma_fill_args(gms_context *gms, const gms_job *job, uint64_t workspace, gms_wgmma_args *args)
{
    const gms_kernel_info *info = &job->kernel->info;
    const gms_gemm_args *gemm = &job->task->gemm;
    const gms_tiling tiling = gms_wgmma_tiling(job);
    const gms_deal deal = gms_deal_tiles(job, tiling);
    const bool d_fits_l2 =
        gms_d_rows(gemm) * gms_d_cols(gemm) * (gms_groups_share_d(job->task) ? 1 : gemm->batch) <
        (int64_t)gms->device->l2_bytes * 8 / gemm->out.d.bits;
    *args = (gms_wgmma_args){
        .schedule = gms_schedule_of(job, tiling, &deal, workspace + (uint64_t)gms_bit_term_bytes(job->task)),
        .k_parts = gms_divisor_of((uint32_t)gms_wgmma_k_parts(job)),
        .way_out = gms_wgmma_way_out_of(job),
        .held_period = held_period(job, &deal),
        .d_along_n = gms_runs_along_n(gemm),
        .fuses_by_chunks = gms_wgmma_fuses_by_chunks(job->task),
        .d_policy = d_fits_l2 ? L2_EVICT_NORMAL : L2_EVICT_FIRST,
        .m = gemm->m,
        .n = gemm->n,
        .out = gemm->out,
        .a_scales = job->task->a_scales,
        .b_scales = job->task->b_scales};
    if (job->task->groups.axis == GMS_AXIS_N) /* where tiles can narrow */
        args->schedule.groups.grain = gms_divisor_of((uint32_t)gms_min(GMS_WGMMA_GROUP_GRAIN, info->tile[1]));
    plan_prefetch(job, &deal, args);
    plan_release(job, &deal, args);
    GMS_TRY(describe_operand(gms->device, job, GMS_AXIS_M, info->tile[0], info->cluster[1], args->a_maps,
                             &args->a));
    if (!job->task->b_pieces.count)
        GMS_TRY(describe_operand(gms->device, job, GMS_AXIS_N, info->tile[1], info->cluster[0], args->b_maps,
                                 &args->b));
    const bool by_tma = args->way_out == GMS_WGMMA_BY_TMA;
    const bool in_use[] = {
        !gemm->a.packing,
        !gemm->a.packing && (gemm->m % tiling.tile_m != 0 || job->task->groups.axis == GMS_AXIS_M),
        true,
        gemm->n % tiling.tile_n != 0 || job->task->groups.axis == GMS_AXIS_N,
        by_tma && job->task->may_read_c,
        by_tma,
        by_tma && (gms_groups_share_d(job->task) ||
                   gms_halved(&gemm->out.fused, GMS_SIDE_N, info->tile[1]) % GMS_WGMMA_SLAB != 0)};
    for (size_t i = 0; i < sizeof in_use; i++)
        args->maps_in_use |= (uint8_t)(in_use[i] << i);
    return by_tma ? describe_results(gms->device, job, args) : GMS_OK;
}

gms_status gms_wgmma_launch(gms_context *gms, const gms_job *job, const gms_wgmma_args *args,
                            size_t args_bytes, void *stream)
{
    const gms_grid grid = {.blocks = args->schedule.workers * (uint32_t)cluster_blocks(job),
                           .cluster = (uint32_t)cluster_blocks(job),
                           .shared_bytes = (uint32_t)job->kernel->info.shared_bytes};
    GMS_TRY(gms_launch_kernel(gms, job->kernel, grid, args, args_bytes, stream));
    return gms_launch_reduce(gms, job, &args->schedule, stream);
}

static gms_status fill_args(gms_context *gms, const gms_job *job, uint64_t workspace, void *args)
{
    return gms_wgmma_fill_args(gms, job, workspace, args);
}

static gms_status launch(gms_context *gms, const gms_job *job, uint64_t workspace, void *stream)
{
    if (job->kernel->listed)
        return gms_launch_alone(gms, job, stream);
    gms_wgmma_args args;
    GMS_TRY(gms_wgmma_fill_args(gms, job, workspace, &args));
    GMS_TRY(gms_launch_bit_terms(gms, job->task, workspace, stream, &args.bit_terms));
    return gms_wgmma_launch(gms, job, &args, sizeof args, stream);
}

const gms_loop gms_wgmma_loop = {
    .name = "wgmma",
    .packs_operands = true,
    .has_grouped_kernels = true,
    .invariance = GMS_INVARIANT_IN_CLUSTERS,
    .features = GMS_FEATURE_LINE_SCALES | GMS_FEATURE_CONVERSION | GMS_FEATURE_BLOCK_SCALES |
                GMS_FEATURE_GROUPS | GMS_FEATURE_BIT_OP | GMS_FEATURE_FUSED | GMS_FEATURE_GATE |
                GMS_FEATURE_HALVES,
    .refuse = gms_wgmma_refuse,
    .list_options = gms_wgmma_list_options,
    .estimate = gms_wgmma_estimate,
    .predict = gms_wgmma_predict,
    .guess_costs = gms_wgmma_guess_costs,
    .cost_names = {GMS_WGMMA_COST_NAMES},
    .needs = gms_wgmma_needs,
    .launch = launch,
    .args_bytes = sizeof(gms_wgmma_args),
    .fill_args = fill_args,
};
