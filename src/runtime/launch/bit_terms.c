#include "bit_terms.h"
#include "args/count.h"
#include "tma.h"

enum { LANE_BYTES = 64, MOST_TEAM_BITS = 5 };

static int64_t rows_to_count(const gms_view *view, int64_t rows, int64_t batch)
{
    return view->batch_stride ? rows * batch : rows;
}

int64_t gms_bit_term_bytes(const gms_task *task)
{
    const gms_gemm_args *gemm = &task->gemm;
    if (task->bit_op == GMS_BIT_AND)
        return 0;
    const int64_t rows =
        rows_to_count(&gemm->a, gemm->m, gemm->batch) + rows_to_count(&gemm->b, gemm->n, gemm->batch);
    return gms_round_up(rows * (int64_t)sizeof(uint32_t), GMS_WORKSPACE_ALIGNMENT);
}

static gms_counted_rows counted_rows(const gms_gemm_args *gemm, const gms_view *view, int64_t rows,
                                     uint64_t to)
{
    const gms_tensor tensor = gms_tensor_of(view, rows, gemm->k, gemm->batch, GMS_TMA_ALONG_COLUMNS);
    return (gms_counted_rows){.from = tensor.address,
                              .row_stride = tensor.byte_stride[0],
                              .batch_stride = tensor.byte_stride[1],
                              .to = to,
                              .rows = (uint64_t)rows,
                              .total = (uint64_t)rows_to_count(view, rows, gemm->batch)};
}

gms_status gms_launch_bit_terms(gms_context *gms, const gms_task *task, uint64_t workspace, void *stream,
                                gms_bit_terms *terms)
{
    if (task->bit_op == GMS_BIT_AND)
        return GMS_OK;
    const gms_kernel *kernel = gms_find_support_kernel(gms, "count", GMS_B1);
    if (!kernel)
        return gms_fail(GMS_ERROR_UNSUPPORTED, "%s has no kernel that counts bits", gms->device->info.arch);
    const gms_gemm_args *gemm = &task->gemm;
    const bool signs = task->bit_op == GMS_BIT_SIGNS;
    gms_count_args args = {.row_bytes = (uint32_t)gms_ceil_div(gemm->k, 8), .weight = signs ? -2U : 1};
    gms_counted_rows *a = &args.operands[0], *b = &args.operands[1];
    *a = counted_rows(gemm, &gemm->a, gemm->m, workspace);
    *b = counted_rows(gemm, &gemm->b, gemm->n, workspace + a->total * sizeof(uint32_t));
    a->first = signs ? (uint32_t)gemm->k : 0;
    *terms = (gms_bit_terms){a->to, b->to, -2U * args.weight};

    while (args.team_bits < MOST_TEAM_BITS && (uint32_t)LANE_BYTES << args.team_bits < args.row_bytes)
        args.team_bits++;
    const int64_t blocks =
        gms_ceil_div((int64_t)(a->total + b->total), kernel->info.threads >> args.team_bits);
    const gms_grid grid = {.blocks = (uint32_t)gms_min(blocks, gms_most_blocks(gms, task->sms)),
                           .cluster = 1};
    return gms_launch_kernel(gms, kernel, grid, &args, sizeof args, stream);
}
