/* Selection, in order: the caller's pin, the tuning file, the cost model. */
#pragma once

#include "search.h"

/* `pinned` is the problem's `kernel`. The task is not empty. */
gms_status gms_select(gms_context *gms, const gms_task *task, const char *pinned, gms_route *route);

/* Visits what a name stands for: one variant, or all of a kernel's. Fails if none applies. */
gms_status gms_weigh_named(gms_search *search, const char *name, gms_route_visitor *visit, void *user);

/* Visits every variant that applies. */
void gms_weigh_all(gms_search *search, gms_route_visitor *visit, void *user);

/* ---- listing.c ---- */

void gms_describe_route(const gms_route *route, gms_variant_info *info);

/* Why no variant of a kernel can run the problem, or NULL if one can. */
const char *gms_explain_kernel(gms_context *gms, const gms_problem *problem, int64_t kernel_index);
