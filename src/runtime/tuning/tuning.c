/* A context's tuning entries, in a hash table, and the calls that load and save them. */
#include "tuning.h"
#include "files.h"
#include "key_table.h"
#include "log.h"
#include "tuning_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_MICROSECONDS 1e15

typedef struct record {
    gms_tuning_key key;
    char variant[GMS_NAME_BYTES];
} record;

struct gms_tuning {
    char gpu[GMS_GPU_NAME_BYTES]; /* entries for other models are not kept */
    pthread_rwlock_t lock;
    gms_key_table records;
    atomic_size_t count; /* of the records, for reading without the lock */
};

static gms_status insert(gms_tuning *tuning, const gms_tuning_entry *entry)
{
    record *place = gms_insert_key(&tuning->records, &entry->key, sizeof *place);
    if (!place)
        return gms_out_of_host_memory();
    memcpy(place->variant, entry->variant, GMS_NAME_BYTES);
    tuning->count = tuning->records.count;
    return GMS_OK;
}

static gms_status remember(void *user, const gms_tuning_entry *entry)
{
    gms_tuning *tuning = user;
    if (strcmp(entry->gpu, tuning->gpu) != 0)
        return GMS_OK;
    pthread_rwlock_wrlock(&tuning->lock);
    const gms_status status = insert(tuning, entry);
    pthread_rwlock_unlock(&tuning->lock);
    return status;
}

bool gms_tuning_find(gms_context *gms, const gms_task *task, char variant[GMS_NAME_BYTES])
{
    gms_tuning *tuning = gms->tuning;
    if (tuning->count == 0)
        return false;
    const gms_tuning_key key = gms_tuning_key_of(task, gms->device->info.sm_count);
    pthread_rwlock_rdlock(&tuning->lock);
    const record *found = gms_find_key(&tuning->records, &key);
    if (found)
        memcpy(variant, found->variant, GMS_NAME_BYTES);
    pthread_rwlock_unlock(&tuning->lock);
    return found != NULL;
}

static bool path_from(const char *variable, const char *rest, char path[PATH_MAX])
{
    const char *start = getenv(variable);
    return start && *start && snprintf(path, PATH_MAX, "%s%s", start, rest) < PATH_MAX;
}

bool gms_default_tuning_path(char path[PATH_MAX])
{
    return path_from("GEMMSMITH_TUNING", "", path) ||
           (path_from("XDG_DATA_HOME", "/gemmsmith/tuning.txt", path) && *path == '/') ||
           path_from("HOME", "/.local/share/gemmsmith/tuning.txt", path);
}

static gms_status find_default_path(char path[PATH_MAX])
{
    if (gms_default_tuning_path(path))
        return GMS_OK;
    return gms_fail(GMS_ERROR_FILE,
                    "there is no default tuning file: GEMMSMITH_TUNING, XDG_DATA_HOME or HOME must be set");
}

gms_status gms_prepare_default_tuning_file(char path[PATH_MAX])
{
    GMS_TRY(find_default_path(path));
    GMS_TRY(gms_create_folders(path));
    return gms_merge_into_tuning_file(path, NULL, 0);
}

static gms_status load(gms_tuning *tuning, const char *path)
{
    GMS_TRY(gms_read_tuning_file(path, remember, tuning));
    gms_log(GMS_LOG_INFO, "read %s; tuning entries for %s: %zu", path, tuning->gpu, (size_t)tuning->count);
    return GMS_OK;
}

gms_status gms_tuning_create(gms_context *gms)
{
    gms_tuning *tuning = gms->tuning = calloc(1, sizeof *tuning);
    if (!tuning)
        return gms_out_of_host_memory();
    pthread_rwlock_init(&tuning->lock, NULL);
    gms_tuning_gpu_of(&gms->device->info, tuning->gpu);

    char path[PATH_MAX];
    if (gms->is_host || !gms_default_tuning_path(path))
        return GMS_OK;
    if (access(path, F_OK) != 0 && (errno == ENOENT || errno == ENOTDIR))
        gms_log(GMS_LOG_INFO, "no tuning file at %s", path);
    else if (load(tuning, path) != GMS_OK) /* a bad file costs speed, not the use of the library */
        gms_log(GMS_LOG_WARN, "running without tuning: %s", gms_last_error());
    return GMS_OK;
}

void gms_tuning_destroy(gms_tuning *tuning)
{
    if (!tuning)
        return;
    gms_clear_keys(&tuning->records);
    pthread_rwlock_destroy(&tuning->lock);
    free(tuning);
}

gms_status gms_load_tuning(gms_context *gms, const char *path)
{
    GMS_TRY(gms_check_given(gms, "gms"));
    char default_path[PATH_MAX];
    if (!path)
        GMS_TRY(find_default_path(default_path));
    const gms_status status = load(gms->tuning, path ? path : default_path);
    gms_selector_forget(gms->selector);
    return status;
}

static gms_status check_variant_runs(gms_context *gms, const gms_problem *problem, const char *variant)
{
    if (!*variant || strlen(variant) >= GMS_NAME_BYTES || strpbrk(variant, " \t\r\n#"))
        return gms_fail(GMS_ERROR_INVALID, "variant is \"%s\"; it must be a name from gms_list_variants",
                        variant);
    gms_problem pinned = *problem;
    pinned.kernel = variant;
    gms_plan *plan;
    GMS_TRY(gms_plan_create(gms, &pinned, &plan));
    gms_plan_destroy(plan);
    return GMS_OK;
}

static gms_status make_entry(gms_context *gms, const gms_problem *problem, const char *variant,
                             gms_tuning_entry *entry)
{
    const int sm_count = gms->device->info.sm_count;
    gms_task task;
    GMS_TRY(gms_make_task(problem, sm_count, &task));
    if (gms->is_host || task.empty)
        return gms_fail(GMS_ERROR_INVALID, "there is nothing to tune: no kernel runs %s",
                        gms->is_host ? "on the host device" : "when m, n or batch is 0");
    GMS_TRY(check_variant_runs(gms, problem, variant));
    *entry = (gms_tuning_entry){.key = gms_tuning_key_of(&task, sm_count)};
    memcpy(entry->gpu, gms->tuning->gpu, sizeof entry->gpu);
    memcpy(entry->variant, variant, strlen(variant) + 1);
    return GMS_OK;
}

gms_status gms_save_tuning(gms_context *gms, const char *path, const gms_problem *problem,
                           const char *variant, double microseconds)
{
    GMS_TRY(gms_check_given(gms, "gms"));
    GMS_TRY(gms_check_given(variant, "variant"));
    if (!(microseconds >= 0 && microseconds < MAX_MICROSECONDS))
        return gms_fail(GMS_ERROR_INVALID, "microseconds is %g; it must be a time, or 0 if none was measured",
                        microseconds);
    gms_tuning_entry entry;
    GMS_TRY(make_entry(gms, problem, variant, &entry));
    char default_path[PATH_MAX];
    if (!path) {
        GMS_TRY(find_default_path(default_path));
        GMS_TRY(gms_create_folders(default_path));
        path = default_path;
    }
    GMS_TRY(gms_merge_into_tuning_file(path, &entry, microseconds));
    gms_log(GMS_LOG_INFO, "saved %s in %s", variant, path);
    const gms_status status = remember(gms->tuning, &entry);
    gms_selector_forget(gms->selector);
    return status;
}
