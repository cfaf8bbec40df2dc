/* Where a problem's operands lie in memory. */
#pragma once

#include "input/spec.h"

/* Padding before every operand and after D, in bytes; also the alignment of each copy of an operand. */
enum { GUARD_BYTES = 1024 };

/* Lays out each operand from address zero, or says why the spec cannot be. Nothing follows an input's last
 * element if `exact`. Where D serves as C, C gets D's layout. */
gms_status lay_out(const spec *spec, bool exact, region regions[ALL_ROLES]);

number_format format_of(gms_type type);

int64_t bytes_of(const region *region, int64_t elements);
int64_t region_bytes(const region *region);
/* Elements from the first of a region's matrices to the end of the last. */
int64_t region_span(const region *region);

/* The pointer array for a copy of the region at `address`. Those of imaginary planes follow the real ones'.
 */
int64_t pointer_count(const region *region);
void list_pointers(const region *region, uint64_t address, uint64_t *pointers);

/* A column as the bias of A's side, or a row as that of B's. */
gms_bias bias_of(gms_matrix line, role side);

/* The problem on these regions, with no workspace or group ends yet. An operand whose entry in `pointers` is
 * set is found through that array. */
gms_problem problem_on(const spec *spec, const region regions[ALL_ROLES], char *const pointers[ALL_ROLES]);

/* The spec as this device runs it: the host packs no weights. */
spec spec_for(const gms_context *gms, const spec *spec);
/* The operand that `packs_weights` packs. */
gms_matrix *weights_of(gms_problem *problem);

/* The problem at made-up addresses that are aligned like a trial's: good for everything but running it. */
gms_status placeholder_problem(const spec *spec, gms_problem *problem);

typedef struct variant_list {
    gms_variant_info *at; /* best prediction first; the caller frees it */
    int count;
} variant_list;

/* The variants of `kernel` (NULL: of every kernel) that can run the problem and pass the filter. */
gms_status list_variants(gms_context *gms, const spec *spec, const char *kernel, const char *filter,
                         variant_list *list);
void keep_variants(const char *filter, variant_list *list);

/* The variant that the library chooses by itself. */
gms_status library_pick(gms_context *gms, const spec *spec, gms_variant_info *pick);
