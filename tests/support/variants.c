#include "variants.h"

#include "random.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { UNLISTED_TRIES = 10 };

typedef struct kind {
    char name[GMS_NAME_BYTES];
    int64_t members;
} kind;

variant_list all_variants(const gms_problem *problem)
{
    variant_list list = {NULL, 0};
    MUST(gms_list_variants(test_context(), problem, NULL, 0, &list.count));
    list.items = host_memory(list.count * (int64_t)sizeof *list.items);
    MUST(gms_list_variants(test_context(), problem, list.items, list.count, &list.count));
    return list;
}

gms_kernel_info kernel_of_variant(const char *name)
{
    const size_t length = strcspn(name, ":");
    gms_kernel_info kernel = {0};
    for (int64_t i = 0; i < gms_kernel_count(); i++) {
        MUST(gms_describe_kernel(i, &kernel));
        if (strlen(kernel.name) == length && strncmp(kernel.name, name, length) == 0)
            return kernel;
    }
    cr_assert_fail("the variant %s names no kernel", name);
    return kernel;
}

static kind kind_of(const gms_variant_info *variant)
{
    const gms_kernel_info kernel = kernel_of_variant(variant->name);
    kind result = {.members = 0};
    int length = snprintf(result.name, sizeof result.name, "%s %s %d %d", kernel.loop, kernel.schedule,
                          kernel.cluster[0] * kernel.cluster[1] > 1, variant->launches > 1);
    for (const char *c = variant->name + strlen(kernel.name); *c; c++)
        if (!isdigit((unsigned char)*c))
            result.name[length++] = *c;
    return result;
}

/* A caller may pin options that the library would not weigh for this problem. Adds some that apply. */
static void add_unlisted(const gms_problem *problem, variant_list *list, uint64_t *random)
{
    static const char *const options[] = {"stream_k", "split_k=", "cluster_k=", "band=", "group="};
    const int64_t listed = list->count;
    gms_variant_info *items = realloc(list->items, (size_t)(listed + UNLISTED_TRIES) * sizeof *items);
    cr_assert_not_null(items);
    list->items = items;
    for (int i = 0; listed > 0 && i < UNLISTED_TRIES; i++) {
        const char *option = options[i % COUNT(options)];
        const char *kernel = kernel_of_variant(items[random_below(random, listed)].name).name;
        char name[GMS_NAME_BYTES];
        const int length =
            snprintf(name, sizeof name, "%s%s:%s", kernel, random_one_in(random, 2) ? ":swap" : "", option);
        if (strchr(option, '='))
            snprintf(name + length, sizeof name - (size_t)length, "%d", 2 + (int)random_below(random, 7));

        const gms_problem pinned = pinned_to(*problem, name);
        int64_t found = 0;
        const gms_status status = gms_list_variants(test_context(), &pinned, &items[list->count], 1, &found);
        cr_assert(status == GMS_OK || status == GMS_ERROR_UNSUPPORTED, "%s", gms_last_error());
        list->count += found;
    }
}

variant_list variant_of_each_kind(const gms_problem *problem)
{
    static uint64_t random;
    return variant_of_each_kind_seeded(problem, &random);
}

variant_list variant_of_each_kind_seeded(const gms_problem *problem, uint64_t *random)
{
    variant_list all = all_variants(problem);
    add_unlisted(problem, &all, random);
    variant_list chosen = {all.items, 0};
    kind *kinds = host_memory(all.count * (int64_t)sizeof *kinds);
    FOR_EACH_VARIANT (variant, all) {
        const kind own = kind_of(variant);
        int64_t at = 0;
        while (at < chosen.count && strcmp(kinds[at].name, own.name) != 0)
            at++;
        if (at == chosen.count)
            kinds[chosen.count++] = own;
        if (random_one_in(random, ++kinds[at].members))
            chosen.items[at] = *variant;
    }
    free(kinds);
    return chosen;
}

gms_variant_info variant_matching(const gms_problem *problem, const char *pattern)
{
    const variant_list all = all_variants(problem);
    int64_t at = 0;
    while (at < all.count && fnmatch(pattern, all.items[at].name, 0) != 0)
        at++;
    cr_assert(at < all.count, "no variant matches %s", pattern);
    const gms_variant_info found = all.items[at];
    free(all.items);
    return found;
}

gms_variant_info planned_variant(const gms_problem *problem)
{
    gms_plan *plan = NULL;
    gms_variant_info info;
    MUST(gms_plan_create(test_context(), problem, &plan));
    MUST(gms_plan_describe(plan, &info));
    gms_plan_destroy(plan);
    return info;
}
