#include "schedule.h"
#include "problem/fused.h"
#include "problem/groups.h"

#include <math.h>

enum {
    SHORTEST_SHARE = 4, /* k blocks; a shorter run costs more to store than to compute */
    SLOTS_PER_TEAM = 8, /* loads that a reducing thread keeps in flight */
    SMALLEST_TEAM = 8,  /* threads; they read one cache line of a slot */
    RUN_BYTES = 16
};

static bool uses_slots(const gms_job *job)
{
    return job->options.split == GMS_SPLIT_WORKSPACE || job->options.split == GMS_SPLIT_STREAM;
}

/* The most lines of tiles along the groups' axis: each group may end with one that has a single element. */
static int64_t most_pieces(const gms_task *task, int64_t tile)
{
    const int64_t size = gms_grouped_size(task), groups = gms_min(task->gemm.batch, size);
    return groups + (size - groups) / tile;
}

gms_deal gms_deal_tiles(const gms_job *job, gms_tiling tiling)
{
    const gms_gemm_args *gemm = &job->task->gemm;
    gms_deal deal = {.tiles_m = gms_ceil_div(gemm->m, tiling.tile_m),
                     .tiles_n = gms_ceil_div(gemm->n, tiling.tile_n),
                     .k_blocks = gms_ceil_div(gemm->k, tiling.tile_k)};
    const uint32_t axis = job->task->groups.axis;
    if (axis == GMS_AXIS_M)
        deal.tiles_m = most_pieces(job->task, tiling.tile_m);
    if (axis == GMS_AXIS_N)
        deal.tiles_n = most_pieces(job->task, tiling.tile_n);
    deal.tiles = deal.tiles_m * deal.tiles_n * (gms_groups_share_d(job->task) ? 1 : gemm->batch);
    deal.whole_tiles = deal.tiles;
    if (tiling.workers < 1)
        return deal;
    if (axis) {
        deal.workers = gms_min(deal.tiles, tiling.workers);
        return deal;
    }
    if (!uses_slots(job)) {
        /* Fewer workers finish as soon, if the last wave would be partial, and leave L2 and power free. */
        deal.workers = gms_ceil_div(deal.tiles, gms_ceil_div(deal.tiles, tiling.workers));
        return deal;
    }
    const int64_t cut_tiles = deal.tiles % tiling.workers;
    deal.whole_tiles -= cut_tiles;
    deal.shares = job->options.split == GMS_SPLIT_WORKSPACE
                      ? cut_tiles * job->options.parts
                      : gms_min(tiling.workers, cut_tiles * deal.k_blocks / SHORTEST_SHARE);
    deal.workers = deal.whole_tiles > 0 ? tiling.workers : gms_min(deal.shares, tiling.workers);
    return deal;
}

const char *gms_refuse_deal(const gms_job *job, const gms_deal *deal)
{
    const int64_t cut_tiles = deal->tiles - deal->whole_tiles;
    if (deal->tiles + deal->workers > INT32_MAX ||
        deal->k_blocks > INT32_MAX / (cut_tiles + gms_max(job->options.parts, 1)))
        return "it has more tiles or k blocks than the scheduler counts";
    if (job->options.parts > 1 && job->options.parts > deal->k_blocks)
        return "k has fewer blocks than the split has parts";
    if (uses_slots(job) && deal->shares <= cut_tiles)
        return "no partial wave of tiles is left to split";
    if (deal->shares > deal->workers)
        return "the split has more parts than there are free SMs";
    return deal->workers < 1 ? "it needs more SMs than the call may use" : NULL;
}

static int64_t slot_bytes(const gms_job *job, int64_t tile_m, int64_t tile_n)
{
    return tile_m * tile_n * gms_type_bits(job->task->accumulator) / 8;
}

gms_needs gms_deal_needs(const gms_job *job, gms_tiling tiling, const gms_deal *deal)
{
    if (deal->shares == 0)
        return (gms_needs){.launches = 1};
    const int64_t slots = deal->shares + deal->tiles - deal->whole_tiles - 1;
    return (gms_needs){slots * slot_bytes(job, tiling.tile_m, tiling.tile_n), 2};
}

gms_load gms_load_of(const gms_job *job, gms_tiling tiling, const gms_deal *deal, int32_t parts)
{
    const int64_t waves = gms_ceil_div(deal->whole_tiles, deal->workers),
                  cut = deal->tiles - deal->whole_tiles;
    const int64_t cut_blocks = deal->shares ? gms_ceil_div(cut * deal->k_blocks, deal->shares) : 0;
    const int64_t used_bytes = slot_bytes(job, tiling.tile_m, gms_min(tiling.tile_n, job->task->gemm.n));
    return (gms_load){(float)waves, (float)(waves * gms_ceil_div(deal->k_blocks, parts) + cut_blocks),
                      (float)((deal->shares + cut) * used_bytes) * 1e-6F};
}

/* A wave that is square in elements reads the fewest bytes. Equal bands avoid a thin last one. Where
 * one wave covers a matrix, a single band puts all that share a tile of B side by side. */
int64_t gms_default_band(gms_tiling tiling, const gms_deal *deal)
{
    if (deal->tiles_m * deal->tiles_n <= deal->workers)
        return deal->tiles_m;
    const float square = sqrtf((float)deal->workers * (float)tiling.tile_n / (float)tiling.tile_m);
    const int64_t bands = lrintf((float)deal->tiles_m / fmaxf(square, 1));
    return gms_ceil_div(deal->tiles_m, gms_max(bands, 1));
}

bool gms_runs_along_n(const gms_gemm_args *gemm)
{
    return gms_d_cols(gemm) > 1 && (gms_d_rows(gemm) == 1 || gemm->out.d.col_stride < gemm->out.d.row_stride);
}

