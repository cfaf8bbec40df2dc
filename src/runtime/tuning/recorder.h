/* Counts the process's problems into the workload file that $GEMMSMITH_RECORD names. */
#pragma once

#include "problem/task.h"

#define GMS_RECORD_VARIABLE "GEMMSMITH_RECORD"

/* Thread-safe, and quick when nothing is being recorded. A file that fails ends recording, with a warning. */
void gms_record(const gms_task *task, int sm_count);
