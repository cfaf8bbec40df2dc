#include "trial.h"

#include "custom.h"
#include "error.h"
#include "expected.h"
#include "gpu.h"
#include "groups.h"

#include <stdlib.h>

enum {
    COLD_BYTES = 200000000,
    MOST_SETS = 200,
    /* A simulator poisons what it allocates, so a larger workspace is left to the pool, which takes only
     * what a call needs. */
    LARGEST_SIMULATED_WORKSPACE = 64 << 20
};

static int64_t bytes_apart(const region *region)
{
    return (region_bytes(region) + GUARD_BYTES - 1) / GUARD_BYTES * GUARD_BYTES;
}

static bool has_operand(const trial *trial, role role)
{
    return trial->spec.operands[role].type != GMS_NO_TYPE;
}

static void fill(const rig *rig, fill_args args)
{
    const int64_t units = units_in(&args.target);
    if (rig->gpu) {
        launch_check(rig->gpu, CHECK_FILL, units * args.copies, &args, sizeof args);
        return;
    }
    char *device = (char *)args.target.address, *host = allocate(region_bytes(&args.target), 1);
    args.target.address = (uint64_t)host;
    for (int64_t unit = 0; unit < units; unit++)
        fill_unit(&args, 0, unit);
    must(gms_upload(rig->gms, device, host, region_bytes(&args.target)));
    free(host);
}

/* Scales bring integers to about the size of normal numbers, so that results are in any output's range. */
static double size_of_scales(const trial *trial, role role)
{
    const number_format scaled = trial->regions[owner_of(role)].format;
    return scaled.exponent_bits ? 1 : 2 / (scaled.largest + 1);
}

static content content_of(const trial *trial, role role)
{
    const bool is_c = role == (has_operand(trial, ROLE_C) ? ROLE_C : ROLE_D);
    if (role >= ROLE_A_BIAS)
        return trial->spec.data;
    if (role >= ROLE_A_ZERO_POINTS)
        return CONTENT_INTEGERS;
    if (role >= ROLE_A_SCALES)
        return trial->spec.data == CONTENT_INTEGERS ? CONTENT_POWERS : CONTENT_SCALES;
    return role <= ROLE_B || (is_c && spec_reads_c(&trial->spec)) ? trial->spec.data : CONTENT_POISON;
}

void fill_operand(const trial *trial, role role, int sets)
{
    const region *region = &trial->regions[role];
    fill(trial->rig, (fill_args){.target = *region,
                                 .copies = sets,
                                 .bytes_apart = bytes_apart(region),
                                 .seed = scramble(role + (uint64_t)trial->rig->method.seed * ALL_ROLES),
                                 .content = content_of(trial, role),
                                 .size = size_of_scales(trial, role)});
}

region copy_on_host(const trial *trial, role role)
{
    region copy = trial->regions[role];
    void *data = allocate(region_bytes(&copy), 1);
    download(trial->rig, data, (void *)copy.address, region_bytes(&copy));
    copy.address = (uint64_t)data;
    return copy;
}

void fill_memory(const rig *rig, void *address, int64_t bytes, content content)
{
    const region words = {.address = (uint64_t)address,
                          .scalars = bytes / (int64_t)sizeof(double),
                          .format = {.bits = 64, .exponent_bits = 11},
                          .parts = 1};
    if (address && words.scalars > 0)
        fill(rig, (fill_args){.target = words, .copies = 1, .content = content});
}

/* The operands of an empty group are never read. */
static int64_t products_in_use(const spec *spec)
{
    int32_t *ends = spec->groups == GMS_AXIS_K ? NULL : draw_group_ends(spec);
    int64_t used = spec->batch;
    for (int64_t group = 0; ends && group < spec->batch; group++)
        used -= ends[group] == (group ? ends[group - 1] : 0);
    free(ends);
    return used;
}

static int sets_to_stay_cold(const trial *trial)
{
    const int64_t used = products_in_use(&trial->spec);
    int64_t bytes = 0;
    for (role role = 0; role < ALL_ROLES; role++) {
        const region *region = &trial->regions[role];
        if (has_operand(trial, role) && (role != ROLE_C || spec_reads_c(&trial->spec)))
            bytes += bytes_of(region, region->rows * region->cols *
                                          (region->matrices < used ? region->matrices : used));
    }
    return (int)fmin(MOST_SETS, ceil((double)COLD_BYTES / (double)bytes));
}

static gms_status upload_pointers(const trial *trial, role role)
{
    const region *region = &trial->regions[role];
    const int64_t each = pointer_count(region), count = trial->sets * each,
                  bytes = count * (int64_t)sizeof(uint64_t);
    GMS_TRY(reserve(trial->rig, BUFFER_POINTERS + role, bytes));
    uint64_t *pointers = allocate(count, sizeof *pointers);
    for (int set = 0; set < trial->sets; set++)
        list_pointers(region, region->address + set * bytes_apart(region), pointers + set * each);
    must(gms_upload(trial->rig->gms, trial->rig->buffers[BUFFER_POINTERS + role].address, pointers, bytes));
    free(pointers);
    return GMS_OK;
}

