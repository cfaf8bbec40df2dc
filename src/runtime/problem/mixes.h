/* Which types may be multiplied together, and into what. */
#pragma once

#include "error.h"

/* The accumulator for these types, or GMS_NO_TYPE if the mix is not supported. */
gms_type gms_accumulator_of(gms_type a, gms_type b, gms_type d);

/* Finds the accumulator for A, B and `output`, which `field` names; or fails with the supported mixes. */
gms_status gms_check_mix(gms_type a, gms_type b, gms_type output, const char *field, gms_type *accumulator);

static inline bool gms_is_fp8(int32_t type)
{
    return type == GMS_E4M3 || type == GMS_E5M2 || type == GMS_E4M3FNUZ || type == GMS_E5M2FNUZ;
}

static inline bool gms_is_quantised(int32_t type)
{
    return type == GMS_S8 || type == GMS_U8 || type == GMS_S4 || type == GMS_U4;
}

static inline bool gms_is_complex(gms_type type)
{
    return type == GMS_CF16 || type == GMS_CF32 || type == GMS_CF64;
}
