/* A hash table of records that each start with a tuning key. Start from all zeros. It does no locking. */
#pragma once

#include "tuning_key.h"

typedef struct gms_key_table {
    void **slots;    /* open addressing, at most half full; an empty one is NULL */
    size_t capacity; /* a power of two */
    size_t count;
} gms_key_table;

/* NULL if there is none. */
void *gms_find_key(const gms_key_table *table, const gms_tuning_key *key);
/* The record for `key`. A new one has `bytes` bytes, and is zero after its key. NULL if memory runs out. */
void *gms_insert_key(gms_key_table *table, const gms_tuning_key *key, size_t bytes);
void gms_clear_keys(gms_key_table *table);
