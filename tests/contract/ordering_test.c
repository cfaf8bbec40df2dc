/* Calls are ordered like any kernel on their stream, and give the same bits every time. A kernel may start
 * before its predecessor ends, so these tests queue many with no wait between them. */
#include "simulator/control.h"
#include "support/trial.h"

#include "context.h"

#include <stdlib.h>

/* One 1 or -1 in each row and column: products with it stay exact however long the chain. */
static operand signed_permutation(layout shape, int64_t size, uint64_t *random)
{
    operand x = operand_create(shape, size, size, 1, INPUT_FILLER);
    operand_fill(&x, 0);
    for (int64_t row = 0; row < size; row++)
        operand_set(&x, 0, row, (row * 101 + 7) % size, random_one_in(random, 2) ? 1 : -1);
    operand_upload(&x);
    return x;
}

static gms_matrix side_of(const operand *x, bool on_device)
{
    return on_device ? x->on_device : x->on_host;
}

/* Y = LEFT X, then X = Y RIGHT, and so on: each call reads the last one's output, and overwrites its input.
 */
typedef struct chain {
    operand left, right, x, y;
    void *workspace;
} chain;

enum { CHAIN_WORKSPACE_BYTES = 64 << 20 };

static gms_problem chain_step(const chain *c, int64_t step, bool on_device)
{
    const gms_matrix x = side_of(&c->x, on_device);
    const gms_matrix y = side_of(&c->y, on_device);
    gms_problem p = step % 2 ? gms_product(y, side_of(&c->right, on_device), x)
                             : gms_product(side_of(&c->left, on_device), x, y);
    p.workspace = c->workspace;
    p.workspace_bytes = CHAIN_WORKSPACE_BYTES;
    return p;
}

static void check_chain(int64_t m, int64_t n, bool shares_workspace)
{
    uint64_t random = 1;
    const layout shape = {.type = GMS_BF16};
    chain c = {.left = signed_permutation(shape, m, &random),
               .right = signed_permutation(shape, n, &random),
               .x = operand_create(shape, m, n, 1, OUTPUT_FILLER),
               .y = operand_create(shape, m, n, 1, OUTPUT_FILLER),
               .workspace = shares_workspace ? device_memory(CHAIN_WORKSPACE_BYTES) : NULL};
    operand_randomize(&c.x, NORMAL_DATA, &random);
    operand_upload(&c.x);
    MUST(gms_preload(test_context(), NULL));

    const gms_problem steps[] = {chain_step(&c, 0, true), chain_step(&c, 1, true)};
    const variant_list kinds[] = {variant_of_each_kind(&steps[0]), variant_of_each_kind(&steps[1])};
    const int64_t length = 2 * sized(3, 1) * kinds[0].count;
    for (int64_t step = 0; step < length; step++) {
        const variant_list *list = &kinds[step % 2];
        const int64_t choice = step % 2 ? random_below(&random, list->count) : step / 2 % list->count;
        const gms_problem problem = pinned_to(steps[step % 2], list->items[choice].name);
        MUST(gms_gemm(test_context(), &problem, NULL));
    }
    for (int64_t step = 0; step < length; step++) {
        const gms_problem problem = chain_step(&c, step, false);
        gms_reference_gemm(&problem);
    }
    cr_expect(operand_matches_device(&c.x), "%dx%d", (int)m, (int)n);

    operand *operands[] = {&c.left, &c.right, &c.x, &c.y};
    for (int i = 0; i < COUNT(operands); i++)
        operand_destroy(operands[i]);
    free(kinds[0].items);
    free(kinds[1].items);
    MUST(gms_free(test_context(), c.workspace));
}

Test(ordering, each_call_reads_the_output_of_the_last)
{
    check_chain(sized(520, 264), 16, false);
    check_chain(sized(257, 131), sized(67, 19), true);
    check_chain(sized(264, 24), sized(136, 40), true);
}

