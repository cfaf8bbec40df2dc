#include "mixes.h"
#include "task.h"

#include <stdio.h>
#include <string.h>

#define T(name) (1U << GMS_##name)

/* A and B are any two of `inputs`; C and D are any two of `outputs`. */
static const struct mix {
    uint32_t inputs, outputs;
    gms_type accumulator;
} mixes[] = {
    {T(F16), T(F16) | T(F32), GMS_F32},
    {T(BF16), T(BF16) | T(F32), GMS_F32},
    {T(F32), T(F32), GMS_F32},
    {T(F64), T(F64), GMS_F64},
    {T(E4M3) | T(E5M2), T(F16) | T(BF16) | T(F32), GMS_F32},
    {T(S8) | T(U8), T(S32), GMS_S32},
    {T(S4) | T(U4), T(S32), GMS_S32},
    {T(B1), T(S32), GMS_S32},
    {T(CF16), T(CF16) | T(CF32), GMS_CF32},
    {T(CF32), T(CF32), GMS_CF32},
    {T(CF64), T(CF64), GMS_CF64},
};

enum { MIX_COUNT = sizeof mixes / sizeof *mixes, SET_BITS = 32, LIST_BYTES = 512 };

static bool has(uint32_t set, gms_type type)
{
    return (uint32_t)type < SET_BITS && (set >> type & 1);
}

gms_type gms_accumulator_of(gms_type a, gms_type b, gms_type d)
{
    for (const struct mix *mix = mixes; mix < mixes + MIX_COUNT; mix++)
        if (has(mix->inputs, a) && has(mix->inputs, b) && has(mix->outputs, d))
            return mix->accumulator;
    return GMS_NO_TYPE;
}

static void append_set(char list[LIST_BYTES], const char *separator, uint32_t set)
{
    for (gms_type type = GMS_NO_TYPE; (int)type < SET_BITS; type++) {
        if (!has(set, type))
            continue;
        const size_t used = strlen(list);
        snprintf(list + used, LIST_BYTES - used, "%s%s", separator, gms_type_name(type));
        separator = "|";
    }
}

__attribute__((cold)) static gms_status refuse_mix(gms_type a, gms_type b, gms_type output, const char *field)
{
    char list[LIST_BYTES] = "";
    for (int i = 0; i < MIX_COUNT; i++) {
        append_set(list, i ? ", " : "", mixes[i].inputs);
        append_set(list, " -> ", mixes[i].outputs);
    }
    return gms_fail(GMS_ERROR_UNSUPPORTED,
                    "a.type is %s, b.type is %s and %s.type is %s; the supported mixes (a and b -> c and d) "
                    "are %s",
                    gms_type_name(a), gms_type_name(b), field, gms_type_name(output), list);
}

gms_status gms_check_mix(gms_type a, gms_type b, gms_type output, const char *field, gms_type *accumulator)
{
    *accumulator = gms_accumulator_of(a, b, output);
    return *accumulator != GMS_NO_TYPE ? GMS_OK : refuse_mix(a, b, output, field);
}
