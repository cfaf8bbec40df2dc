/* Unsplit, the simt loop is one chain of IEEE multiply-adds in ascending k, whatever its tile or swap. */
#include "support/trial.h"
#include "support/variants.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Past one k block of every kernel, and ragged in all three sizes. */
static recipe strict_recipe(type_mix types, const char *transposes)
{
    recipe r = recipe_of(types, transposes, 37, 21, 43);
    r.content = NORMAL_DATA;
    r.math = GMS_MATH_STRICT;
    return r;
}

/* Runs every simt variant, and requires the bits of `expected`, or of the first variant if that is NULL. */
static void require_same_bits(trial *t, const unsigned char *expected)
{
    unsigned char *first = host_memory(t->d.bytes);
    const variant_list variants = all_variants(&t->problem);
    int runs = 0;
    FOR_EACH_VARIANT (variant, variants) {
        if (fnmatch("*_simt_*", variant->name, 0) != 0)
            continue;
        trial_run(t, variant->name);
        if (runs++ == 0)
            memcpy(first, expected ? expected : t->result, t->d.bytes);
        cr_assert(memcmp(t->result, first, t->d.bytes) == 0, "%s gives other bits", variant->name);
    }
    cr_assert(runs > 3, "only %d variants ran: the swapped ones are missing", runs);
    free(variants.items);
    free(first);
}

static float element_of(const operand *x, int64_t row, int64_t col)
{
    return ((const float *)x->host)[operand_index(x, 0, row, col)];
}

static unsigned char *fma_chains(const trial *t)
{
    float *d = memcpy(host_memory(t->d.bytes), t->d.host, t->d.bytes);
    FOR_EACH_ELEMENT (&t->d, batch, row, col) {
        float sum = 0;
        for (int64_t k = 0; k < t->recipe.k; k++)
            sum = fmaf(element_of(&t->a, row, k), element_of(&t->b, k, col), sum);
        d[operand_index(&t->d, batch, row, col)] = sum;
    }
    return (unsigned char *)d;
}

static void require_fma_chains(trial *t)
{
    unsigned char *expected = fma_chains(t);
    require_same_bits(t, expected);
    free(expected);
    trial_destroy(t);
}

Test(simt, f32_is_a_chain_of_fmas)
{
    require_fma_chains(trial_create(strict_recipe(SAME_TYPES(GMS_F32), "TN")));
    require_fma_chains(trial_create(aligned_recipe(strict_recipe(SAME_TYPES(GMS_F32), "NT"))));
}

/* Adding a padded product, 0 times 0, would turn the sum's -0 into +0. */
Test(simt, nothing_is_added_after_the_last_k)
{
    trial *t = trial_create(strict_recipe(SAME_TYPES(GMS_F32), "NN"));
    operand_fill(&t->a, 0x1p-100);
    operand_fill(&t->b, -0x1p-100);
    require_fma_chains(t);
}

Test(simt, every_tile_and_swap_gives_the_same_bits)
{
    const gms_type types[] = {GMS_BF16, GMS_F64, GMS_CF16, GMS_CF32, GMS_CF64};
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        recipe r = strict_recipe(SAME_TYPES(types[i]), "NN");
        const bool is_complex = types[i] >= GMS_CF16;
        r.b.conjugate = is_complex;
        r.alpha = gms_complex(0.3, is_complex ? -1.7 : 0);
        r.beta = gms_real(0.7);
        trial *t = trial_create(r);
        require_same_bits(t, NULL);
        trial_destroy(t);
    }
}
