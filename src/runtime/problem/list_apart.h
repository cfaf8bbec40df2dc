/* The problems of a list run at the same time, so none may write what another reads or writes. */
#pragma once

#include "task.h"

/* Fails where that is certain. Problems may share a workspace: those that use one run in turn. */
gms_status gms_check_list_apart(const gms_problem *problems, const gms_task *tasks, int64_t count);
