/* Lists of unrelated problems: those that one kernel can run share a launch, and the rest run alone. */
#pragma once

#include "context.h"

typedef struct gms_list gms_list;

/* Checks every problem, and decides what runs how. A list that is `kept` has its tables in device memory,
 * where they may be of any length. The caller destroys what is `made`, also after a failure. */
gms_status gms_make_list(gms_context *gms, const gms_problem *problems, int64_t count, bool kept,
                         gms_list **made);
gms_status gms_run_list(const gms_list *list, void *stream);
void gms_describe_list(const gms_list *list, gms_variant_info *info);
void gms_destroy_list(gms_list *list);