static gms_status set_up_operand(trial *trial, role role)
{
    region *region = &trial->regions[role];
    GMS_TRY(reserve(trial->rig, role, (trial->sets - 1) * bytes_apart(region) + region_bytes(region)));
    region->address = (uint64_t)trial->rig->buffers[role].address;
    fill_operand(trial, role, trial->sets);
    return trial->spec.operands[role].batching == BATCH_POINTERS ? upload_pointers(trial, role) : GMS_OK;
}

static gms_status upload_group_ends(const trial *trial)
{
    const int64_t bytes = trial->spec.batch * (int64_t)sizeof(int32_t);
    GMS_TRY(reserve(trial->rig, BUFFER_GROUP_ENDS, bytes));
    int32_t *ends = draw_group_ends(&trial->spec);
    must(gms_upload(trial->rig->gms, trial->rig->buffers[BUFFER_GROUP_ENDS].address, ends, bytes));
    free(ends);
    return GMS_OK;
}

/* Each set is packed from its own operands, which stay for the check. */
static gms_status pack_weights(trial *trial)
{
    gms_problem problem = trial_problem(trial, 0);
    GMS_TRY(gms_packed_bytes(weights_of(&problem), problem.batch, &trial->packed_bytes));
    GMS_TRY(reserve(trial->rig, BUFFER_PACKED_WEIGHTS, trial->sets * trial->packed_bytes));
    gms_matrix packed = {0};
    for (int set = trial->sets - 1; set >= 0; set--) {
        char *memory = trial->rig->buffers[BUFFER_PACKED_WEIGHTS].address + set * trial->packed_bytes;
        problem = trial_problem(trial, set);
        GMS_TRY((problem.gate == GMS_GATE_HALVES ? gms_pack_gated : gms_pack)(
            trial->rig->gms, weights_of(&problem), problem.batch, memory, &packed, trial->rig->stream));
    }
    trial->packed_weights = packed;
    return GMS_OK;
}

gms_status set_up_trial(rig *rig, const spec *spec, bool timed, trial *trial)
{
    *trial = (struct trial){.rig = rig, .spec = spec_for(rig->gms, spec), .sets = 1};
    GMS_TRY(lay_out(spec, rig->exact_buffers, trial->regions));
    if (timed && rig->gpu)
        trial->sets = rig->method.sets ? rig->method.sets : sets_to_stay_cold(trial);
    for (role role = 0; role < ALL_ROLES; role++)
        if (has_operand(trial, role))
            GMS_TRY(set_up_operand(trial, role));
    if (!has_operand(trial, ROLE_C))
        trial->regions[ROLE_C] = trial->regions[ROLE_D];
    if (spec->workspace_bytes > 0 && (rig->gpu || spec->workspace_bytes <= LARGEST_SIMULATED_WORKSPACE)) {
        GMS_TRY(reserve(rig, BUFFER_WORKSPACE, spec->workspace_bytes));
        trial->workspace = rig->buffers[BUFFER_WORKSPACE].address;
    }
    if (spec->groups)
        GMS_TRY(upload_group_ends(trial));
    if (trial->spec.packs_weights)
        GMS_TRY(pack_weights(trial));
    return spec->epilogue ? compute_custom_expected(trial) : compute_expected(trial);
}

gms_problem trial_problem(const trial *trial, int set)
{
    region regions[ALL_ROLES];
    char *pointers[ALL_ROLES] = {0};
    for (role role = 0; role < ALL_ROLES; role++) {
        regions[role] = trial->regions[role];
        if (regions[role].address)
            regions[role].address += set * bytes_apart(&regions[role]);
        if (has_operand(trial, role) && trial->spec.operands[role].batching == BATCH_POINTERS)
            pointers[role] = trial->rig->buffers[BUFFER_POINTERS + role].address +
                             set * pointer_count(&regions[role]) * sizeof(void *);
    }
    gms_problem problem = problem_on(&trial->spec, regions, pointers);
    problem.workspace = trial->workspace;
    if (trial->spec.epilogue)
        add_custom_epilogue(&trial->spec, trial->rig->buffers[BUFFER_VECTORS].address, &problem);
    if (trial->spec.groups)
        problem.group_ends = (int32_t *)trial->rig->buffers[BUFFER_GROUP_ENDS].address;
    if (trial->packed_weights.type) {
        gms_matrix *weights = weights_of(&problem);
        *weights = trial->packed_weights;
        weights->data = (const char *)weights->data + set * trial->packed_bytes;
    }
    return problem;
}

static gms_status call_library(const contender *contender, const trial *trial, int set)
{
    gms_problem problem = trial_problem(trial, set);
    problem.kernel = contender->variant;
    return gms_gemm(trial->rig->gms, &problem, trial->rig->stream);
}

contender unpinned_contender(const gms_variant_info *pick)
{
    return (contender){.call = call_library, .workspace_bytes = pick->workspace_bytes};
}

contender pinned_contender(const gms_variant_info *variant)
{
    contender pinned = unpinned_contender(variant);
    pinned.variant = variant->name;
    return pinned;
}
