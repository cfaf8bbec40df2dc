/* The problems of a list run at the same time, so none may write what another reads or writes. */
#pragma once

#include "task.h"

/* Fails where that is certain. It compares A, B, C and D, unless they lie behind pointers. */
gms_status gms_check_tasks_apart(const gms_task *tasks, int64_t count);
