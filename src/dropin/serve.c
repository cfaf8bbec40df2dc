#include "serve.h"
#include "gemm.h"
#include "log.h"
#include "settings.h"

#include <dlfcn.h>
#include <inttypes.h>

/* ---- Workspace ----
 * It is the program's if that is enough, and else the pool's, so its size never changes the choice. */

static _Thread_local workspace offered;
static _Thread_local bool out_of_workspace;

static workspace aligned_part(workspace lent)
{
    const size_t skipped = -(uintptr_t)lent.memory % GMS_WORKSPACE_ALIGNMENT;
    return lent.memory && lent.bytes > skipped
               ? (workspace){(char *)lent.memory + skipped, lent.bytes - skipped}
               : (workspace){0};
}

static void *take_workspace(void *user, size_t bytes, void *stream)
{
    gms_device *device = user;
    void *memory = offered.memory;
    out_of_workspace =
        bytes > offered.bytes && device->driver->pool_alloc(device, &memory, bytes, stream) != GMS_OK;
    return out_of_workspace ? NULL : memory;
}

static void return_workspace(void *user, void *memory, void *stream)
{
    gms_device *device = user;
    if (memory != offered.memory && device->driver->pool_free(device, memory, stream) != GMS_OK)
        gms_log(GMS_LOG_ERROR, "cannot return workspace: %s", gms_last_error());
}

/* ---- One gms_context for each CUDA context ----
 * They are told apart by id, since a new one may get the address of one that was destroyed. None is ever
 * closed: the program's graphs may hold its kernels, and its CUDA context may be gone. */

typedef struct known_context {
    unsigned long long id;
    gms_context *gms; /* NULL if it would not open */
    char failure[256];
    struct known_context *next;
} known_context;

static _Atomic(known_context *) known_contexts;
static int (*get_context_id)(void *context, unsigned long long *id);

static void find_driver(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
    *(void **)&get_context_id = driver ? dlsym(driver, "cuCtxGetId") : NULL;
}

static const known_context *find_context(unsigned long long id)
{
    const known_context *known = known_contexts;
    while (known && known->id != id)
        known = known->next;
    return known;
}

/* Always "cuda": $GEMMSMITH_DEVICE cannot move the program's memory. */
static const known_context *add_context(unsigned long long id)
{
    known_context *added = calloc(1, sizeof *added);
    if (!added)
        return NULL;
    if (gms_open(&added->gms, "cuda") == GMS_OK) {
        gms_set_allocator(added->gms, &(gms_allocator){take_workspace, return_workspace, added->gms->device});
    } else {
        strncpy(added->failure, gms_last_error(), sizeof added->failure - 1);
        gms_log(GMS_LOG_WARN, "calls on this GPU go to cuBLAS: %s", gms_last_error());
    }
    added->id = id;
    added->next = known_contexts;
    known_contexts = added;
    return added;
}

static outcome current_context(gms_context **gms)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static pthread_mutex_t adding = PTHREAD_MUTEX_INITIALIZER;
    pthread_once(&once, find_driver);
    unsigned long long id;
    if (!get_context_id)
        return BECAUSE(PASS_NO_DEVICE, "there is no NVIDIA driver for CUDA 12 or later");
    if (get_context_id(NULL, &id) != 0)
        return BECAUSE(PASS_NO_CONTEXT, "the thread has not used CUDA yet");
    const known_context *known = find_context(id);
    if (!known) {
        pthread_mutex_lock(&adding);
        known = find_context(id);
        known = known ? known : add_context(id);
        pthread_mutex_unlock(&adding);
    }
    if (!known || !known->gms)
        return BECAUSE(PASS_NO_DEVICE, "%s", known ? known->failure : "the host is out of memory");
    *gms = known->gms;
    return SERVED;
}

/* ---- Running ---- */

static bool reads_own_output(const gms_problem *problem)
{
    const gms_scalar *beta = &problem->beta;
    const bool may_be_d =
        !problem->c.data || problem->c.data == problem->d.data || problem->d.storage == GMS_POINTER_ARRAY;
    return may_be_d && (beta->device || beta->real != 0 || beta->imag != 0);
}

/* Plain multiply-adds are the last resort, and cuBLAS beats them once a launch no longer dominates. */
static outcome check_worthwhile(gms_context *gms, const gms_problem *problem)
{
    const double fewest_multiplies = 0x1p26;
    const int64_t m = problem->d.rows, n = problem->d.cols, k = problem->a.cols;
    gms_task task;
    gms_route route;
    if ((double)m * (double)n * (double)k * (double)problem->batch < fewest_multiplies ||
        gms_prepare_call(gms, problem, &task, &route) != GMS_OK ||
        strcmp(route.variant.kernel->info.loop, "simt") != 0)
        return SERVED;
    return BECAUSE(PASS_SLOWER, "%s %" PRId64 "x%" PRId64 "x%" PRId64 ", batch %" PRId64,
                   gms_type_name((gms_type)problem->a.type), m, n, k, problem->batch);
}

outcome serve(gms_problem *problem, workspace lent, void *stream)
{
    const dropin_settings *chosen = settings();
    if (!(chosen->types >> problem->a.type & 1))
        return BECAUSE(PASS_EXCLUDED, "%s", gms_type_name((gms_type)problem->a.type));
    if (problem->math == GMS_MATH_TF32 && !chosen->allows_tf32)
        problem->math = GMS_MATH_DEFAULT;
    gms_context *gms;
    UNLESS_PASSED(current_context(&gms));

    offered = aligned_part(lent);
    out_of_workspace = false;
    if (chosen->pool_bytes != GMS_DEFAULT_WORKSPACE)
        problem->workspace_bytes =
            chosen->pool_bytes > (int64_t)offered.bytes ? chosen->pool_bytes : (int64_t)offered.bytes;
    UNLESS_PASSED(check_worthwhile(gms, problem));
    const gms_status status = gms_gemm(gms, problem, stream);
    if (status == GMS_OK)
        return SERVED;
    if (status == GMS_ERROR_INVALID || status == GMS_ERROR_UNSUPPORTED)
        return PASS_REFUSED;
    return out_of_workspace || !reads_own_output(problem) ? PASS_RUN : FAILED;
}
