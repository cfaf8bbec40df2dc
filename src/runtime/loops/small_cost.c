/* The small loop's cost model. Times are in microseconds. */
#include "problem/mixes.h"
#include "small_plan.h"

#include <math.h>

enum {
    LAUNCH,
    MEGABYTE,
    BLOCK,
    PIECE,
    STEP,
    CHUNK,
    ALIGNED_CHUNK,
    ANY_COPY,
    BANK_TURN,
    STALLS,
    WAVE,
    CROWDING
};

enum { RUN_AS_COPIES = 16 }; /* finding a run takes as long as this many of its copies */

/* What crosses the memory bus for one matrix. A run drags in up to a sector of its gaps, and sectors that
 * are written in part are read first. */
static float bus_bytes(const gms_small_layout *layout)
{
    const gms_small_operand *operand = &layout->operand;
    if (operand->copy == GMS_SMALL_ONE_RUN || operand->matrix_pitch == 0)
        return (float)operand->matrix_pitch;
    const int64_t matrix_spacing = layout->indirect ? operand->run_bytes : operand->matrix_stride;
    const int64_t spacing = operand->runs > 1 ? operand->run_stride : matrix_spacing;
    const bool is_partial = spacing > operand->run_bytes && (spacing | operand->run_bytes) % GMS_SMALL_SECTOR;
    const int64_t bytes = gms_min(spacing, operand->run_bytes + (is_partial ? 2 : 1) * GMS_SMALL_SECTOR);
    const int64_t pointer_bytes = layout->indirect ? sizeof(uint64_t) : 0;
    return (float)(operand->runs * bytes * (layout->written && is_partial ? 2 : 1) + pointer_bytes);
}

/* An SM's time to issue one matrix's copies, beyond that of a group in one run. */
static float copy_us(const gms_small_layout *layout, const float costs[GMS_COST_CONSTANTS])
{
    const gms_small_operand *operand = &layout->operand;
    const float bytes = operand->matrix_pitch ? (float)(operand->runs * operand->run_bytes) : 0;
    if (operand->copy == GMS_SMALL_ANY_RUNS)
        return costs[ANY_COPY] * (bytes / (float)layout->alignment + (float)(RUN_AS_COPIES * operand->runs));
    return operand->copy == GMS_SMALL_ALIGNED_RUNS ? costs[ALIGNED_CHUNK] * bytes / GMS_SMALL_CHUNK : 0;
}

/* The turns that one warp's pieces take at the banks. An mma's loads are counted as if of full lines. */
static float piece_turns(const gms_job *job, const gms_small_plan *plan, int32_t steps)
{
    const gms_kernel_info *info = &job->kernel->info;
    const gms_small_layout *layouts = plan->layouts;
    const float words = fmaxf((float)job->task->gemm.a.bits / 32, 1);
    const float share = gms_small_uses_mma(info) ? words / GMS_SMALL_LANES : 1;
    const int32_t loads =
        info->warp[0] * layouts[GMS_SMALL_A].turns + info->warp[1] * layouts[GMS_SMALL_B].turns;
    const int32_t stores =
        info->warp[0] * info->warp[1] * (layouts[GMS_SMALL_C].turns + layouts[GMS_SMALL_D].turns);
    return share * (float)(steps * info->instruction[2] * loads + stores);
}

/* Like the largest of the times, but more if others come close: blocks overlap them only in part. */
static float overlapped(float a, float b, float c, float d)
{
    return sqrtf(sqrtf(a * a * a * a + b * b * b * b + c * c * c * c + d * d * d * d));
}

/* Memory, instruction issue and the banks of shared memory each limit the speed. So does the time that a
 * block takes from start to end, of which the first wave's is all exposed. */
