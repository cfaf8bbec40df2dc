#include "mixes.h"

#define T(name) (1U << GMS_##name)

#define FLOATS (T(F16) | T(BF16) | T(F32))
#define FP8 (T(E4M3) | T(E5M2))
#define FNUZ (T(E4M3FNUZ) | T(E5M2FNUZ))
#define INT8 (T(S8) | T(U8))
#define INT4 (T(S4) | T(U4))

/* A and B are any two of `inputs`, or one of them and one of `weights` if there are any. C and D are any two
 * of `outputs`. */
static const struct mix {
    uint32_t inputs, weights, outputs;
    gms_type accumulator;
} mixes[] = {
    {T(F16), 0, T(F16) | T(F32), GMS_F32},
    {T(BF16), 0, T(BF16) | T(F32), GMS_F32},
    {T(F32), 0, T(F32), GMS_F32},
    {T(F64), 0, T(F64), GMS_F64},
    {FP8, 0, FLOATS | FP8, GMS_F32},
    {FNUZ, 0, FLOATS | FNUZ, GMS_F32},
    {INT8, 0, T(S32), GMS_S32},
    {INT8, 0, FLOATS | T(S8), GMS_S32},
    {INT4, 0, T(S32), GMS_S32},
    {INT4, 0, FLOATS | T(S8) | T(S4), GMS_S32},
    {T(B1), 0, T(S32), GMS_S32},
    {T(F16), INT8 | INT4, T(F16) | T(F32), GMS_F32},
    {T(BF16), INT8 | INT4, T(BF16) | T(F32), GMS_F32},
    {T(CF16), 0, T(CF16) | T(CF32), GMS_CF32},
    {T(CF32), 0, T(CF32), GMS_CF32},
    {T(CF64), 0, T(CF64), GMS_CF64},
};

enum { MIX_COUNT = sizeof mixes / sizeof *mixes, SET_BITS = 32, LIST_BYTES = 640 };

static bool has(uint32_t set, gms_type type)
{
    return (uint32_t)type < SET_BITS && (set >> type & 1);
}

static bool has_inputs(const struct mix *mix, gms_type a, gms_type b)
{
    const uint32_t others = mix->weights ? mix->weights : mix->inputs;
    return (has(mix->inputs, a) && has(others, b)) || (has(others, a) && has(mix->inputs, b));
}

gms_type gms_accumulator_of(gms_type a, gms_type b, gms_type d)
{
    for (const struct mix *mix = mixes; mix < mixes + MIX_COUNT; mix++)
        if (has_inputs(mix, a, b) && has(mix->outputs, d))
            return mix->accumulator;
    return GMS_NO_TYPE;
}

static void append_set(char list[LIST_BYTES], const char *separator, uint32_t set)
{
    for (gms_type type = GMS_NO_TYPE; (int)type < SET_BITS; type++) {
        if (!has(set, type))
            continue;
        gms_append(list, LIST_BYTES, "%s%s", separator, gms_type_name(type));
        separator = "|";
    }
}

__attribute__((cold)) static gms_status refuse_mix(gms_type a, gms_type b, gms_type output, const char *field)
{
    char list[LIST_BYTES] = "";
    for (int i = 0; i < MIX_COUNT; i++) {
        append_set(list, i ? ", " : "", mixes[i].inputs);
        append_set(list, " with ", mixes[i].weights);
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
