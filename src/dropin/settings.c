#include "settings.h"
#include "log.h"

#include <pthread.h>

static dropin_settings current = {.types = UINT32_MAX, .pool_bytes = GMS_DEFAULT_WORKSPACE};

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static void read_environment(void)
{
    const char *stats = variable(STATS_VARIABLE), *tf32 = variable("NVIDIA_TF32_OVERRIDE");
    const char *types = variable(SERVE_VARIABLE), *pool = variable(POOL_VARIABLE);
    current.stats = stats && strcmp(stats, "0") != 0;
    current.allows_tf32 = !tf32 || strcmp(tf32, "0") != 0;
    if ((types && parse_served_types(types, SERVE_VARIABLE, &current.types) != GMS_OK) ||
        (pool && parse_pool_limit(pool, POOL_VARIABLE, &current.pool_bytes) != GMS_OK)) {
        gms_log(GMS_LOG_WARN, "every call goes to cuBLAS: %s", gms_last_error());
        current.types = 0;
    }
}

const dropin_settings *settings(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_environment);
    return &current;
}
