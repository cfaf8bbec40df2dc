/* blas_user SCENE...: a program that uses cuBLAS and knows nothing of the drop-in. It runs on the mock or on
 * the real library, which shows that the checks expect what cuBLAS does. */
#include "scenes.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

_Thread_local cublasHandle_t handle;
_Thread_local CUstream stream;

void start_on(int gpu)
{
    CUcontext context;
    MUST(DRIVER(cuDevicePrimaryCtxRetain)(&context, gpu));
    MUST(DRIVER(cuCtxSetCurrent)(context));
    MUST(cublasCreate(&handle));
}

void judge(const char *name, cublasStatus_t status, product *p)
{
    const bool right = finish(p);
    if (status != CUBLAS_STATUS_SUCCESS)
        printf("%s: status %d\n", name, status);
    else if (!right)
        printf("%s: WRONG\n", name);
}

static void in_place(void)
{
    check_gemm_ex("in place", (product){F32});
}

static void overwriting(void)
{
    check_gemm_ex("overwriting", (product){F32, .beta_zero = true});
}

static void linear(void)
{
    const product layer = {BF16, .transa = CUBLAS_OP_T, .beta_zero = true,
                           .epilogue = CUBLASLT_EPILOGUE_GELU_BIAS};
    check_matmul("linear", layer, NULL);
}

/* Each call has its own m, which finds it in a recording. */
static void math_modes(void)
{
    const int modes[] = {CUBLAS_DEFAULT_MATH, CUBLAS_TF32_TENSOR_OP_MATH, CUBLAS_PEDANTIC_MATH,
                         CUBLAS_TF32_TENSOR_OP_MATH | CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION};
    for (int i = 0; i < (int)COUNT_OF(modes); i++) {
        MUST(cublasSetMathMode(handle, (cublasMath_t)modes[i]));
        check_gemm_ex("math mode", (product){F32, .m = 10 + i});
    }
    check_gemm_ex("bf16 beside tf32", (product){BF16, .m = 14});
    check_matmul("the handle's mode is not cuBLASLt's", (product){F32, .m = 15}, NULL);
    MUST(cublasSetMathMode(handle, CUBLAS_DEFAULT_MATH));
    MUST(cublasSetSmCountTarget(handle, 2));
    check_gemm_ex("two SMs", (product){F32, .m = 16});
}

static void own_stream(void)
{
    MUST(DRIVER(cuStreamCreate)(&stream, CU_STREAM_NON_BLOCKING));
    MUST(cublasSetStream(handle, stream));
    printf("gemm on stream %p\n", (void *)stream);
    in_place();
    printf("matmul on stream %p\n", (void *)stream);
    check_matmul("matmul", (product){F32}, NULL);
}

/* ---- Workspace ---- */

/* Its operands must be transposed, or its k split. */
static const product hungry = {INT8, .m = 64, .n = 64, .k = 4096};

static void try_workspace(const char *name, int bytes, bool sets_stream, bool by_matmul)
{
    array workspace = make_array(CUDA_R_8I, bytes, 1, 1, false);
    printf("%s: ", name);
    if (by_matmul) {
        check_matmul(name, hungry, &workspace);
    } else {
        MUST(cublasSetWorkspace(handle, workspace.device, (size_t)bytes));
        if (sets_stream)
            MUST(cublasSetStream(handle, stream));
        check_gemm_ex(name, hungry);
    }
    puts(is_untouched(&workspace) ? "untouched" : "used");
    MUST(cublasSetStream(handle, stream));
    free_array(&workspace);
}

typedef struct borrowed {
    CUcontext context;
    cublasHandle_t handle;
} borrowed;

static void *multiply_on_borrowed(void *user)
{
    const borrowed *from = user;
    MUST(DRIVER(cuCtxSetCurrent)(from->context));
    handle = from->handle;
    check_gemm_ex("from another thread", hungry);
    return NULL;
}

static void try_sharing_workspace(int bytes)
{
    array workspace = make_array(CUDA_R_8I, bytes, 1, 1, false);
    borrowed shared = {.handle = handle};
    MUST(DRIVER(cuCtxGetCurrent)(&shared.context));
    MUST(cublasSetWorkspace(handle, workspace.device, (size_t)bytes));
    pthread_t other;
    MUST(pthread_create(&other, NULL, multiply_on_borrowed, &shared));
    MUST(pthread_join(other, NULL));
    printf("from another thread: %s\n", is_untouched(&workspace) ? "untouched" : "used");
    MUST(cublasSetStream(handle, stream));
    free_array(&workspace);
}

