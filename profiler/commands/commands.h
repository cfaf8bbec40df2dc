/* The commands. main.c lists them. */
#pragma once

#include "input/flags.h"

extern const command list_command, run_command, profile_command, explain_command, verify_command,
    accuracy_command, bench_command, calibrate_command, tune_command, report_command;

/* main.c acts on it. */
#define PACKS_FLAG                                                                                           \
    {                                                                                                        \
        "packs", "FILE.so", "a comma list of kernel packs to load, beside those of $GEMMSMITH_PACKS"         \
    }

#define KERNELS_FLAG                                                                                         \
    {                                                                                                        \
        "kernels", "PATTERN", "only the kernels whose names match a comma list of shell patterns"            \
    }

/* Whether a kernel is for `arch` (NULL: any) and the filter names it or some of its variants. */
bool kernel_is_wanted(const gms_kernel_info *kernel, const char *arch, const char *filter);
/* Dies unless each pattern of the filter wants a kernel. */
void require_kernels(const char *filter, const char *arch);
