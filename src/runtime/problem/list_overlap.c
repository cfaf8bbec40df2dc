#include "list_overlap.h"
#include "fused.h"
#include "overlap.h"
#include "view.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MATRICES = 4 };

typedef struct stretch {
    uint64_t begin, end;
    gms_region region;
    int64_t task;
    char name;
} stretch;

static int list_stretches(const gms_task *task, int64_t index, stretch *stretches)
{
    const gms_gemm_args *gemm = &task->gemm;
    const gms_region regions[MATRICES] = {{&gemm->a, gemm->m, gemm->k, gemm->batch},
                                          {&gemm->b, gemm->n, gemm->k, gemm->batch},
                                          {&gemm->out.c, gms_d_rows(gemm), gms_d_cols(gemm), gemm->batch},
                                          {&gemm->out.d, gms_d_rows(gemm), gms_d_cols(gemm), gemm->batch}};
    int count = 0;
    for (int i = 0; i < MATRICES && !task->empty; i++) {
        const gms_region *region = &regions[i];
        const gms_view *view = region->view;
        if (region->cols == 0 || view->indirect ||
            (view == &gemm->out.c && view->address == gemm->out.d.address))
            continue;
        const uint64_t begin = view->address + (uint64_t)view->offset * view->bits / 8;
        const uint64_t end = begin + gms_span_bytes(view, region->rows, region->cols, region->batch) + 1;
        stretches[count++] = (stretch){begin, end, *region, index, (char)('a' + i)};
    }
    return count;
}

static int by_address(const void *first, const void *second)
{
    const stretch *a = first, *b = second;
    return (a->begin > b->begin) - (a->begin < b->begin);
}

static gms_status check_pair(const stretch *first, const stretch *second)
{
    const stretch *output = first->name == 'd' ? first : second, *other = output == first ? second : first;
    if (output->name != 'd' || output->task == other->task ||
        !gms_regions_overlap(&output->region, &other->region))
        return GMS_OK;
    return gms_fail(GMS_ERROR_INVALID,
                    "problems[%" PRId64 "].d overlaps problems[%" PRId64
                    "].%c; the problems of a list run at the same time, so they must be independent",
                    output->task, other->task, other->name);
}

gms_status gms_check_tasks_apart(const gms_task *tasks, int64_t count)
{
    stretch *stretches = calloc((size_t)count + 1, MATRICES * sizeof *stretches);
    if (!stretches)
        return gms_out_of_host_memory();
    stretch *end = stretches;
    for (int64_t i = 0; i < count; i++)
        end += list_stretches(&tasks[i], i, end);
    qsort(stretches, (size_t)(end - stretches), sizeof *stretches, by_address);
    gms_status status = GMS_OK;
    for (const stretch *first = stretches; first < end && status == GMS_OK; first++)
        for (const stretch *second = first + 1;
             second < end && second->begin < first->end && status == GMS_OK; second++)
            status = check_pair(first, second);
    free(stretches);
    return status;
}
