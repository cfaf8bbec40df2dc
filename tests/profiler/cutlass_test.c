/* Command lines and files that were written for cutlass_profiler. */
#include "shell.h"

#define PROFILE CLI "profile --device=host --output=out.csv "
#define SMALL CLI "profile --m=16 --n=8 --k=32 --A=f32 --output=out.csv" ON_SIMULATOR " "

TestSuite(profiler_cutlass, .init = enter_shell_folder);

Test(profiler_cutlass, a_usual_command_line_works)
{
    shell(
        0, PROFILE
        "--operation=Gemm --gemm_kind=universal --problem-size::m=8:24:8 --n=4 --k=8 --A=f16:row --B=f16:col "
        "--C=f32:column --epilogue::alpha=2 --beta=0.75 --batch_count=2 --providers=cutlass "
        "--warmup-iterations=1 "
        "--profiling-iterations=20 --verification-enabled=true --dist=uniform --seed=7 "
        "--tags=build:new,gpu:none");
    ASSERT_COLUMN("out.csv", "m", "8 16 24");
    ASSERT_COLUMN("out.csv", "D", "f32:column f32:column f32:column");
    ASSERT_COLUMN("out.csv", "alpha", "2 2 2");
    ASSERT_COLUMN("out.csv", "batch", "2 2 2");
    ASSERT_COLUMN("out.csv", "data", "integers integers integers");
    ASSERT_COLUMN("out.csv", "build", "new new new");
}

Test(profiler_cutlass, types_and_layouts_have_its_spellings)
{
    shell(0, PROFILE "--m=2 --n=2 --k=2 --A=fe4m3:t,TF32:n,s8:* --C=void");
    ASSERT_COLUMN("out.csv", "A", "e4m3:row f32:column s8:column s8:row");
    ASSERT_COLUMN("out.csv", "D", "bf16:column f32:column s32:column s32:column");
    ASSERT_COLUMN("out.csv", "math", "default tf32 default default");
    shell(0, PROFILE "--m=2 --n=2 --k=2 --A='*:column' --B=f64");
    ASSERT_COLUMN("out.csv", "A", "f64:column");
}

Test(profiler_cutlass, lists_may_be_repeated_or_drawn)
{
    shell(0, PROFILE "--m=2 --m=3,4 --n=1 --k=1");
    ASSERT_COLUMN("out.csv", "m", "2 3 4");
    shell(0, PROFILE "--m=rand:10:40:30:8,randlg2:16:32:30:8 --n=1 --k=1");
    cr_assert_str_eq(shell(0, "tail -n +2 out.csv | cut -d, -f1 | sort -nu | xargs; wc -l < out.csv"),
                     "16 24 32 40\n61\n");
}

Test(profiler_cutlass, quiet_runs_append_to_one_file)
{
    cr_assert_str_empty(
        shell(0, "for m in 1 2; do " PROFILE "--m=$m --n=1 --k=1 --verbose=false --append=true; done"));
    ASSERT_COLUMN("out.csv", "m", "1 2");
    ASSERT_SAYS(shell(2, PROFILE "--append --tags=run:3"), "cannot append to out.csv");
    ASSERT_COLUMN("out.csv", "m", "1 2");
}

Test(profiler_cutlass, filters_narrow_the_variants)
{
    save_file("kernels.txt", "simt_f32\r\n\r\n");
    shell(0, SMALL "--kernels-file=kernels.txt --op_class=simt --accum=f32 --cta_m=16:32:16 "
                   "--ignore-kernels='*:swap*' --split_k_slices=1");
    shell(0, "tail -n +2 out.csv > rows && grep -q . rows && ! grep -v simt_f32_32x rows && ! grep "
             "'swap\\|split' rows");
    ASSERT_SAYS(shell(2, SMALL "--kernels=simt --cta_m=32 --stages=99"),
                "--stages=99 matches no variant; those that are left have");
    ASSERT_SAYS(shell(2, SMALL "--ignore-kernels='*'"), "--ignore-kernels=* leaves no variant");
    ASSERT_SAYS(shell(2, SMALL "--kernels='s16816*tn'"), "'s16816*tn' matches no kernel");
}

Test(profiler_cutlass, what_cannot_be_honoured_gets_the_nearest)
{
    const char *cases[][2] = {
        {"--operation=conv2d", "the nearest is --operation=gemm"},
        {"--mode=dry_run", "the nearest is `gemmsmith explain`"},
        {"--raster_order=along_m", "--kernels='*:band=N'"},
        {"--sm-count=8", "the nearest is --max-sms"},
        {"--raster_ordr=heuristic", "did you mean --raster_order?"},
        {"--batch_cuont=2", "did you mean --batch_count?"},
        {"--verbose=maybe", "expected true or false"},
        {"--A=f8", "the nearest is e4m3"},
        {"--A=s8:nk32", "expected TYPE:row or TYPE:column"},
        {"--m=rand:9:15:4:8", "with a multiple between"},
        {"--m=1:1e14", "a range may have at most 1000000 values"},
        {"--tags=m:1", "two columns named m"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        ASSERT_SAYS(shell(2, PROFILE "%s", cases[i][0]), cases[i][1]);
}

Test(profiler_cutlass, its_results_are_problems)
{
    save_file(
        "run.gemm.csv",
        "Problem,Provider,Operation,gemm_kind,m,n,k,A,B,C,D,alpha,beta,batch_count,Bytes,Runtime\n"
        "1,CUTLASS,some_kernel,universal,6,4,8,f16:row,f16:column,f16:column,f16:column,1,0,3,99,0.01\n");
    cr_assert_null(strstr(shell(0, PROFILE "--problems=run.gemm.csv"), "ignored"));
    ASSERT_COLUMN("out.csv", "batch", "3");
    ASSERT_COLUMN("out.csv", "B", "f16:column");
}
