/* Kernel packs: shared objects that hold one more table of kernels. A pack joins the process's registry
 * once, and stays. Only the contexts that have loaded it use its kernels. */
#pragma once

#include "context.h"

#define GMS_PACKS_VARIABLE "GEMMSMITH_PACKS"

/* Loads the files that the variable lists. With a NULL context, they only join the registry. */
gms_status gms_load_listed_packs(gms_context *gms);

/* Pack number `index` of the process, from 0; NULL past the last. */
const gms_kernel_table *gms_pack_at(int index);
