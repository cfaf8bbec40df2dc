/* `tune`: its order, its budget, resuming, ranks, and writers that race or are killed. */
#include "shell.h"

#include <gemmsmith/gemmsmith.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define TUNE CLI "tune --tuning=tuning.txt --top=1" ON_SIMULATOR " "
#define SIZES_TUNED "grep -o ' m=[0-9]*' tuning.txt | tr -d '\\n'"

TestSuite(profiler_tune, .init = enter_shell_folder);

/* By their calls, the second costs most, then the last. */
static const char three_problems[] =
    "type,m,n,k,calls\nf32,16,8,8,1\nf32,8,8,8,5000\nf32,12,8,8,30\nf32,12,8,8,40\n";

static void save_many_problems(int count)
{
    shell(0, "(echo type,n,k,m; seq -f f32,2,3,%%g %d) > many.csv", count);
}

static long entry_count(void)
{
    return strtol(shell(0, "grep ' variant=' tuning.txt | sort -u | wc -l"), NULL, 10);
}

/* The library takes each entry, and the file has nothing else. */
static void assert_entries_in_use(long count)
{
    cr_assert_eq(entry_count(), count);
    cr_assert_eq(strtol(shell(0, "wc -l < tuning.txt"), NULL, 10), count + 1);
    cr_assert_eq(strtol(shell(0, TUNE "many.csv --dry-run | grep -c ' yes '"), NULL, 10), count);
}

Test(profiler_tune, the_costliest_come_first)
{
    save_file("in.csv", three_problems);
    ASSERT_SAYS(shell(0, TUNE "in.csv"), "70 calls: saved");
    cr_assert_str_eq(shell(0, SIZES_TUNED), " m=8 m=12 m=16");
}

Test(profiler_tune, the_budget_stops_a_problem_half_way_and_saves_nothing_for_it)
{
    save_file("in.csv", "m,n,k\n256,256,512\n8,8,8\n");
    const char *output = shell(0, "timeout 60 " TUNE "in.csv --exhaustive --budget=0.5s --output=out.csv");
    ASSERT_SAYS(output, "The budget is spent, with 2 left. The first needs a larger one.");
    cr_assert_eq(entry_count(), 0);
    ASSERT_COLUMN("out.csv", "m", "");
}

Test(profiler_tune, a_later_run_does_what_is_left)
{
    save_file("in.csv", three_problems);
    shell(0, TUNE "in.csv --shard=1/3 --output=out.csv && mv out.0.csv out.csv");
    ASSERT_SAYS(shell(0, TUNE "in.csv --budget=0s"), "The budget is spent, with 2 left");
    cr_assert_str_eq(shell(0, SIZES_TUNED), " m=8");
    ASSERT_SAYS(shell(0, TUNE "in.csv --dry-run"), "5000  yes");
    ASSERT_SAYS(shell(0, TUNE "in.csv --budget=1.5h --output=out.csv"), "s, 1 tuned before");
    cr_assert_str_eq(shell(0, "cut -d, -f1 out.csv | uniq | xargs"), "m 8 12 16\n");
    ASSERT_SAYS(shell(0, TUNE "in.csv --retune"), "Problems: 3 tuned");
    cr_assert_eq(entry_count(), 3);
    ASSERT_SAYS(shell(2, TUNE "in.csv --budget=soon"), "expected a time such as");
}

Test(profiler_tune, an_entry_for_a_kernel_that_is_gone_is_replaced)
{
    save_file("in.csv", three_problems);
    shell(0, TUNE "in.csv && sed -i '2s/variant=[^ ]*/variant=gone/' tuning.txt");
    ASSERT_SAYS(shell(0, TUNE "in.csv"), "Problems: 1 tuned");
    shell(1, "grep gone tuning.txt");
}

