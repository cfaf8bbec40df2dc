/* Reading cuBLASLt's descriptors, so that no attribute is overlooked: not even one newer than this code. */
#pragma once

#include "real.h"

/* Each attribute's bytes, padded with zeros. */
typedef struct lt_values {
    uint64_t of[LT_MOST_ATTRIBUTES];
} lt_values;

#define LT_BIT(id) (UINT64_C(1) << (id))

/* Fills `operation` and `layout`. If that fails, every descriptor is unreadable. */
void learn_schemas(real_lt *real);

/* False if the descriptor is unreadable, or an attribute outside the set `understood` is not at its default;
 * gms_last_error then says which. */
bool read_descriptor(const lt_schema *schema, void *descriptor, uint64_t understood, lt_values *values);
