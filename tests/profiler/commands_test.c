/* `list`, `profile`, `explain` and `verify` on the simulator. */
#include "shell.h"

#include <gemmsmith/gemmsmith.h>
#include <stdio.h>
#include <stdlib.h>

#define PROBLEM " --m=40 --n=24 --k=96 --type=f32" ON_SIMULATOR

TestSuite(profiler_commands, .init = enter_shell_folder);

static gms_kernel_info first_kernel(const char *loop, gms_type accumulator)
{
    gms_kernel_info kernel;
    for (int64_t i = 0; gms_describe_kernel(i, &kernel) == GMS_OK; i++)
        if (strcmp(kernel.loop, loop) == 0 && kernel.accumulator == (int32_t)accumulator)
            return kernel;
    cr_skip_test("this build has no such %s kernel", loop);
    return kernel;
}

Test(profiler_commands, list_has_a_row_for_every_kernel)
{
    const gms_kernel_info kernel = first_kernel("simt", GMS_F32);
    ASSERT_SAYS(shell(0, CLI "list --output=all.csv"), kernel.name);
    cr_assert_eq(strtol(shell(0, "wc -l < all.csv"), NULL, 10), gms_kernel_count() + 1);
    shell(0, CLI "list --kernels=%s --output=one.csv", kernel.name);
    ASSERT_COLUMN("one.csv", "name", kernel.name);
    ASSERT_COLUMN("one.csv", "loop", "simt");
}

Test(profiler_commands, profile_checks_and_ranks_by_prediction)
{
    const char *output = shell(0, CLI "profile --output=out.csv" PROBLEM);
    ASSERT_SAYS(output, "times are predicted, not measured");
    ASSERT_SAYS(output, "<- pick");
    ASSERT_SAYS(output, " 0 wrong");
    cr_assert_null(strstr(csv_column("out.csv", "outcome"), "un"));
    cr_assert_null(strpbrk(csv_column("out.csv", "us"), "0123456789"));

    double previous = 0;
    for (char *next = (char *)csv_column("out.csv", "predicted_us"); *next;) {
        const double predicted = strtod(next, &next);
        cr_assert(predicted > 0 && predicted >= previous);
        previous = predicted;
    }
    cr_assert_gt(previous, 0);
}

Test(profiler_commands, profile_checks_fused_epilogues)
{
    shell(0, CLI "profile --bias=columns:bf16 --activation=gelu --gate=none,rows --scale-d=yes --beta=1 "
                 "--kernels='*simt*:plain' --output=first.csv" PROBLEM);
    cr_assert_null(strstr(csv_column("first.csv", "outcome"), "un"));
    ASSERT_SAYS(csv_column("first.csv", "gate"), "rows");
    ASSERT_SAYS(shell(0, CLI "explain --problems=first.csv" ON_SIMULATOR), "--bias=columns:bf16");
    ASSERT_SAYS(shell(2, CLI "profile --bias=rows" PROBLEM), "expected none, rows:TYPE or columns:TYPE");
    ASSERT_SAYS(shell(2, CLI "profile --gate=rows --m=5 --n=4 --k=4" ON_SIMULATOR), "d must have half");
}

Test(profiler_commands, profile_reads_back_every_field_that_it_wrote)
{
    shell(0,
          CLI "profile --device=host --m=5 --n=4 --k=3 --batch=2 --type=cf32 --transa=C --C=cf32:row --ldb=7 "
              "--alpha=1-2i --beta=0.25 --offset=3 --batch-a=shared --batch-d=pointers --stride-b=40 "
              "--math=strict --invariant=rows --max-sms=9 --workspace=0 --data=integers --output=first.csv");
    ASSERT_COLUMN("first.csv", "outcome", "right");
    ASSERT_COLUMN("first.csv", "A", "cf32:row:conjugate");
    ASSERT_COLUMN("first.csv", "alpha", "1-2i");
    const char *output = shell(0, CLI "profile --device=host --problems=first.csv --output=second.csv");
    cr_assert_null(strstr(output, "ignored"), "%s", output);
    shell(0, "cmp first.csv second.csv");
}

Test(profiler_commands, profile_goes_on_past_a_problem_that_cannot_run)
{
    const char *output =
        shell(2, CLI "profile --device=host --m=4 --n=4 --k=4 --type=s32,f16 --output=out.csv");
    ASSERT_SAYS(output, "1 of 2 problems ran");
    ASSERT_COLUMN("out.csv", "A", "f16:row");
}

static void collect_log(void *log, gms_log_level level, const char *message)
{
    (void)level;
    fprintf(log, "%s\n", message);
}

