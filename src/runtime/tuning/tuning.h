/* The user's tuning entries: for a problem on a GPU model, the name of the variant that won. */
#pragma once

#include "context.h"
#include "problem/task.h"

#include <limits.h>

/* $GEMMSMITH_TUNING, else tuning.txt in the user's data folder. False if the environment names neither. */
bool gms_default_tuning_path(char path[PATH_MAX]);

/* Finds and creates that file, so that a long run learns at its start if it cannot save. */
gms_status gms_prepare_default_tuning_file(char path[PATH_MAX]);

/* Sets gms->tuning, and loads the default file if there is one. */
gms_status gms_tuning_create(gms_context *gms);
void gms_tuning_destroy(gms_tuning *tuning);

/* Copies the variant recorded for `task`, if any. Thread-safe, and quick when there are no entries. */
bool gms_tuning_find(gms_context *gms, const gms_task *task, char variant[GMS_NAME_BYTES]);
