#include "route.h"
#include "problem/custom.h"
#include "problem/fused.h"
#include "problem/groups.h"
#include "problem/scales.h"
#include "tma.h"
#include "weights/reorder.h"

enum {
    PANEL_GRAIN = 64,        /* rows: panels keep the operands' alignment */
    LONGEST_PANEL = 1 << 30, /* keeps coordinates and tile counts in 32 bits */
    SMALLEST_TILE = 8,
    LARGEST_TILE = 256
};

static gms_panel whole_panel(const gms_task *task)
{
    return (gms_panel){task->gemm.m, task->gemm.n, task->gemm.batch};
}

/* Narrows a view to `size`, from `at` on; m counts its rows and n its columns. It stays in normal form. */
static void narrow(gms_view *view, gms_panel at, gms_panel size)
{
    const int64_t elements =
        at.m * view->row_stride + at.n * view->col_stride + at.batch * view->batch_stride;
    if (view->indirect)
        view->address += (uint64_t)at.batch * sizeof(uint64_t);
    if (view->indirect || view->bits < 8)
        view->offset += elements;
    else
        view->address += (uint64_t)elements * (view->bits / 8U);
    view->row_stride = size.m > 1 ? view->row_stride : 0;
    view->col_stride = size.n > 1 ? view->col_stride : 0;
    view->batch_stride = size.batch > 1 ? view->batch_stride : 0;
}

/* The part of C and D that a part of the product gives. */
static gms_panel halved(const gms_fused_args *fused, gms_panel part)
{
    return (gms_panel){gms_halved(fused, GMS_SIDE_M, part.m), gms_halved(fused, GMS_SIDE_N, part.n),
                       part.batch};
}

/* What the kernel's feed asks of operand `i`. A load can start at any line but not anywhere inside one, so
 * the groups' axis must cross the lines. Narrower types lie along k in any case. */
static gms_feed feed_of_operand(const gms_task *task, int i, gms_feed feed)
{
    const uint32_t axis = (i == 0 ? task->gemm.a : task->gemm.b).bits >= 16 ? task->groups.axis : GMS_NO_AXIS;
    if (axis == GMS_AXIS_K)
        return GMS_FEED_B_ALONG_N;
    if (axis == (i == 0 ? GMS_AXIS_M : GMS_AXIS_N))
        return GMS_FEED_B_ALONG_K;
    return i == 0 ? GMS_FEED_TMA : feed;
}

/* Narrows the task to the panel that starts `at`, and puts its packed operands at the workspace's start. */
static void stage(const gms_task *task, gms_panel at, gms_panel size, uint64_t workspace, gms_staged *staged)
{
    staged->task = *task;
    gms_gemm_args *gemm = &staged->task.gemm;
    gemm->m = gms_min(size.m, gemm->m - at.m);
    gemm->n = gms_min(size.n, gemm->n - at.n);
    gemm->batch = gms_min(size.batch, gemm->batch - at.batch);
    gms_fused_args *fused = &gemm->out.fused;
    const gms_panel from = fused->operand_apart ? halved(fused, at) : at;
    narrow(&gemm->a, (gms_panel){from.m, 0, at.batch}, (gms_panel){gemm->m, gemm->k, gemm->batch});
    narrow(&gemm->b, (gms_panel){from.n, 0, at.batch}, (gms_panel){gemm->n, gemm->k, gemm->batch});
    narrow(&gemm->out.c, halved(fused, at), halved(fused, whole_panel(&staged->task)));
    narrow(&gemm->out.d, halved(fused, at), halved(fused, whole_panel(&staged->task)));
    gms_advance_bias(fused, at.m, at.n, at.batch);
    gms_advance_custom(&fused->custom, at.m, at.n, at.batch);
    gms_advance_scales(&staged->task, at.m, at.n, at.batch);
    gms_advance_groups(&staged->task.groups, at.m, at.n, at.batch);

    staged->pack_bytes = 0;
    for (int i = 0; i < 2; i++) {
        if (!staged->packs[i])
            continue;
        gms_view *view = i == 0 ? &gemm->a : &gemm->b;
        gms_packing *packing = &staged->packings[i];
        const bool in_halves = gms_lies_in_halves(fused, i == 0 ? GMS_SIDE_M : GMS_SIDE_N);
        const uint64_t order = i == 0 ? 0 : gms_order_of(&task->gemm);
        const gms_feed feed =
            order || in_halves ? GMS_FEED_B_ALONG_K : feed_of_operand(task, i, staged->feed);
        *packing = gms_lay_out_operand(view, i == 0 ? gemm->m : gemm->n, gemm->k, gemm->batch, feed);
        packing->order = order;
        gms_place_packing(packing, workspace + (uint64_t)staged->pack_bytes);
        if (in_halves) {
            packing->second_half = fused->second_half;
            fused->operand_apart = false;
        }
        if (packing->pieces.count)
            staged->task.b_pieces = packing->pieces;
        else
            *view = packing->to;
        /* A short panel keeps the place of a full one, so that the other operand need not move. */
        const bool full = gemm->m == size.m && gemm->n == size.n && gemm->batch == size.batch;
        const gms_view *source = i == 0 ? &task->gemm.a : &task->gemm.b;
        const int64_t bytes =
            full ? packing->bytes
                 : gms_lay_out_operand(source, i == 0 ? size.m : size.n, gemm->k, size.batch, feed).bytes;
        staged->pack_bytes += gms_round_up(bytes, GMS_WORKSPACE_ALIGNMENT);
    }
}