Test(profiler_tune, it_refuses_a_tuning_file_that_it_could_not_save_to)
{
    save_file("in.csv", three_problems);
    ASSERT_SAYS(shell(1, CLI "tune in.csv --tuning=in.csv" ON_SIMULATOR), "not a tuning file");
    ASSERT_SAYS(shell(2, TUNE "in.csv --output=in.csv"), "would overwrite");
    ASSERT_SAYS(shell(2, TUNE "in.csv --output=tuning.txt"), "would overwrite");
    ASSERT_SAYS(shell(2, TUNE "in.csv --output=tuning.txt --dry-run"), "would overwrite the tuning file");
    ASSERT_SAYS(shell(2, "GEMMSMITH_TUNING=tuning.txt " CLI "list --output=tuning.txt"), "would overwrite");
    ASSERT_SAYS(shell(2, "GEMMSMITH_TUNING=tuning.txt " CLI "calibrate --output=tuning.txt"),
                "would overwrite");
    ASSERT_SAYS(shell(2, CLI "tune in.csv --device=host"), "nothing to tune on the host");
    cr_assert_str_eq(shell(0, "cat in.csv"), three_problems);
}

/* ---- The call that was recorded finds the entry ---- */

static const char *const every_feature[] = {
    "--type=bf16 --transa=N,T --transb=N,T --D=bf16:row",
    "--type=f32 --m=1,16 --n=1,7 --k=1,8 --lda=0,24",
    "--type=bf16 --k=4096 --lda=4097 --workspace=0",
    "--type=f32 --k=0",
    "--type=bf16 --batch=3 --groups=m,n,k",
    "--type=f32 --alpha=0 --beta=2",
    "--type=f16 --offset=1,2,4 --m=1,16",
    "--type=f16 --lda=33,34,36 --ldd=17",
    "--type=f16 --step-a=2,8 --step-b=3 --step-d=4",
    "--type=f16 --m=1 --transa=N --lda=3,8 --ldd=5",
    "--type=f16 --beta=1 --C=D,f32:row,f16:column --offset-c=2",
    "--type=f16 --batch=3 --batch-a=shared,pointers --batch-d=strided,pointers --stride-b=257",
    "--type=f16 --batch=3 --m=1,16 --n=1 --k=3,8",
    "--type=bf16 --bias=rows:f32,columns:bf16 --activation=none,gelu-tanh --scale-d=no,yes",
    "--type=f16 --activation=silu --gate=rows,columns,interleaved-rows,interleaved-columns",
    "--type=f32 --math=strict,fast,tf32",
    "--type=bf16 --invariant=rows,columns --max-sms=0,5",
    "--type=cf32 --transa=C --offset=0,1",
    "--A=cf32:planar --B=cf32:row:planar --D=cf32:planar --offset=0,1 --batch=2 --batch-a=strided,pointers",
    "--type=s4 --k=31,32 --offset-a=0,1,4",
    "--type=b1 --k=77,256 --bit-op=and,xor,signs",
    "--type=s8 --D=f16 --scales-a=none,f32:1xall --scales-b=f32:allxall,f32:allx1",
    "--type=e4m3 --k=256 --scales-a=f32:1x128,f32:1x32 --scales-b=none,f32:128x128",
    "--type=w4a16 --k=256 --pack=no,yes --scales-a=f16:1x32,f16:1xall:zero-points",
    "--A=bf16 --B=s4 --k=256 --pack=yes --scales-b=bf16:64x1",
};

Test(profiler_tune, every_recorded_call_then_uses_its_entry)
{
    save_file("size.csv", "m,n,k\n16,8,32\n");
    for (size_t i = 0; i < sizeof every_feature / sizeof *every_feature; i++)
        shell(0, CLI "profile --device=host --problems=size.csv --quiet --output=rows.csv --append %s",
              every_feature[i]);
    const long rows = strtol(shell(0, "tail -n +2 rows.csv | wc -l"), NULL, 10);
    shell(0, "GEMMSMITH_RECORD=recorded.txt " CLI "bench rows.csv" ON_SIMULATOR);
    const char *output = shell(0, TUNE "recorded.txt");
    cr_assert_null(strstr(output, "left out"), "%s", output);
    output = shell(0, "GEMMSMITH_TUNING=tuning.txt " CLI "explain --show=0 --problems=rows.csv" ON_SIMULATOR
                      " 2>&1 | grep -B2 'skipping\\|by the cost model'; true");
    cr_assert_str_empty(output, "%s", output);
    cr_assert(rows > 80 && entry_count() > 70, "%ld rows gave %ld entries", rows, entry_count());
}

