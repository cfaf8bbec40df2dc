#include "type_mixes.h"

#include "formats.h"

/* clang-format off */
#define BOTH_SIGNS(s, u, d) {s, s, d}, {s, u, d}, {u, s, d}, {u, u, d}
/* clang-format on */

const type_mix type_mixes[TYPE_MIX_COUNT] = {
    {GMS_F16, GMS_F16, GMS_F16},
    {GMS_F16, GMS_F16, GMS_F32},
    {GMS_BF16, GMS_BF16, GMS_BF16},
    {GMS_BF16, GMS_BF16, GMS_F32},
    {GMS_F32, GMS_F32, GMS_F32},
    {GMS_F64, GMS_F64, GMS_F64},
    BOTH_SIGNS(GMS_E4M3, GMS_E5M2, GMS_F16),
    BOTH_SIGNS(GMS_E4M3, GMS_E5M2, GMS_BF16),
    BOTH_SIGNS(GMS_E4M3, GMS_E5M2, GMS_F32),
    BOTH_SIGNS(GMS_S8, GMS_U8, GMS_S32),
    BOTH_SIGNS(GMS_S4, GMS_U4, GMS_S32),
    {GMS_B1, GMS_B1, GMS_S32},
    {GMS_CF16, GMS_CF16, GMS_CF16},
    {GMS_CF16, GMS_CF16, GMS_CF32},
    {GMS_CF32, GMS_CF32, GMS_CF32},
    {GMS_CF64, GMS_CF64, GMS_CF64},
};

const type_mix scaled_mixes[SCALED_MIX_COUNT] = {
    {GMS_S8, GMS_S8, GMS_S8},
    {GMS_U8, GMS_S8, GMS_F16},
    {GMS_S8, GMS_S8, GMS_BF16},
    {GMS_S8, GMS_U8, GMS_F32},
    {GMS_S4, GMS_S4, GMS_S4},
    {GMS_U4, GMS_S4, GMS_S8},
    {GMS_S4, GMS_S4, GMS_F16},
    {GMS_E4M3, GMS_E4M3, GMS_E4M3},
    {GMS_E4M3, GMS_E5M2, GMS_E5M2},
    {GMS_E4M3, GMS_E4M3, GMS_BF16},
    {GMS_E5M2, GMS_E4M3, GMS_F16},
    {GMS_E5M2, GMS_E5M2, GMS_F32},
    {GMS_E4M3, GMS_E4M3, GMS_F32},
    {GMS_E4M3, GMS_E4M3, GMS_F16},
    {GMS_U4, GMS_F16, GMS_F16},
    {GMS_S4, GMS_BF16, GMS_F32},
    {GMS_S8, GMS_F16, GMS_F32},
    {GMS_U8, GMS_BF16, GMS_BF16},
    {GMS_F16, GMS_S4, GMS_F16},
    {GMS_BF16, GMS_U4, GMS_BF16},
    {GMS_BF16, GMS_S8, GMS_BF16},
    {GMS_F16, GMS_U8, GMS_F32},
    {GMS_E4M3FNUZ, GMS_E5M2FNUZ, GMS_E4M3FNUZ},
    {GMS_E5M2FNUZ, GMS_E4M3FNUZ, GMS_BF16},
};

bool is_weights_mix(type_mix types)
{
    return gms_is_integer(gms_format_of(types.a)) != gms_is_integer(gms_format_of(types.b));
}
