#include "workload.h"
#include "input/csv.h"
#include "stand_in.h"

#include <stdlib.h>

void omit_call(workload *from, origin origin, const char *reason)
{
    const text kept = format_text("%s", reason);
    int i = 0;
    while (i < from->omission_count && i < MOST_OMISSIONS - 1 &&
           strcmp(from->omissions[i].reason.chars, kept.chars) != 0)
        i++;
    if (i == from->omission_count)
        from->omissions[from->omission_count++] = (omission){line_origin(origin.path, origin.line), kept, 0};
    from->omissions[i].calls++;
}

static void add_usage(job *to, gms_usage usage)
{
    gms_add_usage(&to->usage, usage);
    if (to->usage.workspace_end)
        to->spec.workspace_bytes = to->usage.workspace_end - 1;
}

static void add_job(workload *to, origin origin, const gms_tuning_key *key, const spec *spec, gms_usage usage)
{
    job *job = require_memory(gms_insert_key(&to->table, key, sizeof *job));
    if (!job->spec.m) {
        if (to->count == MOST_PROBLEMS)
            die(EXIT_USAGE, "%sa workload may have at most %d distinct problems",
                line_origin(origin.path, origin.line).chars, MOST_PROBLEMS);
        job->spec = *spec;
        to->jobs = (struct job **)make_room((void *)to->jobs, to->count, sizeof(struct job *));
        to->jobs[to->count++] = job;
    }
    add_usage(job, usage);
}

void add_key(workload *to, origin origin, const gms_tuning_key *key, gms_usage usage)
{
    job *known = gms_find_key(&to->table, key);
    spec spec;
    if (known)
        add_usage(known, usage);
    else if (stand_in_for(key, &spec) == GMS_OK)
        add_job(to, origin, key, &spec, usage);
    else
        omit_call(to, origin, gms_last_error());
}

void add_spec(workload *to, origin origin, const spec *spec, int64_t calls)
{
    gms_tuning_key key;
    const gms_status status = key_of_spec(spec, &key);
    if (status == GMS_ERROR_INVALID)
        die(EXIT_USAGE, "%s%s", line_origin(origin.path, origin.line).chars, gms_last_error());
    if (status == GMS_OK)
        add_job(to, origin, &key, spec, gms_usage_of(calls, spec->workspace_bytes));
    else
        omit_call(to, origin, gms_last_error());
}

void add_call(workload *to, origin origin, const gms_problem *problem)
{
    gms_tuning_key key;
    if (key_of_problem(problem, &key) != GMS_OK)
        omit_call(to, origin, gms_last_error());
    else if (key.m > 0 && key.n > 0 && key.batch > 0)
        add_key(to, origin, &key, (gms_usage){.calls = 1});
}

void free_workload(workload *workload)
{
    gms_clear_keys(&workload->table);
    free((void *)workload->jobs);
}