/* ---- Fitting panels ---- */

static bool halve(int64_t *size, int64_t grain)
{
    if (*size <= grain)
        return false;
    *size = gms_round_up(gms_ceil_div(*size, 2), grain);
    return true;
}

static bool too_many_tiles(const gms_task *task, gms_panel panel)
{
    if (gms_groups_share_d(task)) { /* each group adds at most one line of tiles */
        *(task->groups.axis == GMS_AXIS_M ? &panel.m : &panel.n) += SMALLEST_TILE * panel.batch;
        panel.batch = 1;
    }
    const double tiles =
        (double)gms_ceil_div(panel.m, SMALLEST_TILE) * (double)gms_ceil_div(panel.n, SMALLEST_TILE);
    return tiles * (double)panel.batch > LONGEST_PANEL || panel.m > LONGEST_PANEL || panel.n > LONGEST_PANEL;
}

/* Cuts the batch first, then the operand whose copy is larger. False if nothing can be cut. */
static bool shrink_for_workspace(const gms_staged *staged, gms_panel *panel)
{
    const int64_t a_bytes = staged->packs[0] && panel->m > PANEL_GRAIN ? staged->packings[0].bytes : 0;
    const int64_t b_bytes = staged->packs[1] && panel->n > PANEL_GRAIN ? staged->packings[1].bytes : 0;
    for (int i = 0; i < 2; i++)
        if (staged->packs[i] && staged->packings[i].batch > 1)
            return halve(&panel->batch, 1);
    int64_t *side = a_bytes >= b_bytes ? &panel->m : &panel->n;
    return (a_bytes || b_bytes) && (halve(side, LARGEST_TILE) || halve(side, PANEL_GRAIN));
}

/* The packings that are in use, side by side. */
static const gms_packing *packings_of(const gms_staged *staged, const bool wanted[2], int *count)
{
    *count = wanted[0] + wanted[1];
    return &staged->packings[wanted[0] ? 0 : 1];
}

static bool needs_packing(const gms_view *view, int64_t rows, int64_t k, int64_t batch, gms_feed feed)
{
    if (feed == GMS_FEED_B_ALONG_K)
        return gms_tma_order_of(view, rows, k, batch, false) != GMS_TMA_ALONG_COLUMNS;
    if (feed == GMS_FEED_B_ALONG_N)
        return gms_tma_order_of(view, rows, k, batch, false) != GMS_TMA_ALONG_ROWS;
    if (gms_pieces_in(feed))
        return true;
    return !view->packing &&
           (gms_packed_bits(view) != view->bits || !gms_tensor_cores_read(view, rows, k, batch));
}

void gms_plan_approach(const gms_context *gms, const gms_task *task, bool swap, gms_feed feed,
                       bool reads_halves, gms_approach *approach)
{
    const gms_task oriented = swap ? gms_swapped_task(task) : *task;
    const gms_gemm_args *gemm = &oriented.gemm;
    gms_panel panel = whole_panel(&oriented);
    while (too_many_tiles(&oriented, panel))
        if (!halve(&panel.batch, 1))
            halve(panel.m > panel.n ? &panel.m : &panel.n, PANEL_GRAIN);

    gms_staged *first = &approach->first;
    const bool may_pack = feed != GMS_FEED_IN_PLACE && gemm->k > 0;
    first->feed = feed;
    for (int i = 0; i < 2; i++)
        first->packs[i] =
            may_pack && needs_packing(i == 0 ? &gemm->a : &gemm->b, i == 0 ? panel.m : panel.n, gemm->k,
                                      panel.batch, feed_of_operand(&oriented, i, feed));
    first->packs[1] |= gms_order_of(gemm) != 0;
    const bool packs_halves =
        gemm->out.fused.operand_apart &&
        !(reads_halves && (!may_pack || gms_tma_interleaves(&oriented, panel.m, panel.n, panel.batch)));
    first->packs[gemm->out.fused.gate == GMS_SIDE_N] |= packs_halves;
    do
        stage(&oriented, (gms_panel){0}, panel, 0, first);
    while (first->pack_bytes > task->workspace_limit && shrink_for_workspace(first, &panel));

    approach->refusal = first->pack_bytes > task->workspace_limit
                            ? "an operand must be packed, and the workspace is too small for that"
                            : NULL;
    if (gms_lies_in_halves(&gemm->out.fused, GMS_SIDE_N) && gms_pieces_in(feed))
        approach->refusal = "an operand in halves cannot be cut into pieces";
    if (packs_halves && !may_pack && gms_packed_bits(&gemm->a) != gemm->a.bits)
        approach->refusal = "interleaving the halves would widen the 4-bit operand";
    approach->reads_halves = reads_halves;
    approach->panels = gms_ceil_div(gemm->m, panel.m) * gms_ceil_div(gemm->n, panel.n) *
                       gms_ceil_div(gemm->batch, panel.batch);
    int count;
    const gms_packing *packings = packings_of(first, first->packs, &count);
    first->pack_us = count ? gms_predict_pack(gms, packings, count, task->sms) : 0;
}

