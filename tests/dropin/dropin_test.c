/* The drop-in, under a program that uses cuBLAS: a mock on the simulator, and the real one on a GPU. */
#include "preloading.h"
#include "profiler/shell.h"
#include "support/device.h"

#include <stdio.h>
#include <stdlib.h>

#ifdef BLAS_USER_FOLDER

#define USER "'" BLAS_USER_FOLDER "/blas_user' "

static void start(void)
{
    enter_shell_folder();
    allow_preloading();
    setenv("LD_LIBRARY_PATH", on_gpu() ? REAL_CUBLAS_PATH : BLAS_USER_FOLDER, true);
}

static void start_with_mock(void)
{
    start();
    setenv("LD_LIBRARY_PATH", BLAS_USER_FOLDER, true);
}

/* Nothing but the report is printed, so every call succeeded and was right. */
static void assert_all_served(const char *scenes, int calls)
{
    const char *output = shell(0, CLI "run --stats " USER "%s | grep -v '^pool$'; true", scenes);
    char summary[64];
    (void)snprintf(summary, sizeof summary, "served %d of %d GEMM calls (100.0%%)", calls, calls);
    ASSERT_SAYS(output, summary);
    cr_assert(!strstr(output, "WRONG") && !strstr(output, "status") && !strstr(output, "returned"), "%s",
              output);
}

TestSuite(dropin, .init = start);
TestSuite(dropin_mock, .init = start_with_mock);

Test(dropin, serves_every_function)
{
    assert_all_served("every_function", 120);
}

Test(dropin, serves_every_mix_of_types)
{
    assert_all_served("every_mix", 9);
}

Test(dropin, serves_matmul_and_its_epilogues)
{
    assert_all_served("every_matmul", 23);
}

Test(dropin, serves_threads_on_their_own_gpus)
{
    assert_all_served("threads", 32);
}

Test(dropin, starts_again_in_a_new_context)
{
    assert_all_served("in_place after_reset", 2);
    cr_assert_str_eq(
        shell(0, "GEMMSMITH_LOG=info " CLI "run " USER "in_place in_place after_reset 2>&1 | grep -c opened"),
        "2\n");
}

Test(dropin, is_captured_in_a_graph)
{
    require_gpu();
    assert_all_served("graph", 1);
}

Test(dropin, the_checks_expect_what_cublas_does)
{
    require_gpu();
    cr_assert_str_empty(shell(0, USER "every_function every_mix every_matmul math_modes graph"));
    shell(0, USER "gemm_oddities > plain && " CLI "run " USER "gemm_oddities | diff plain -");
}

#define MODES_RECORDED "grep -o '^m=[0-9]*\\|math=[a-z0-9]*\\|max-sms=[0-9]*' work | xargs"

Test(dropin, honours_the_math_mode_and_the_sm_target)
{
    cr_assert_str_eq(
        shell(0, CLI "run --record=work " USER "math_modes > said; ! grep : said && " MODES_RECORDED),
        "m=10 m=11 math=tf32 m=12 math=strict m=13 math=tf32 m=14 m=15 m=16 max-sms=2\n");
    cr_assert_str_eq(shell(0, "rm work; NVIDIA_TF32_OVERRIDE=0 " CLI "run --record=work " USER
                              "math_modes > said; " MODES_RECORDED),
                     "m=10 m=11 m=12 math=strict m=13 m=14 m=15 m=16 max-sms=2\n");
}

Test(dropin, uses_the_programs_workspace_if_it_is_enough)
{
    cr_assert_str_eq(shell(0, CLI "run " USER "workspaces | sed -z 's/pool\\n//g'"),
                     "enough: used\ntoo little: untouched\ntaken away: untouched\ngiven to matmul: used\n"
                     "from another thread: untouched\n");
}

Test(dropin, follows_the_tuning_of_its_recording)
{
    shell(0, CLI "run --record=work " USER "in_place linear && " CLI "tune work");
    cr_assert_str_eq(
        shell(0, "GEMMSMITH_LOG=info " CLI "run " USER "in_place linear 2>&1 | grep -c 'by the tuning file'"),
        "2\n");
}

Test(dropin_mock, launches_on_the_programs_stream)
{
    cr_assert_str_eq(shell(0, CLI "run " USER
                                  "own_stream | grep stream | uniq > said; cut -d' ' -f1 said | xargs; "
                                  "cut -d' ' -f4 said | uniq | wc -l"),
                     "gemm launch matmul launch\n1\n");
}

Test(dropin_mock, the_pool_can_be_forbidden)
{
    cr_assert_str_eq(shell(0, CLI "run " USER "needing_workspace"), "pool\n");
    cr_assert_str_empty(shell(0, CLI "run --pool=0 " USER "needing_workspace"));
    ASSERT_SAYS(shell(0, CLI "run --pool=0 " USER "workspaces"), "enough: used\n");
}

