/* The formats that `tune` reads. */
#include "shell.h"

#define LIST CLI "tune --device=host --dry-run --output=out.csv "

TestSuite(profiler_workload, .init = enter_shell_folder);

/* The problems and their calls, in the order of their operations. */
static const char *problems_of(const char *contents)
{
    save_file("in", contents);
    return shell(0, LIST "in 2> warnings | sed -n 's/.*%% *//p' | sed 's/  no *--/ /; s/ --/ /g'");
}

#define ASSERT_PROBLEMS(contents, expected)                                                                  \
    do {                                                                                                     \
        const char *found = problems_of(contents);                                                           \
        cr_assert_str_eq(found, expected, "found:\n%s", found);                                              \
    } while (0)

#define ASSERT_WARNED(phrase) ASSERT_SAYS(shell(0, "cat warnings"), phrase)

/* ---- Recordings and tables ---- */

#define KEY "m=8 n=4 k=2 batch=1 A=f32:row:align8 B=f32:column:align8 D=f32:column:align16"
#define FLAGS "m=8 n=4 k=2 A=f32:row B=f32:column D=f32:column"

Test(profiler_workload, a_recordings_lines_add_up)
{
    ASSERT_PROBLEMS("# joined\r\ngemmsmith-workload 1\r\n" KEY
                    " calls=3 # first\r\nm=8 n=\r\ngemmsmith-workload 1\n" KEY " calls=4",
                    "7 " FLAGS "\n");
    ASSERT_WARNED("in, line 4: left out: n is \"\"");
    ASSERT_SAYS(shell(0, "cat in | " LIST "in /dev/stdin"), " 14  no");
}

Test(profiler_workload, the_smallest_workspace_of_a_problems_calls_holds)
{
    ASSERT_PROBLEMS("gemmsmith-workload 1\n" KEY " calls=1\n" KEY " workspace=0 calls=1\n" KEY
                    " workspace=4096 calls=1\n",
                    "3 " FLAGS " workspace=0\n");
}

Test(profiler_workload, a_key_that_no_call_can_have_is_left_out)
{
    ASSERT_PROBLEMS("gemmsmith-workload 1\n" KEY " calls=1\n"
                    "m=8 n=4 k=2 batch=1 A=f32:row:align1 B=f32:column:align8 D=f32:column:align16 calls=9\n",
                    "1 " FLAGS "\n");
    ASSERT_WARNED("line 3: left out: the profiler cannot rebuild this call");
}

Test(profiler_workload, the_list_is_a_workload_too)
{
    ASSERT_PROBLEMS("Count;M;N;K;dtype\n1.500.000;8;4;2;float32\n;8;4;2;fp32\n", "1500001 " FLAGS "\n");
    shell(0, "mv out.csv first.csv && " LIST "first.csv && cmp first.csv out.csv");
}

