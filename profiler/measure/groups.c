#include "groups.h"

#include <stdlib.h>

bool is_divided(const spec *spec, role role)
{
    const gms_axis lacking = role == ROLE_A ? GMS_AXIS_N : role == ROLE_B ? GMS_AXIS_M : GMS_AXIS_K;
    return spec->groups && spec->groups != lacking;
}

/* Uneven shares are exponentially distributed, so a few groups are large and many nearly empty. */
static double share_of(const spec *spec, int64_t group)
{
    const uint64_t random = scramble((uint64_t)(spec->batch + spec->k) * UINT32_MAX + (uint64_t)group);
    return spec->uneven_groups ? -log(((uint32_t)random + 0.5) * 0x1p-32) : 1;
}

int32_t *draw_group_ends(const spec *spec)
{
    if (!spec->groups)
        return NULL;
    const int64_t size = spec->groups == GMS_AXIS_M   ? spec->m
                         : spec->groups == GMS_AXIS_N ? spec->n
                                                      : spec->k;
    if (size > INT32_MAX)
        die(EXIT_USAGE, "the groups' ends are s32, so their axis may have at most 2^31 - 1 elements");
    double total = 0, so_far = 0;
    for (int64_t group = 0; group < spec->batch; group++)
        total += share_of(spec, group);
    int32_t *ends = allocate(spec->batch, sizeof *ends);
    for (int64_t group = 0; group < spec->batch; group++) {
        so_far += share_of(spec, group);
        ends[group] = (int32_t)lround((double)size * (so_far / total));
    }
    return ends;
}

grouping grouping_of(const spec *spec, const int32_t *ends)
{
    return (grouping){ends, spec->batch, spec->groups == GMS_AXIS_M, spec->groups == GMS_AXIS_N,
                      spec->groups == GMS_AXIS_K};
}