Test(profiler_tune, a_call_with_broadcast_operands_is_tuned)
{
    enum { SIDE = 8, BYTES = 4 * SIDE * SIDE };
    gms_context *gms;
    void *input, *output;
    setenv("GEMMSMITH_RECORD", "recorded.txt", true);
    cr_assert(gms_open(&gms, "sim:sm_90a") == GMS_OK && gms_alloc(gms, &input, BYTES) == GMS_OK &&
              gms_alloc(gms, &output, BYTES) == GMS_OK &&
              gms_upload(gms, input, (char[BYTES]){0}, BYTES) == GMS_OK);
    for (int form = 0; form < 32; form++) {
        const int m = form & 1 ? SIDE : 1, n = form & 2 ? SIDE : 1, k = form & 4 ? SIDE : 1;
        gms_problem p =
            gms_product(gms_row_major(input, GMS_F32, m, k, SIDE), gms_row_major(input, GMS_F32, k, n, SIDE),
                        gms_row_major(output, GMS_F32, m, n, SIDE));
        p.c = gms_row_major(input, GMS_F32, m, n, SIDE);
        p.beta = gms_real(1);
        p.a.row_stride = p.b.row_stride = p.c.row_stride = form & 8 ? 0 : SIDE;
        p.a.col_stride = p.b.col_stride = p.c.col_stride = form & 16 ? 0 : 1;
        cr_assert_eq(gms_gemm(gms, &p, NULL), GMS_OK, "%s", gms_last_error());
    }
    gms_close(gms);
    unsetenv("GEMMSMITH_RECORD");
    const char *said = shell(0, TUNE "recorded.txt");
    cr_assert_null(strstr(said, "left out"), "%s", said);
    cr_assert_geq(entry_count(), 8);
}

/* Only planned: the matrices that are far apart would take gigabytes. */
Test(profiler_tune, a_winner_for_tight_lines_is_not_offered_to_far_ones)
{
    const char *problem = " --type=bf16 --m=8 --n=8 --k=8";
    shell(0, "GEMMSMITH_TUNING=tuning.txt " CLI "profile%s --kernels='*small*' --top=1 --save" ON_SIMULATOR,
          problem);
    const char *command =
        "GEMMSMITH_TUNING=tuning.txt " CLI "explain --show=0%s --lda=%d" ON_SIMULATOR " 2>&1";
    ASSERT_SAYS(shell(0, command, problem, 4000000), "by the tuning file");
    cr_assert_null(strstr(shell(0, command, problem, 400000000), "skipping"));

    save_file(
        "far.txt",
        "gemmsmith-workload 1\n"
        "m=8 n=8 k=8 batch=1 A=bf16:row:align16:far B=bf16:column:align4:far D=bf16:column:align16 calls=1\n"
        "m=8 n=1 k=8 batch=2 A=bf16:row:align16 B=bf16:strided:align2:far:shared D=bf16:column:align16 "
        "calls=1\n");
    const char *listing = shell(0, TUNE "far.txt --dry-run 2>&1");
    cr_assert_null(strstr(listing, "left out"), "%s", listing);
    ASSERT_SAYS(listing, "--lda=153391");
}

/* ---- Ranks ---- */