Test(dropin_mock, passes_on_odd_gemms_and_says_why)
{
    const char *output = shell(0, CLI "run --stats " USER "gemm_oddities without_context");
    ASSERT_SAYS(output, "served 0 of 13 GEMM calls (0.0%)");
    ASSERT_SAYS(output, "3  cublasGemmEx passed on: bad arguments (first: -1x32x16, batch 1)");
    ASSERT_SAYS(output,
                "3  cublasGemmEx passed on: other types (first: s8 times s8 into f32, with compute type 68)");
    ASSERT_SAYS(output,
                "1  cublasGemmEx passed on: the form of alpha and beta (first: f16 in pointer mode 1)");
    ASSERT_SAYS(output, "1  cublasCgemmEx passed on: the form of alpha and beta (first: they are cf32");
    ASSERT_SAYS(output, "1  cublasGemmEx passed on: no product to compute");
    ASSERT_SAYS(output, "1  cublasGemmEx passed on: an unknown mode (first: operation 7)");
    ASSERT_SAYS(output, "1  cublasGemmEx passed on: the library refuses the problem (first: d (at");
    ASSERT_SAYS(output, "1  cublasGemmEx passed on: no current context");
    ASSERT_SAYS(output,
                "1  cublasGemmEx passed on: no tensor-core kernel for a large product (first: f32 512x");
    cr_assert_str_eq(shell(0, CLI "run " USER "gemm_oddities without_context | grep -c 'status 77'"), "13\n");
}

Test(dropin_mock, passes_on_odd_matmuls_and_says_why)
{
    const char *output = shell(0, CLI "run --stats " USER "matmul_oddities");
    ASSERT_SAYS(output, "served 0 of 12 GEMM calls");
    ASSERT_SAYS(output, "3  cublasLtMatmul passed on: another attribute is set (first: attribute 21 is 0x");
    ASSERT_SAYS(output, "3  cublasLtMatmul passed on: another layout (first: A has order 2");
    ASSERT_SAYS(output, "2  cublasLtMatmul passed on: another epilogue (first: number 256)");
    ASSERT_SAYS(output, "2  cublasLtMatmul passed on: the form of alpha and beta");
    ASSERT_SAYS(output, "1  cublasLtMatmul passed on: other scales (first: mode 4 for e4m3");
    cr_assert_str_eq(shell(0, CLI "run " USER "matmul_oddities | grep -c 'status 77'"), "12\n");
}

/* Version 11 is never intercepted. */
Test(dropin_mock, passes_each_call_unchanged_to_its_own_version)
{
    ASSERT_SAYS(shell(0, USER "plugins > plain && " CLI "run --stats " USER "plugins | diff plain -"),
                "served 0 of 80 GEMM calls");
    cr_assert_str_eq(shell(0, "cut -d: -f1 plain | uniq -c | xargs"),
                     "40 cuBLAS 11 40 cuBLAS 12 40 cuBLAS 13\n");
}

Test(dropin_mock, leaves_the_calls_of_cublas_itself_alone)
{
    const char *output = shell(0, CLI "run --stats " USER "syrk");
    ASSERT_SAYS(output, "syrk: status 77");
    cr_assert(!strstr(output, "GEMM calls"), "%s", output);
}

Test(dropin_mock, serves_only_the_types_asked_for)
{
    const char *output = shell(0, CLI "run --stats --serve='F16, bf16' " USER "every_mix");
    ASSERT_SAYS(output, "served 4 of 9 GEMM calls (44.4%)");
    ASSERT_SAYS(output, "5  cublasGemmEx passed on: a type that is left out (first: f32)");
    output = shell(0, "GEMMSMITH_POOL_MIB=lots " CLI "run " USER "in_place");
    ASSERT_SAYS(output, "every call goes to cuBLAS: GEMMSMITH_POOL_MIB is \"lots\"");
    ASSERT_SAYS(output, "in place: status 77");
}

Test(dropin_mock, passes_on_all_calls_if_the_gpu_will_not_open)
{
    const char *output = shell(0, "GEMMSMITH_ARCH=absent " CLI "run --stats " USER "in_place in_place");
    const char *warning = strstr(output, "calls on this GPU go to cuBLAS");
    cr_assert(warning && !strstr(warning + 1, "calls on this GPU"), "expected one warning in:\n%s", output);
    ASSERT_SAYS(output, "2  cublasGemmEx passed on: the GPU cannot be opened (first: GEMMSMITH_ARCH is");
}

Test(dropin_mock, never_adds_to_a_result_twice)
{
    const char *output = shell(0, "MOCK_FAILS_LAUNCHES=1 " CLI "run " USER "in_place overwriting");
    ASSERT_SAYS(output, "gemmsmith: error: cublasGemmEx failed (cannot launch");
    ASSERT_SAYS(output, "in place: status 13");
    ASSERT_SAYS(output, "overwriting: status 77");
    ASSERT_SAYS(shell(0, "MOCK_FAILS_POOL=1 " CLI "run " USER "needing_workspace"),
                "needing workspace: status 77");
}

#else

Test(dropin, serves_every_function)
{
    cr_skip_test("it needs cuBLAS's headers and the sm_90a simulator");
}

#endif
