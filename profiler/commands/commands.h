/* The commands. main.c lists them. */
#pragma once

#include "input/flags.h"

extern const command list_command, run_command, profile_command, explain_command, verify_command,
    accuracy_command, bench_command, calibrate_command, tune_command, report_command;

#define KERNELS_FLAG                                                                                         \
    {                                                                                                        \
        "kernels", "PATTERN", "only the kernels whose names match a comma list of shell patterns"            \
    }

/* Whether a kernel is for `arch` (NULL: any) and the filter names it or some of its variants. */
bool kernel_is_wanted(const gms_kernel_info *kernel, const char *arch, const char *filter);
/* Dies unless each pattern of the filter wants a kernel. */
void require_kernels(const char *filter, const char *arch);