float gms_small_predict(const gms_job *job, const float costs[GMS_COST_CONSTANTS])
{
    const gms_kernel_info *info = &job->kernel->info;
    const gms_gemm_args *gemm = &job->task->gemm;
    gms_small_plan plan;
    gms_small_make_plan(job, &plan);
    float bytes = 0;
    float copies_us = 0;
    for (int i = 0; i < GMS_SMALL_OPERANDS; i++) {
        bytes += bus_bytes(&plan.layouts[i]);
        copies_us += gms_small_has_buffer(job, i) ? copy_us(&plan.layouts[i], costs) : 0;
    }

    const int32_t block_warps = info->threads / job->kernel->arch->lanes;
    const int32_t busy_warps =
        gms_small_ceil_div(plan.round * plan.pieces, gms_small_pieces_per_warp(job->kernel));
    const int32_t steps = gms_small_ceil_div((int32_t)gemm->k, info->instruction[2]);
    const float rounds = (float)gms_small_ceil_div(plan.group, plan.round);
    const float chunks = (float)(plan.first_bytes + (plan.group - 1) * plan.later_bytes) / GMS_SMALL_CHUNK;
    const float moving_us = costs[BLOCK] + chunks * costs[CHUNK] + (float)plan.group * copies_us;
    const float pieces_us = rounds * (costs[PIECE] + (float)steps * costs[STEP]);

    /* For one group. Each of its chunks crosses the banks twice, eight at a turn. */
    const float issue_us = moving_us + (float)busy_warps * pieces_us;
    const float banks_us =
        costs[BANK_TURN] * (rounds * (float)busy_warps * piece_turns(job, &plan, steps) + chunks / 4);
    const float one_warp_us =
        moving_us / (float)block_warps + (float)gms_small_ceil_div(busy_warps, block_warps) * pieces_us;

    const float groups = ceilf((float)gemm->batch / (float)(plan.group * job->task->sms)); /* of one SM */
    const float waves = fmaxf(groups / (float)plan.blocks_per_sm, 1);
    const float busy_us = fmaxf(issue_us, banks_us);
    const float exposed_us = costs[STALLS] * one_warp_us + costs[CROWDING] * groups / waves * busy_us;
    const float latency_us = (waves - 1) * (costs[WAVE] + costs[STALLS] * one_warp_us + busy_us);
    const float memory_us = costs[MEGABYTE] * 1e-6F * bytes * (float)gemm->batch;
    return costs[LAUNCH] + exposed_us +
           overlapped(memory_us, groups * issue_us, groups * banks_us, latency_us);
}

/* The issue slots of one warp's step along k, as measured on an H100. An mma's include its gathers. */
static float step_slots(const gms_kernel *kernel, float loads, float sums)
{
    const gms_kernel_info *info = &kernel->info;
    const float f64_slowdown = fmaxf(64 / kernel->arch->rates.f64_fma, 1);
    const bool is_double = info->accumulator == GMS_F64 || info->accumulator == GMS_CF64;
    const float mma_slots = is_double ? (float)info->instruction[2] * f64_slowdown : 4.4F;
    const float fma_slots = is_double ? 2.8F * f64_slowdown : 1.33F;
    const float products = gms_is_complex((gms_type)info->type) ? 4 * sums : sums;
    const float load_slots = info->type == info->accumulator ? 0.22F : 1.2F;
    return 5 + load_slots * loads + (gms_small_uses_mma(info) ? mma_slots : fma_slots) * products;
}

void gms_small_guess_costs(const gms_kernel *kernel, float costs[GMS_COST_CONSTANTS])
{
    const float slot_us =
        1.0F / (4 * kernel->arch->rates.megahertz); /* an SM issues for four warps in each cycle */
    const gms_kernel_info *info = &kernel->info;
    const float lanes = gms_small_uses_mma(info) ? (float)kernel->arch->lanes : 1;
    const float sums = (float)(info->warp[0] * info->warp[1]) / lanes;
    const float loads = (float)((info->warp[0] + info->warp[1]) * info->instruction[2]) / lanes;
    const float parts = gms_is_complex((gms_type)info->type) ? 2 : 1;
    costs[LAUNCH] = 2.37F;
    costs[MEGABYTE] = 0.98F * gms_memory_us_per_megabyte(kernel->arch);
    costs[BLOCK] = slot_us * (46 + 0.5F * sums) * (float)info->threads / (float)kernel->arch->lanes;
    costs[PIECE] = slot_us * (39 + 3.3F * sums * parts);
    costs[STEP] = slot_us * step_slots(kernel, loads, sums);
    costs[CHUNK] = slot_us * 0.23F;
    costs[ALIGNED_CHUNK] = slot_us * 0.1F;
    costs[ANY_COPY] = slot_us * 0.8F;
    costs[BANK_TURN] = slot_us * 2.6F;
    costs[STALLS] = 3.4F;
    costs[WAVE] = 2.6F;
    costs[CROWDING] = 0.56F;
}
