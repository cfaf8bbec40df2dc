#include "list_apart.h"
#include "apart.h"
#include "error.h"

#include <inttypes.h>
#include <stdlib.h>

typedef enum use { READ, WRITTEN, SCRATCH } use;

/* Memory that one problem touches. */
typedef struct stretch {
    gms_span span;
    gms_view view;
    int64_t rows, cols, batch;
    int64_t problem;
    const char *field;
    use use;
    size_t next_changed; /* the first later one that is not only read */
} stretch;

typedef struct survey {
    stretch *all;
    size_t count, capacity;
    int64_t problem; /* that is being added */
} survey;

static gms_status add(survey *s, const char *field, gms_region region, use use)
{
    if (s->count == s->capacity) {
        const size_t capacity = 2 * s->capacity + 64;
        stretch *grown = reallocarray(s->all, capacity, sizeof *grown);
        if (!grown)
            return gms_out_of_host_memory();
        s->all = grown;
        s->capacity = capacity;
    }
    s->all[s->count++] = (stretch){gms_span_of(&region),
                                   *region.view,
                                   region.rows,
                                   region.cols,
                                   region.batch,
                                   s->problem,
                                   field,
                                   use,
                                   0};
    return GMS_OK;
}

static gms_status add_input(void *user, const char *field, gms_region input)
{
    return add(user, field, input, READ);
}

static gms_status add_problem(survey *s, const gms_problem *problem, const gms_task *task)
{
    if (task->empty)
        return GMS_OK;
    GMS_TRY(gms_visit_inputs(problem, task, add_input, s));
    GMS_TRY(add(s, "d", gms_output_region(problem, task), WRITTEN));
    if (!problem->workspace || problem->workspace_bytes == 0)
        return GMS_OK;
    const gms_view bytes = gms_view_of_bytes((uintptr_t)problem->workspace);
    return add(s, "workspace", (gms_region){&bytes, 1, problem->workspace_bytes, 1}, SCRATCH);
}

static int by_address(const void *first, const void *second)
{
    const stretch *a = first, *b = second;
    return (a->span.begin > b->span.begin) - (a->span.begin < b->span.begin);
}

static gms_region region_of(const stretch *x)
{
    return (gms_region){&x->view, x->rows, x->cols, x->batch};
}

static gms_status check_pair(const stretch *changed, const stretch *other)
{
    const gms_region first = region_of(changed), second = region_of(other);
    if (changed->problem == other->problem || (changed->use == SCRATCH && other->use == SCRATCH) ||
        !gms_regions_overlap(&first, &second))
        return GMS_OK;
    return gms_fail(GMS_ERROR_INVALID,
                    "problems[%" PRId64 "].%s overlaps problems[%" PRId64
                    "].%s; the problems of a list run at the same time, so they must be independent",
                    changed->problem, changed->field, other->problem, other->field);
}

/* Inputs skip each other, or a list whose problems all share one would take quadratic time. */
static gms_status check_pairs(stretch *all, size_t count)
{
    qsort(all, count, sizeof *all, by_address);
    for (size_t i = count, next = count; i-- > 0;) {
        all[i].next_changed = next;
        next = all[i].use == READ ? next : i;
    }
    for (size_t i = 0; i < count; i++) {
        const bool is_input = all[i].use == READ;
        for (size_t j = is_input ? all[i].next_changed : i + 1;
             j < count && all[j].span.begin < all[i].span.end; j = is_input ? all[j].next_changed : j + 1)
            GMS_TRY(is_input ? check_pair(&all[j], &all[i]) : check_pair(&all[i], &all[j]));
    }
    return GMS_OK;
}

gms_status gms_check_list_apart(const gms_problem *problems, const gms_task *tasks, int64_t count)
{
    survey s = {0};
    gms_status status = GMS_OK;
    for (; s.problem < count && status == GMS_OK; s.problem++)
        status = add_problem(&s, &problems[s.problem], &tasks[s.problem]);
    if (status == GMS_OK && s.all)
        status = check_pairs(s.all, s.count);
    free(s.all);
    return status;
}