Test(profiler_workload, other_files_are_refused_with_the_cause)
{
    const char *cases[][2] = {
        {"", "in is empty"},
        {"epoch 1, loss 0.5\n", "in is not a workload"},
        {"gemmsmith-tuning 1\n", "in is a tuning file"},
        {"gemmsmith-workload 2\n", "from a newer Gemmsmith"},
        {"gemmsmith-workload 1\n", "no product to tune"},
        {"Validator,PT_VERSION,2.11.0\n", "no product to tune"},
        {"m,n,k,lda\n8,8,8,4\n", "in, line 2: lda is 4"},
        {"m,n,k,calls\n8,8,8,many\n", "in, line 2: calls is 'many'"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        save_file("in", cases[i][0]);
        ASSERT_SAYS(shell(2, LIST "in"), cases[i][1]);
    }
    ASSERT_SAYS(shell(2, "yes | tr -d '\\n' | " LIST "/dev/stdin"),
                "line 1: a line may have at most 1048576 bytes");
    ASSERT_SAYS(shell(2, "echo m,n,k | gzip | " LIST "/dev/stdin"), "compressed");
}

/* ---- cuBLAS ---- */

#define CALL(function)                                                                                       \
    "I! cuBLAS (v13.1.0) function cublasStatus_t " function "(cublasHandle_t, int) called:\n"
#define IS(name, value) "i!  " name ": type=SOME TYPE; val=" value "\n"
#define AT(name, address) IS(name, "POINTER (IN HEX:0x0x" address ")")
#define END(mode) "i!Process=1; Thread=2; GPU=0; MathMode=CUBLAS_" mode "\ni! COMPILED WITH: GNU GCC/G++\n"
#define TN(m)                                                                                                \
    IS("transa", "CUBLAS_OP_T(1)")                                                                           \
    IS("transb", "CUBLAS_OP_N(0)")                                                                           \
    IS("m", m) IS("n", "8") IS("k", "16") IS("lda", "16") IS("ldb", "16") IS("ldc", m) AT("C", "7f3000")
#define TYPES(type) IS("Atype", type) IS("Btype", type) IS("Ctype", type)

/* clang-format off */
#define TRACE(function, type, compute, beta)                                                                 \
    "[2026-03-04 05:06:07][cublasLt][1][Trace][" function "] "                                               \
    "A=0X7F1000 Adesc=[type=" type " rows=16 cols=32 ld=16] "                                                \
    "B=0X7F2000 Bdesc=[type=" type " rows=16 cols=8 ld=16] "                                                 \
    "C=0X7F3000 Cdesc=[type=R_32F rows=32 cols=8 ld=32] "                                                    \
    "D=0X7F3000 Ddesc=[type=R_32F rows=32 cols=8 ld=32] "                                                    \
    "computeDesc=[transa=OP_T " compute "] beta=" beta " stream=0X0\n"

static const char mixed_log[] =
    "step 1\n"
    CALL("cublasSetStream_v2") END("DEFAULT_MATH")
    CALL("cublasSgemm_v2") TN("32") END("TF32_TENSOR_OP_MATH")
    "step 2\n"
    CALL("cublasGemmEx") TN("24") AT("A", "7f1002") TYPES("CUDA_R_16BF(14)")
        IS("computeType", "CUBLAS_COMPUTE_32F(68)") END("DEFAULT_MATH")
    CALL("cublasDgemmStridedBatched") TN("64") IS("strideA", "0") IS("strideB", "128") IS("strideC", "512")
        IS("batchCount", "3") END("PEDANTIC_MATH")
    CALL("cublasZgemmBatched") TN("64") IS("batchCount", "2") END("DEFAULT_MATH")
    CALL("cublasGemmEx") TN("8") TYPES("CUDA_R_4F_E2M1(33)") END("DEFAULT_MATH")
    CALL("cublasSgemm_v2") IS("m", "5");
/* clang-format on */

#define SIZES "m=32 n=8 k=16 "
#define ALL_F32 "A=f32:row B=f32:column D=f32:column"

Test(profiler_workload, a_cublas_log_gives_types_math_batches_and_alignment)
{
    ASSERT_PROBLEMS(mixed_log,
                    "1 m=64 n=8 k=16 batch=2 A=cf64:row B=cf64:column D=cf64:column batch-a=pointers "
                    "batch-b=pointers batch-d=pointers\n"
                    "1 m=64 n=8 k=16 batch=3 A=f64:row B=f64:column D=f64:column batch-a=shared math=strict\n"
                    "1 " SIZES ALL_F32 " math=tf32\n"
                    "1 m=24 n=8 k=16 A=bf16:row B=bf16:column D=bf16:column lda=17 offset-a=1\n");
    ASSERT_WARNED("does not serve its types");
    ASSERT_WARNED("cut short");
}

Test(profiler_workload, a_call_in_both_logs_counts_once_and_gains_its_beta)
{
    ASSERT_PROBLEMS(CALL("cublasSgemm_v2") TN("32") END("DEFAULT_MATH")
                        TRACE("cublasLtSSSMatmul", "R_32F", "",
                              "1") "[2026-03-04 05:06:07][cublasLt][1][Api][cublasLtMatmul] "
                                   "lightHandle=0X1\n" TRACE("cublasLtMatmul", "R_32F", "", "?"),
                    "2 " SIZES ALL_F32 " beta=1\n");
}

Test(profiler_workload, a_cublaslt_log_gives_math_and_scales)
{
    ASSERT_PROBLEMS(
        "[rank0]: " TRACE("cublasLtSSSMatmul", "R_32F", "computeType=COMPUTE_32F_FAST_TF32 smCountTarget=132",
                          "0")
            TRACE("cublasLtMatmul", "R_8F_E4M3",
                  "aScalePointer=0x10 bScalePointer=0x20 aScaleMode=OUTER_VEC_32F fastAccumulationFlag=1",
                  "0") TRACE("cublasLtMatmul", "R_32F", "epilogue=EPILOGUE_DGELU", "0"),
        "1 " SIZES ALL_F32 " math=tf32\n"
        "1 " SIZES
        "A=e4m3:row B=e4m3:column D=f32:column scales-a=f32:1xall scales-b=f32:allxall math=fast\n");
    ASSERT_WARNED("line 3: left out: the drop-in does not serve epilogue=EPILOGUE_DGELU");
}

Test(profiler_workload, a_log_may_have_gaps_and_no_break_spaces)
{
    save_file("one", CALL("cublasSgemm_v2") TN("32") END("DEFAULT_MATH"));
    ASSERT_SAYS(shell(0, "(cat one; head -c 99 /dev/zero; sed 's/ /\u00A0/g' one) | " LIST "/dev/stdin"),
                " 2  no");
}

Test(profiler_workload, a_bias_and_an_activation_are_read)
{
    ASSERT_PROBLEMS(
        TRACE("cublasLtMatmul", "R_32F", "epilogue=EPILOGUE_GELU_BIAS biasPointer=0x7f4000", "0")
            TRACE("cublasLtMatmul", "R_8F_E4M3", "epilogue=EPILOGUE_RELU_BIAS biasDataType=R_16F", "0"),
        "1 " SIZES ALL_F32 " bias=rows:f32 activation=gelu-tanh\n"
        "1 " SIZES "A=e4m3:row B=e4m3:column D=f32:column bias=rows:f16 activation=relu\n");
    ASSERT_PROBLEMS("GemmAndBiasTunableOp_float_TN,tn_32_8_16_ld_16_16_32\n",
                    "1 " SIZES ALL_F32 " bias=rows:f32\n");
}

/* ---- TunableOp ---- */

Test(profiler_workload, tunableop_files_old_and_new)
{
    ASSERT_PROBLEMS(
        "Validator,PT_VERSION,2.11.0\n"
        "GemmStridedBatchedTunableOp_float_NN,nn_48_8_200_B_12_ld_48_200_48\n"
        "ScaledGemmTunableOp_Float8_e4m3fn_Float8_e5m2_BFloat16_TN,tn_64_48_32_ld_32_32_64_rw_1_bias_None\n"
        "GemmTunableOp_BFloat16_TN,tn_32_8_16_ld_16_16_32,Default,0.0113\n"
        "\"GemmTunableOp_BFloat16_TN\";\"tn_32_8_16\";7;0,01\r\n"
        "GemmTunableOp_tf32_NT,nt_8_8_8_ld_8_8_8\n"
        "GemmTunableOp_c10::complex<float>_NN,nn_2_2_2_ld_2_2_2\n"
        "GemmTunableOp_Half_TN,tn_32_8\n"
        "Gemm,tn_32_8_16\n",
        "1 m=48 n=8 k=200 batch=12 A=f32:column B=f32:column D=f32:column\n"
        "1 m=64 n=48 k=32 A=e4m3:row B=e5m2:column D=bf16:column scales-a=f32:1xall scales-b=f32:allx1\n"
        "2 " SIZES "A=bf16:row B=bf16:column D=bf16:column\n"
        "1 m=8 n=8 k=8 A=f32:column B=f32:row D=f32:column math=tf32\n"
        "1 m=2 n=2 k=2 A=cf32:column B=cf32:column D=cf32:column\n");
    ASSERT_WARNED("line 9: left out: it does not start with an operator");
    ASSERT_WARNED("line 8: left out: its parameters are not like");
}
