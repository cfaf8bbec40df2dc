/* Tuning entries as a context saves, loads and uses them, on the simulator. */
#include "fixtures.h"
#include "tuning/tuning.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

static gms_context *gms;
static gms_problem problem;
static gms_variant_info variants[2]; /* the model's choice, and the next */

static void reopen(void)
{
    gms_close(gms);
    MUST(gms_open(&gms, "sim:sm_90a"));
}

static gms_problem product_of(int64_t m)
{
    return gms_product(gms_row_major(address(A_AT), GMS_BF16, m, 512, 512),
                       gms_col_major(address(B_AT), GMS_BF16, 512, 256, 512),
                       gms_row_major(address(D_AT), GMS_BF16, m, 256, 256));
}

static void set_up(void)
{
    enter_scratch_folder();
    setenv("GEMMSMITH_TUNING", "default.txt", true);
    reopen();
    problem = product_of(256);
    int64_t count;
    MUST(gms_list_variants(gms, &problem, variants, 2, &count));
    cr_assert_geq(count, 2);
}

static void tear_down(void)
{
    gms_close(gms);
}

TestSuite(tuning, .init = set_up, .fini = tear_down);

/* Whether the library runs `p` as the tuning entry that these tests save. */
static bool is_tuned(gms_problem p)
{
    gms_plan *plan;
    gms_variant_info chosen;
    MUST(gms_plan_create(gms, &p, &plan));
    MUST(gms_plan_describe(plan, &chosen));
    gms_plan_destroy(plan);
    return chosen.chosen_by == GMS_CHOICE_TUNED && strcmp(chosen.name, variants[1].name) == 0;
}

static const char *entry_for(gms_problem p)
{
    static char variant[GMS_NAME_BYTES];
    gms_task task;
    MUST(gms_make_task(&p, gms->device->info.sm_count, &task));
    return gms_tuning_find(gms, &task, variant) ? variant : "";
}

Test(tuning, a_saved_entry_serves_this_context_and_the_next)
{
    cr_expect_not(is_tuned(problem));
    MUST(gms_save_tuning(gms, NULL, &problem, variants[0].name, 2));
    MUST(gms_save_tuning(gms, NULL, &problem, variants[1].name, 1));
    cr_expect(is_tuned(problem));
    reopen();
    cr_expect(is_tuned(problem));
}

Test(tuning, a_named_file_is_used_once_loaded)
{
    MUST(gms_save_tuning(gms, "named.txt", &problem, variants[1].name, 1));
    reopen();
    cr_expect_not(is_tuned(problem));
    MUST(gms_load_tuning(gms, "named.txt"));
    cr_expect(is_tuned(problem));
    EXPECT_FAILURE(gms_load_tuning(gms, "absent.txt"), GMS_ERROR_FILE, "cannot read absent.txt");
    cr_expect(is_tuned(problem));
}

Test(tuning, a_problem_that_runs_alone_in_a_list_follows_its_entry)
{
    MUST(gms_save_tuning(gms, NULL, &problem, variants[1].name, 1));
    const char *log = capture_log(GMS_LOG_INFO);
    gms_plan *plan;
    MUST(gms_plan_create_list(gms, &problem, 1, &plan));
    gms_plan_destroy(plan);
    cr_expect(strstr(log, variants[1].name) && strstr(log, "by the tuning file"), "%s", log);
}