/* The next call's pack step must not overwrite workspace that this call still reads. */
Test(ordering, calls_share_one_workspace)
{
    enum { CALLS = 4, BYTES = 32 << 20 };
    trial *trials[CALLS];
    variant_list kinds[CALLS];
    void *workspace = device_memory(BYTES);
    MUST(gms_preload(test_context(), NULL));
    for (int i = 0; i < CALLS; i++) {
        trials[i] = trial_create(
            recipe_of(type_mixes[i], blas_layouts[i], sized(601, 67), i % 2 ? 21 : sized(301, 45), 515 + i));
        trials[i]->problem.workspace = workspace;
        trials[i]->problem.workspace_bytes = BYTES;
        kinds[i] = variant_of_each_kind(&trials[i]->problem);
    }
    for (int64_t round = 0; round < sized(100, kinds[0].count); round++) {
        const char *names[CALLS];
        for (int i = 0; i < CALLS; i++)
            trial_reset(trials[i]);
        for (int i = 0; i < CALLS; i++) {
            names[i] = kinds[i].items[(round + i * (1 + round / kinds[i].count)) % kinds[i].count].name;
            const gms_problem problem = pinned_to(trials[i]->problem, names[i]);
            MUST(gms_gemm(test_context(), &problem, NULL));
        }
        for (int i = 0; i < CALLS; i++)
            trial_check(trials[i], names[i]);
    }
    for (int i = 0; i < CALLS; i++) {
        free(kinds[i].items);
        trial_destroy(trials[i]);
    }
    MUST(gms_free(test_context(), workspace));
}

/* A slow call computes alpha, or beta, for the next. */
Test(ordering, a_scalar_comes_from_the_previous_call)
{
    trial *producer = trial_create(recipe_of(SAME_TYPES(GMS_F32), "TN", 1, 1, sized(4096, 64)));
    operand_fill(&producer->a, 2.0 / (double)producer->recipe.k);
    operand_fill(&producer->b, 1);
    recipe r = recipe_of(INTO_F32(GMS_BF16), "TN", 40, 16, 520);
    r.alpha = r.beta = gms_real(2);
    trial *consumer = trial_create(r);
    consumer->problem.alpha = consumer->problem.beta = gms_on_device(producer->problem.d.data);
    MUST(gms_preload(test_context(), NULL));

    const variant_list kinds = variant_of_each_kind(&consumer->problem);
    FOR_EACH_VARIANT (variant, kinds) {
        const gms_problem problem = pinned_to(consumer->problem, variant->name);
        trial_reset(producer);
        trial_reset(consumer);
        MUST(gms_gemm(test_context(), &producer->problem, NULL));
        MUST(gms_gemm(test_context(), &problem, NULL));
        trial_check(consumer, variant->name);
    }
    free(kinds.items);
    trial_destroy(producer);
    trial_destroy(consumer);
}

static void expect_same_bits_again(trial *t, const char *variant, int64_t repeats)
{
    const gms_sim_control *simulator = gms_sim_control_of(test_context()->device->library);
    const gms_problem problem = pinned_to(t->problem, variant);
    trial_run(t, variant);
    for (int64_t i = 1; i <= repeats; i++) {
        if (simulator)
            simulator->set_seed((uint64_t)i); /* another order of blocks and warps */
        trial_reset(t);
        MUST(gms_gemm(test_context(), &problem, NULL));
        cr_assert(device_holds(t->d.device, t->result, t->d.bytes), "%s, repeat %d",
                  variant ? variant : "the library's pick", (int)i);
    }
}

Test(ordering, the_same_call_gives_the_same_bits)
{
    for (int i = 0; i < 2; i++) {
        recipe r =
            recipe_of(INTO_F32(GMS_BF16), "TN", sized(128, 40), i ? 8 : sized(128, 72), sized(65536, 1032));
        r.content = NORMAL_DATA;
        trial *t = trial_create(r);
        expect_same_bits_again(t, NULL, sized(1000, 2));
        const variant_list kinds = variant_of_each_kind(&t->problem);
        FOR_EACH_VARIANT (variant, kinds)
            expect_same_bits_again(t, variant->name, sized(5, 1));
        free(kinds.items);
        trial_destroy(t);
    }
}