/* What suits the starts of the first two panels suits their multiples. Only the last has another size. */
const char *gms_refuse_later_panels(const gms_task *task, bool swap, const gms_approach *approach,
                                    gms_job job)
{
    const gms_task oriented = swap ? gms_swapped_task(task) : *task;
    const gms_panel size = whole_panel(&approach->first.task), whole = whole_panel(&oriented);
    const gms_panel last = {(whole.m - 1) / size.m * size.m, (whole.n - 1) / size.n * size.n,
                            (whole.batch - 1) / size.batch * size.batch};
    const gms_panel second = {gms_min(size.m, last.m), gms_min(size.n, last.n),
                              gms_min(size.batch, last.batch)};
    gms_staged staged = approach->first;
    job.task = &staged.task;
    const char *refusal = NULL;
    for (int i = 0; i < 2 && !refusal; i++) {
        stage(&oriented, i == 0 ? second : last, size, 0, &staged);
        refusal = job.kernel->loop->refuse(&job);
    }
    return refusal;
}

int64_t gms_least_pack_bytes(const gms_task *task)
{
    enum { LINE_BITS = 1024 };
    const int64_t bits = gms_max(gms_packed_bits(&task->gemm.a), gms_packed_bits(&task->gemm.b));
    const int64_t row_bytes = gms_round_up(task->gemm.k * bits, LINE_BITS) / 8;
    const int64_t bytes = gms_round_up(PANEL_GRAIN * row_bytes, GMS_WORKSPACE_ALIGNMENT);
    return bytes + (int64_t)((double)bytes * gms_most_growth(&task->gemm.b));
}

/* ---- Running ---- */

static bool same_source(const gms_view *a, const gms_view *b)
{
    return a->address == b->address && a->offset == b->offset;
}

/* `copies` are the packings that the workspace holds; one that is already there is not made again. */
static gms_status pack_changed(gms_context *gms, const gms_staged *staged, gms_packing copies[2],
                               void *stream)
{
    bool wanted[2];
    for (int i = 0; i < 2; i++) {
        const gms_packing *packing = &staged->packings[i];
        wanted[i] = staged->packs[i] &&
                    (!same_source(&packing->from, &copies[i].from) || packing->rows != copies[i].rows);
        if (wanted[i])
            copies[i] = *packing;
    }
    int count;
    const gms_packing *packings = packings_of(staged, wanted, &count);
    return count ? gms_launch_pack(gms, packings, count, staged->task.sms, stream) : GMS_OK;
}

gms_status gms_run_route(gms_context *gms, const gms_task *task, const gms_route *route, uint64_t workspace,
                         void *stream)
{
    const gms_task oriented = route->variant.swap ? gms_swapped_task(task) : *task;
    const gms_panel size = route->panel, whole = whole_panel(&oriented);
    gms_staged staged;
    staged.feed = gms_feed_of(route->variant.kernel);
    staged.packs[0] = route->packs[0];
    staged.packs[1] = route->packs[1];
    gms_packing copies[2] = {0};
    const gms_job job = {gms, route->variant.kernel, &staged.task, route->variant.options};
    gms_panel at;
    for (at.batch = 0; at.batch < whole.batch; at.batch += size.batch) {
        for (at.n = 0; at.n < whole.n; at.n += size.n) {
            for (at.m = 0; at.m < whole.m; at.m += size.m) {
                stage(&oriented, at, size, workspace, &staged);
                GMS_TRY(pack_changed(gms, &staged, copies, stream));
                GMS_TRY(job.kernel->loop->launch(gms, &job, workspace + (uint64_t)staged.pack_bytes, stream));
            }
        }
    }
    return GMS_OK;
}
