#include "spec.h"

#include "problem/matrix.h"

bool is_complex(gms_type type)
{
    return type == GMS_CF16 || type == GMS_CF32 || type == GMS_CF64;
}

spec default_spec(void)
{
    return (spec){
        .m = 1024,
        .n = 1024,
        .k = 1024,
        .batch = 1,
        .operands = {{.type = GMS_BF16, .row_major = true}, {.type = GMS_BF16}, {0}, {.type = GMS_BF16}},
        .alpha = {1},
        .workspace_bytes = 1 << 30,
    };
}

void set_scales(spec *to, role role, operand_spec scales, bool zero_points)
{
    to->operands[ROLE_A_SCALES + role] = scales;
    to->operands[ROLE_A_ZERO_POINTS + role] = zero_points ? scales : (operand_spec){0};
}

role owner_of(role role)
{
    if (role < ROLES)
        return role;
    return role == ROLE_A_SCALES || role == ROLE_A_ZERO_POINTS || role == ROLE_A_BIAS ? ROLE_A : ROLE_B;
}

bool spec_reads_c(const spec *spec)
{
    return spec->beta[0] != 0 || spec->beta[1] != 0;
}

void set_bias(spec *to, role side, gms_type type)
{
    to->operands[ROLE_A_BIAS] = to->operands[ROLE_B_BIAS] = (operand_spec){0};
    if (type)
        to->operands[ROLE_A_BIAS + side] = (operand_spec){.type = type,
                                                          .block_rows = side == ROLE_A ? 1 : GMS_ALL,
                                                          .block_cols = side == ROLE_A ? GMS_ALL : 1};
}

bool is_gated(const spec *spec, role side)
{
    return spec->gate &&
           side == (spec->gate == GATE_ROWS || spec->gate == GATE_INTERLEAVED_ROWS ? ROLE_A : ROLE_B);
}

gms_gate gate_layout(const spec *spec)
{
    return spec->gate >= GATE_INTERLEAVED_ROWS ? GMS_GATE_INTERLEAVED
           : spec->gate                        ? GMS_GATE_HALVES
                                               : GMS_NO_GATE;
}

int64_t spec_rows(const spec *spec, role role)
{
    if (role >= ROLES)
        return gms_blocks_along(owner_of(role) == ROLE_A ? spec->m : spec->k,
                                spec->operands[role].block_rows);
    return role == ROLE_B ? spec->k : role != ROLE_A && is_gated(spec, ROLE_A) ? (spec->m + 1) / 2 : spec->m;
}

int64_t spec_cols(const spec *spec, role role)
{
    if (role >= ROLES)
        return gms_blocks_along(owner_of(role) == ROLE_A ? spec->k : spec->n,
                                spec->operands[role].block_cols);
    return role == ROLE_A ? spec->k : role != ROLE_B && is_gated(spec, ROLE_B) ? (spec->n + 1) / 2 : spec->n;
}

double spec_operations(const spec *spec)
{
    const double each = is_complex(spec->operands[ROLE_A].type) ? 8 : 2;
    return each * (double)spec->m * (double)spec->n * (double)spec->k *
           (spec->groups ? 1 : (double)spec->batch);
}