/* What the library logs while this program runs PROBLEM. */
static const char *log_of_own_product(void)
{
    static char text[1 << 14];
    FILE *log = fmemopen(text, sizeof text, "w");
    gms_set_log(collect_log, log, GMS_LOG_TRACE);
    gms_context *gms = NULL;
    float *memory = NULL;
    cr_assert_eq(gms_open(&gms, "sim:sm_90a"), GMS_OK, "%s", gms_last_error());
    cr_assert_eq(gms_alloc(gms, (void **)&memory, sizeof(float) * 3 * 4096), GMS_OK);
    const gms_problem problem = gms_product(gms_row_major(memory, GMS_F32, 40, 96, 96),
                                            gms_col_major(memory + 4096, GMS_F32, 96, 24, 96),
                                            gms_col_major(memory + 8192, GMS_F32, 40, 24, 40));
    cr_assert_eq(gms_gemm(gms, &problem, NULL), GMS_OK, "%s", gms_last_error());
    gms_free(gms, memory);
    gms_close(gms);
    gms_set_log(NULL, NULL, GMS_LOG_WARN);
    fclose(log);
    return text;
}

Test(profiler_commands, a_saved_winner_is_what_another_program_runs)
{
    /* The model's last choice, so that only the tuning file can explain its use. */
    char variant[GMS_NAME_BYTES];
    shell(0, CLI "profile --output=out.csv" PROBLEM);
    snprintf(variant, sizeof variant, "%s", strrchr(csv_column("out.csv", "kernel"), ' ') + 1);
    cr_assert_null(strstr(log_of_own_product(), variant));

    ASSERT_SAYS(shell(0, CLI "profile --save --kernels=%s" PROBLEM, variant), "saved");
    ASSERT_SAYS(shell(0, CLI "explain" PROBLEM), "chosen by the tuning file");
    shell(0, "grep -F -- '%s' \"$GEMMSMITH_TUNING\"", variant);
    ASSERT_SAYS(log_of_own_product(), variant);

    save_file("suite.csv", "type,m,n,k\nf32,40,24,96\n");
    cr_assert_null(strstr(shell(0, CLI "bench suite.csv" ON_SIMULATOR), variant), "bench must not be tuned");
}

Test(profiler_commands, explain_gives_the_plan_the_losers_and_the_refusals)
{
    const char *output = shell(0, CLI "explain" PROBLEM);
    ASSERT_SAYS(output, "chosen by the cost model");
    ASSERT_SAYS(output, "Runners-up:");
    const gms_kernel_info other = first_kernel("simt", GMS_F64);
    output = shell(0, CLI "explain --kernels=%s" PROBLEM, other.name);
    ASSERT_SAYS(output, "Kernels that do not apply:");
    ASSERT_SAYS(output, other.name);
    ASSERT_SAYS(shell(2, CLI "explain --type=s32" ON_SIMULATOR), "No plan:");
}

Test(profiler_commands, verify_passes_a_kernel_with_a_repeatable_checksum)
{
    const gms_kernel_info kernel = first_kernel("simt", GMS_F32);
    const char *command = CLI "verify --rounds=1 --kernels=%s --output=%s" ON_SIMULATOR;
    ASSERT_SAYS(shell(0, command, kernel.name, "first.csv"), "1 of 1 kernels passed");
    ASSERT_COLUMN("first.csv", "result", "passed");
    cr_assert_geq(strtol(csv_column("first.csv", "right"), NULL, 10), 20);
    cr_assert_str_neq(csv_column("first.csv", "checksum"), "0000000000000000");
    shell(0, command, kernel.name, "second.csv");
    shell(0, "cmp first.csv second.csv");
}

Test(profiler_commands, verify_fails_a_kernel_that_ran_no_case)
{
    const gms_kernel_info kernel = first_kernel("simt", GMS_F32);
    shell(1, CLI "verify --rounds=1 --kernels=%s:nonesuch --output=out.csv" ON_SIMULATOR, kernel.name);
    ASSERT_COLUMN("out.csv", "result", "unverified");
    ASSERT_COLUMN("out.csv", "wrong", "0");
}

Test(profiler_commands, shards_divide_the_kernels)
{
    /* With no variant to run, this is quick. */
    shell(0,
          "for i in 1 2; do " CLI
          "verify --rounds=1 --kernels='*simt*:none' --shard=$i/2 --output=$i.csv" ON_SIMULATOR "; done; " CLI
          "list --kernels='*simt*' --output=all.csv; tail -qn +2 1.csv 2.csv | cut -d, -f1 | "
          "sort > shards; tail -n +2 all.csv | cut -d, -f1 | sort | cmp - shards");
    ASSERT_SAYS(shell(2, CLI "verify --shard=3/2" ON_SIMULATOR), "expected I/N");
}

Test(profiler_commands, profile_takes_scales_and_bit_operations)
{
    shell(0, CLI "profile --m=20 --n=9 --k=70 --batch=2 --A=bf16 --B=s4 --scales-b=BF16:32X1:zero-points:row "
                 "--output=first.csv" ON_SIMULATOR);
    shell(0, CLI "profile --device=host --problems=first.csv --output=second.csv");
    ASSERT_SAYS(csv_column("second.csv", "scales-b"), "bf16:32x1:row:zero-points");
    ASSERT_SAYS(shell(0, CLI "profile --m=9 --n=7 --k=77 --type=b1 --bit-op=xor,signs" ON_SIMULATOR),
                "2 of 2 problems ran; 0 variants were wrong");
    ASSERT_SAYS(shell(2, CLI "profile --scales-a=f32:128" ON_SIMULATOR), "a block such as f32:1x128");
}