static void workspaces(void)
{
    enum { ENOUGH = 1 << 20, TOO_LITTLE = 1 << 10 };
    try_workspace("enough", ENOUGH, false, false);
    try_workspace("too little", TOO_LITTLE, false, false);
    try_workspace("taken away", ENOUGH, true, false);
    try_workspace("given to matmul", ENOUGH, false, true);
    try_sharing_workspace(ENOUGH);
}

static void needing_workspace(void)
{
    check_gemm_ex("needing workspace", hungry);
}

/* The first call of the process is captured, and D shows that only the launch computes. */
static void graph(void)
{
    product p = hungry;
    prepare(&p);
    CUgraph captured;
    CUgraphExec executable;
    MUST(DRIVER(cuStreamCreate)(&stream, CU_STREAM_NON_BLOCKING));
    MUST(cublasSetStream(handle, stream));
    MUST(DRIVER(cuStreamBeginCapture_v2)(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    MUST(gemm_ex(&p));
    MUST(DRIVER(cuStreamEndCapture)(stream, &captured));
    MUST(DRIVER(cuGraphInstantiateWithFlags)(&executable, captured, 0));
    MUST(!is_untouched(&p.d));
    judge("graph", (cublasStatus_t)DRIVER(cuGraphLaunch)(executable, stream), &p);
}

/* ---- Contexts, threads and libraries ---- */

static void after_reset(void)
{
    MUST(cublasDestroy(handle));
    MUST(DRIVER(cuDevicePrimaryCtxReset_v2)(0));
    start_on(0);
    in_place();
}

static void without_context(void)
{
    product p = {F32};
    prepare(&p);
    CUcontext context;
    MUST(DRIVER(cuCtxGetCurrent)(&context));
    MUST(DRIVER(cuCtxSetCurrent)(NULL));
    const cublasStatus_t status = gemm_ex(&p);
    MUST(DRIVER(cuCtxSetCurrent)(context));
    judge("without a context", status, &p);
}

static void *work(void *gpu)
{
    start_on((int)(intptr_t)gpu);
    for (int i = 0; i < 8; i++)
        in_place();
    MUST(cublasDestroy(handle));
    return NULL;
}

static void threads(void)
{
    int gpus;
    MUST(DRIVER(cuDeviceGetCount)(&gpus));
    pthread_t workers[4];
    for (size_t i = 0; i < COUNT_OF(workers); i++)
        MUST(pthread_create(&workers[i], NULL, work, (void *)(i % (size_t)gpus % 2)));
    for (size_t i = 0; i < COUNT_OF(workers); i++)
        MUST(pthread_join(workers[i], NULL));
}

static void plugins(void)
{
    const char *const names[] = {"libplugin11.so", "libplugin12.so", "libplugin13.so"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        void *plugin = dlopen(names[i], RTLD_NOW | RTLD_LOCAL);
        MUST(!plugin);
        MUST(((int (*)(void))dlsym(plugin, "call_every_function"))());
    }
}

static void syrk(void)
{
    const float one = 1;
    printf("syrk: status %d\n",
           cublasSsyrk(handle, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, 0, 0, &one, NULL, 1, &one, NULL, 1));
}

int main(int count, char **names)
{
#define SCENE(name)                                                                                          \
    {                                                                                                        \
#name, name                                                                                          \
    }
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {SCENE(every_function),
                  SCENE(every_mix),
                  SCENE(gemm_oddities),
                  SCENE(every_matmul),
                  SCENE(matmul_oddities),
                  SCENE(in_place),
                  SCENE(overwriting),
                  SCENE(math_modes),
                  SCENE(own_stream),
                  SCENE(workspaces),
                  SCENE(needing_workspace),
                  SCENE(graph),
                  SCENE(after_reset),
                  SCENE(threads),
                  SCENE(without_context),
                  SCENE(plugins),
                  SCENE(syrk),
                  SCENE(linear)};
    setvbuf(stdout, NULL, _IOLBF, 0);
    MUST(DRIVER(cuInit)(0));
    start_on(0);
    for (int i = 1; i < count; i++) {
        size_t at = 0;
        while (at < COUNT_OF(scenes) && strcmp(scenes[at].name, names[i]) != 0)
            at++;
        MUST(at == COUNT_OF(scenes));
        scenes[at].play();
    }
    MUST(cublasDestroy(handle));
    return EXIT_SUCCESS;
}
