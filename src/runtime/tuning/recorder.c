#include "recorder.h"
#include "key_table.h"
#include "log.h"
#include "workload_file.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* Calls are written once they exceed this fraction of those already written. So a problem is on file from its
 * first call, a kill loses under a ninth of its count, and a million calls take about a hundred writes. */
enum { WRITTEN_PER_PENDING = 8 };

typedef struct tally {
    gms_tuning_key key;
    int64_t written;
    gms_usage pending;
} tally;

static pthread_once_t started = PTHREAD_ONCE_INIT;
static atomic_bool recording;
static char path[PATH_MAX]; /* absolute, since the program may change its directory */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static gms_key_table tallies;

static void check(gms_status status)
{
    if (status == GMS_OK)
        return;
    recording = false;
    gms_log(GMS_LOG_WARN, "not recording: %s", gms_last_error());
}

static void lock_tallies(void)
{
    pthread_mutex_lock(&lock);
}

static void unlock_tallies(void)
{
    pthread_mutex_unlock(&lock);
}

static void leave_tallies_to_parent(void)
{
    gms_clear_keys(&tallies);
    unlock_tallies();
}

static gms_status open_file(const char *name)
{
    GMS_TRY(gms_tidy_workload_file(name));
    if (!realpath(name, path))
        return gms_fail(GMS_ERROR_FILE, "cannot find %s: %s", name, strerror(errno));
    pthread_atfork(lock_tallies, unlock_tallies, leave_tallies_to_parent);
    recording = true;
    return GMS_OK;
}

static void start(void)
{
    const char *name = getenv(GMS_RECORD_VARIABLE);
    if (name && *name)
        check(open_file(name));
}

static gms_status write_pending(tally *problem)
{
    GMS_TRY(gms_add_to_workload_file(path, &problem->key, problem->pending));
    problem->written += problem->pending.calls;
    problem->pending.calls = 0;
    return GMS_OK;
}

static gms_status count_call(const gms_tuning_key *key, int64_t workspace_limit)
{
    tally *problem = gms_insert_key(&tallies, key, sizeof *problem);
    if (!problem)
        return gms_out_of_host_memory();
    gms_add_usage(&problem->pending, gms_usage_of(1, workspace_limit));
    return problem->pending.calls > problem->written / WRITTEN_PER_PENDING ? write_pending(problem) : GMS_OK;
}

void gms_record(const gms_task *task, int sm_count)
{
    pthread_once(&started, start);
    if (!recording || task->empty)
        return;
    const gms_tuning_key key = gms_tuning_key_of(task, sm_count);
    lock_tallies();
    const gms_status status = count_call(&key, task->workspace_limit);
    unlock_tallies();
    check(status);
}

static gms_status write_all(void)
{
    for (size_t i = 0; i < tallies.capacity; i++) {
        tally *problem = tallies.slots[i];
        if (problem && problem->pending.calls)
            GMS_TRY(write_pending(problem));
    }
    return tallies.count ? gms_tidy_workload_file(path) : GMS_OK;
}

/* A program that exits from a signal handler may hold the lock, and then ends as if killed. */
__attribute__((destructor)) static void finish(void)
{
    if (!recording || pthread_mutex_trylock(&lock) != 0)
        return;
    const gms_status status = write_all();
    gms_clear_keys(&tallies);
    unlock_tallies();
    check(status);
}
