/* A variant is a kernel and the choices that it takes at run time. Its name pins it. */
#pragma once

#include "loop.h"

typedef struct gms_variant {
    const gms_kernel *kernel;
    bool swap; /* run as D^T = B^T A^T */
    gms_options options;
} gms_variant;

/* Writes KERNEL:plain, or KERNEL[:swap][:cluster_k=N|:split_k=N|:stream_k][:band=N][:group=N]. */
void gms_name_variant(const gms_variant *variant, char name[GMS_NAME_BYTES]);

/* Reads such a name. A kernel's bare name is accepted too, and leaves `has_options` false. */
gms_status gms_parse_variant(const char *name, gms_variant *variant, bool *has_options);
