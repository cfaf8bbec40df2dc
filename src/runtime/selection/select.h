/* Selection, in order: the caller's pin, the tuning file, the cost model. */
#pragma once

#include "launch/route.h"

/* `pinned` is the problem's `kernel`. The task is not empty. */
gms_status gms_select(gms_context *gms, const gms_task *task, const char *pinned, gms_route *route);

void gms_describe_route(const gms_route *route, gms_variant_info *info);

/* Why no variant of a kernel can run the problem, or NULL if one can. */
const char *gms_explain_kernel(gms_context *gms, const gms_problem *problem, int64_t kernel_index);