Test(profiler_tune, each_rank_takes_its_share_and_its_gpu)
{
    const char *launchers[][3] = {
        {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"},
        {"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID"},
        {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID"},
        {"RANK", "WORLD_SIZE", "LOCAL_RANK"},
    };
    save_file("in.csv", three_problems);
    for (size_t i = 0; i < sizeof launchers / sizeof *launchers; i++) {
        const char *command = "%s=%d %s=2 %s=%d " TUNE "in.csv --output=out.csv", **names = launchers[i];
        shell(0, "rm -f tuning.txt");
        ASSERT_SAYS(shell(0, command, names[0], 1, names[1], names[2], 1), "rank 1: GPU 1");
        cr_assert_str_eq(shell(0, SIZES_TUNED), " m=12");
        ASSERT_SAYS(shell(0, command, names[0], 0, names[1], names[2], 0), "rank 0: GPU 0");
        cr_assert_str_eq(shell(0, SIZES_TUNED), " m=12 m=8 m=16");
    }
    shell(0, "test -s out.0.csv && test -s out.1.csv");
    /* The simulator has two GPUs. */
    ASSERT_SAYS(shell(0, "RANK=4 WORLD_SIZE=8 LOCAL_RANK=4 " TUNE "in.csv"), "rank 4: GPU 0");
    ASSERT_SAYS(shell(0, "RANK=1 WORLD_SIZE=2 LOCAL_RANK=1 " CLI "tune in.csv --dry-run" ON_SIMULATOR ":0"),
                "GPU 0");
    ASSERT_SAYS(shell(0, "SLURM_PROCID=0 SLURM_NTASKS=8 SLURM_LOCALID=0 " TUNE "in.csv --retune"),
                "Problems: 3 tuned");
    ASSERT_SAYS(shell(2, "RANK=2 WORLD_SIZE=2 LOCAL_RANK=0 " TUNE "in.csv"), "RANK is '2'");
}

/* ---- Writers that race, or are killed ---- */

Test(profiler_tune, eight_writers_at_once_lose_no_entry)
{
    save_many_problems(64);
    shell(0, "seq 8 | xargs -P8 -I{} " TUNE "many.csv --shard={}/8");
    assert_entries_in_use(64);
}

/* Stops a run at a random moment soon after its first save, and returns how many entries it reported as
 * saved. */
static int interrupt_a_run(int signal, unsigned *seed, char *last_line, size_t room)
{
    /* NOLINTNEXTLINE(cert-env33-c): the shell is the point */
    FILE *run = popen("echo $$; exec " TUNE "many.csv 2>&1", "r");
    char line[1024];
    cr_assert(run && fgets(line, sizeof line, run));
    const pid_t process = (pid_t)strtol(line, NULL, 10);
    int saved = 0;
    while (fgets(line, sizeof line, run)) {
        snprintf(last_line, room, "%s", line);
        if (!strstr(line, ": saved ") || saved++ > 0)
            continue;
        nanosleep(&(struct timespec){.tv_nsec = rand_r(seed) % 5000000}, NULL);
        kill(process, signal);
    }
    pclose(run);
    return saved;
}

Test(profiler_tune, killing_it_at_random_moments_loses_no_entry)
{
    enum { PROBLEMS = 600, KILLS = 16 };
    save_many_problems(PROBLEMS);
    unsigned seed = 1;
    char last_line[1024];
    long entries = 0;
    shell(0, "touch before.txt");
    for (int i = 0; i < KILLS; i++) {
        const int saved = interrupt_a_run(i == 0 ? SIGTERM : SIGKILL, &seed, last_line, sizeof last_line);
        if (i == 0)
            ASSERT_SAYS(last_line, "interrupted. What it found is saved");
        cr_assert_geq(entry_count(), entries + saved);
        entries = entry_count();
        shell(0, "cmp -n $(wc -c < before.txt) before.txt tuning.txt && cp tuning.txt before.txt");
    }
    shell(0, TUNE "many.csv --retune --shard=1/%d", PROBLEMS);
    assert_entries_in_use(entries);
    shell(1, "test -e tuning.txt.gemmsmith-draft");
}
