#include "key_table.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 64 };

static size_t hash_of(const gms_tuning_key *key)
{
    uint64_t words[sizeof *key / sizeof(uint64_t)], hash = 0;
    memcpy(words, key, sizeof words);
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        hash = (hash ^ words[i]) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 32;
    }
    return hash;
}

/* The slot that holds `key`, or the empty one where it belongs. */
static void **slot_of(const gms_key_table *table, const gms_tuning_key *key)
{
    size_t index = hash_of(key) & (table->capacity - 1);
    while (table->slots[index] && memcmp(table->slots[index], key, sizeof *key) != 0)
        index = (index + 1) & (table->capacity - 1);
    return &table->slots[index];
}

static bool grow(gms_key_table *table)
{
    gms_key_table grown = {.capacity = table->capacity ? 2 * table->capacity : FIRST_CAPACITY,
                           .count = table->count};
    grown.slots = calloc(grown.capacity, sizeof(void *));
    if (!grown.slots)
        return false;
    for (size_t i = 0; i < table->capacity; i++)
        if (table->slots[i])
            *slot_of(&grown, table->slots[i]) = table->slots[i];
    free(table->slots);
    *table = grown;
    return true;
}

void *gms_find_key(const gms_key_table *table, const gms_tuning_key *key)
{
    return table->count ? *slot_of(table, key) : NULL;
}

void *gms_insert_key(gms_key_table *table, const gms_tuning_key *key, size_t bytes)
{
    if (2 * table->count >= table->capacity && !grow(table))
        return NULL;
    void **slot = slot_of(table, key);
    if (!*slot && (*slot = calloc(1, bytes))) {
        memcpy(*slot, key, sizeof *key);
        table->count++;
    }
    return *slot;
}

void gms_clear_keys(gms_key_table *table)
{
    for (size_t i = 0; i < table->capacity; i++)
        free(table->slots[i]);
    free(table->slots);
    *table = (gms_key_table){0};
}
