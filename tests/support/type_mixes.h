/* The mixes of types that tests sweep. */
#pragma once

#include <gemmsmith/gemmsmith.h>
#include <stdbool.h>

typedef struct type_mix {
    gms_type a, b, d;
} type_mix;

/* Every mix that needs no scales to be of use. */
enum { TYPE_MIX_COUNT = 31 };
extern const type_mix type_mixes[TYPE_MIX_COUNT];

/* Mixes that can have scales: each output type, and each type of weights. */
enum { SCALED_MIX_COUNT = 24 };
extern const type_mix scaled_mixes[SCALED_MIX_COUNT];

bool is_weights_mix(type_mix types);

#define FOR_EACH_MIX(mix)                                                                                    \
    for (const type_mix *(mix) = type_mixes; (mix) < type_mixes + TYPE_MIX_COUNT; (mix)++)
#define SAME_TYPES(type) ((type_mix){type, type, type})
#define INTO_F32(type) ((type_mix){type, type, GMS_F32})
