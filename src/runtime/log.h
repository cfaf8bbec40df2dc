/* The process's log: the only way in which the library prints. */
#pragma once

#include <gemmsmith/gemmsmith.h>
#include <stdbool.h>

bool gms_log_enabled(gms_log_level level);
void gms_log(gms_log_level level, const char *format, ...) __attribute__((format(printf, 2, 3)));