#define EXPECT_ENTRY(change, name)                                                                           \
    do {                                                                                                     \
        gms_problem p = problem;                                                                             \
        change;                                                                                              \
        cr_expect_str_eq(entry_for(p), name, "after " #change);                                              \
    } while (0)

Test(tuning, the_key_holds_what_bears_on_the_choice)
{
    MUST(gms_save_tuning(gms, NULL, &problem, variants[1].name, 1));
    EXPECT_ENTRY(p = product_of(255), "");
    EXPECT_ENTRY(p.d.type = GMS_F32, "");
    EXPECT_ENTRY(p.d = gms_transposed(p.d), "");
    EXPECT_ENTRY(p.a.offset = 4, "");
    EXPECT_ENTRY(p.b.col_stride = 513, "");
    EXPECT_ENTRY(p.beta = gms_real(1), "");
    EXPECT_ENTRY(p.math = GMS_MATH_STRICT, "");
    EXPECT_ENTRY(p.invariant = GMS_INVARIANT_ROWS, "");
    EXPECT_ENTRY(p.max_sms = 1, "");
    EXPECT_ENTRY(p.a.offset = 8, variants[1].name);
    EXPECT_ENTRY(p.b.col_stride = 520, variants[1].name);
    EXPECT_ENTRY(p.alpha = gms_real(3), variants[1].name);
    EXPECT_ENTRY(p.max_sms = 100000, variants[1].name);
}

Test(tuning, many_entries_and_other_gpus)
{
    enum { ENTRIES = 1000 };
    FILE *file = fopen("default.txt", "w");
    cr_assert(file);
    fputs("gemmsmith-tuning 1\n", file);
    for (int i = 0; i < 2 * ENTRIES; i++)
        fprintf(file,
                "gpu=%s m=%d n=256 k=512 batch=1 A=bf16:row:align16 B=bf16:column:align16 D=bf16:row:align16 "
                "variant=%d\n",
                i < ENTRIES ? "Simulated_sm_90a" : "Other", 1 + i % ENTRIES, 1 + i);
    fclose(file);
    reopen();
    for (int m = 1; m <= ENTRIES; m++)
        cr_assert_eq(strtol(entry_for(product_of(m)), NULL, 10), m);
    cr_expect_str_empty(entry_for(product_of(ENTRIES + 1)));
}

Test(tuning, only_a_variant_that_runs_is_saved)
{
    cr_expect_neq(gms_save_tuning(gms, NULL, &problem, "absent", 1), GMS_OK);
    cr_expect(strstr(gms_last_error(), "absent"), "%s", gms_last_error());
    EXPECT_FAILURE(gms_save_tuning(gms, NULL, &problem, "a b", 1), GMS_ERROR_INVALID, "variant is \"a b\"");
    EXPECT_FAILURE(gms_save_tuning(gms, NULL, &problem, NULL, 1), GMS_ERROR_INVALID, "variant is NULL");
    EXPECT_FAILURE(gms_save_tuning(gms, NULL, NULL, "v", 1), GMS_ERROR_INVALID, "problem is NULL");
    EXPECT_FAILURE(gms_save_tuning(gms, NULL, &problem, "v", NAN), GMS_ERROR_INVALID, "microseconds is nan");
    problem.batch = 0;
    EXPECT_FAILURE(gms_save_tuning(gms, NULL, &problem, "v", 1), GMS_ERROR_INVALID, "nothing to tune");
    cr_expect_neq(access("default.txt", F_OK), 0);
}

Test(tuning, a_bad_default_file_does_not_stop_the_library)
{
    write_text("default.txt", "gemmsmith-tuning 2\n");
    const char *log = capture_log(GMS_LOG_WARN);
    reopen();
    cr_expect(strstr(log, "running without tuning: default.txt has tuning format 2"), "%s", log);
    EXPECT_FAILURE(gms_save_tuning(gms, NULL, &problem, variants[1].name, 1), GMS_ERROR_FILE,
                   "newer Gemmsmith");
    cr_expect_not(is_tuned(problem));
}

Test(tuning, the_default_file_and_its_folder)
{
    unsetenv("GEMMSMITH_TUNING");
    MUST(gms_save_tuning(gms, NULL, &problem, variants[1].name, 1));
    cr_expect(strstr(text_of("gemmsmith/tuning.txt"), variants[1].name)); /* we are in $XDG_DATA_HOME */
    setenv("XDG_DATA_HOME", "relative", true);
    setenv("HOME", "home", true);
    MUST(gms_save_tuning(gms, NULL, &problem, variants[1].name, 1));
    cr_expect(strstr(text_of("home/.local/share/gemmsmith/tuning.txt"), variants[1].name));
    unsetenv("HOME");
    EXPECT_FAILURE(gms_load_tuning(gms, NULL), GMS_ERROR_FILE, "there is no default tuning file");
}