/* A run of sums must hold both parts of each gated pair. */
static bool slots_along_n(const gms_gemm_args *gemm)
{
    return gemm->out.fused.gate ? gemm->out.fused.gate == GMS_SIDE_N : gms_runs_along_n(gemm);
}

static gms_group_schedule group_schedule_of(const gms_job *job, gms_tiling tiling, const gms_deal *deal)
{
    enum { LONGEST_STRETCH = 32 }; /* ends, which fill a cache line */
    const gms_groups *groups = &job->task->groups;
    if (!groups->axis)
        return (gms_group_schedule){0};
    const bool along_m = groups->axis == GMS_AXIS_M, along_n = groups->axis == GMS_AXIS_N;
    const int32_t tile = along_m ? tiling.tile_m : along_n ? tiling.tile_n : tiling.tile_k;
    const int32_t across = along_m ? tiling.tile_n : tiling.tile_m;
    const int64_t count = groups->skipped + job->task->gemm.batch;
    const int64_t square = lrintf(sqrtf((float)deal->workers * (float)across / (float)tile));
    const int64_t band = job->options.band ? job->options.band : gms_max(square, 1);
    return (gms_group_schedule){
        .of = *groups,
        .count = (uint32_t)count,
        .stretch = (uint32_t)gms_min(gms_ceil_div(count, job->kernel->arch->lanes), LONGEST_STRETCH),
        .size = (uint32_t)gms_grouped_size(job->task),
        .tile = gms_divisor_of((uint32_t)tile),
        .grain = gms_divisor_of((uint32_t)tile),
        .tiles_across = (uint32_t)(along_m ? deal->tiles_n : deal->tiles_m),
        .band = (uint32_t)gms_min(band, along_m ? deal->tiles_m : deal->tiles_n)};
}

gms_schedule_args gms_schedule_of(const gms_job *job, gms_tiling tiling, const gms_deal *deal,
                                  uint64_t workspace)
{
    const int64_t band =
        job->options.band ? gms_min(job->options.band, deal->tiles_m) : gms_default_band(tiling, deal);
    const int64_t last_band = deal->tiles_m % band;
    const int64_t shares = gms_max(deal->shares, 1);
    const int64_t cut_blocks = (deal->tiles - deal->whole_tiles) * deal->k_blocks;
    return (gms_schedule_args){.workers = (uint32_t)deal->workers,
                               .tiles = (uint32_t)deal->tiles,
                               .whole_tiles = (uint32_t)deal->whole_tiles,
                               .k_blocks = gms_divisor_of((uint32_t)deal->k_blocks),
                               .shares = gms_divisor_of((uint32_t)shares),
                               .share_blocks = (uint32_t)(cut_blocks / shares),
                               .share_remainder = (uint32_t)(cut_blocks % shares),
                               .tiles_m = (uint32_t)deal->tiles_m,
                               .matrix_tiles = gms_divisor_of((uint32_t)(deal->tiles_m * deal->tiles_n)),
                               .band_tiles = gms_divisor_of((uint32_t)(band * deal->tiles_n)),
                               .band = gms_divisor_of((uint32_t)band),
                               .last_band = gms_divisor_of((uint32_t)last_band),
                               .slots = workspace,
                               .tile_m = (uint32_t)tiling.tile_m,
                               .tile_n = (uint32_t)tiling.tile_n,
                               .slots_along_n = slots_along_n(&job->task->gemm),
                               .groups = group_schedule_of(job, tiling, deal)};
}

gms_status gms_launch_reduce(gms_context *gms, const gms_job *job, const gms_schedule_args *schedule,
                             void *stream)
{
    const uint32_t cut_tiles = schedule->tiles - schedule->whole_tiles;
    if (cut_tiles == 0)
        return GMS_OK;
    const gms_kernel_table *table = job->kernel->table->epilogue ? job->kernel->table : &gms_built_in_table;
    const gms_kernel *kernel = gms_find_support_kernel_in(gms, table, "reduce", job->task->accumulator);
    if (!kernel)
        return gms_fail(GMS_ERROR_UNSUPPORTED, "%s has no reduce kernel for %s", gms->device->info.arch,
                        gms_type_name(job->task->accumulator));
    const uint32_t threads = (uint32_t)kernel->info.threads;
    uint32_t teams = 1;
    while (teams * SLOTS_PER_TEAM * cut_tiles < schedule->shares.value && threads / teams > SMALLEST_TEAM)
        teams *= 2;
    const int64_t runs = slot_bytes(job, schedule->tile_m, schedule->tile_n) / RUN_BYTES;
    const uint32_t pieces = (uint32_t)gms_ceil_div(runs, threads / teams);
    const gms_reduce_args args = {
        .m = job->task->gemm.m,
        .n = job->task->gemm.n,
        .out = job->task->gemm.out,
        .schedule = *schedule,
        .team_bits = (uint32_t)__builtin_ctz(teams),
        .shares_per_block = (float)schedule->shares.value / (float)(cut_tiles * schedule->k_blocks.value),
        .pieces_per_tile = gms_divisor_of(pieces),
        .line = gms_divisor_of(schedule->slots_along_n ? schedule->tile_n : schedule->tile_m)};
    const gms_grid grid = {
        .blocks = (uint32_t)gms_min((int64_t)cut_tiles * pieces, gms_most_blocks(gms, job->task->sms)),
        .cluster = 1,
        .shared_bytes = teams > 1 ? (uint32_t)kernel->info.shared_bytes : 0};
    return gms_launch_kernel(gms, kernel, grid, &args, sizeof args, stream);
}
