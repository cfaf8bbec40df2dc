/* Runs the kernels of kernels/ on their simulator, through the runtime's own driver code. */
#pragma once

#include "device/driver.h"
#include "kernels/planted.h"
#include "simulator/control.h"

#include <criterion/criterion.h>

enum { SEEDS = 8 }; /* the orders of warps that a test tries, the plain one first */

extern gms_device *rig;
extern const gms_sim_control *rig_control;

/* A suite's .init: opens and enters device 0. The test's process ends with it open. */
void rig_open(void);

/* `contents` may be NULL. */
uint64_t rig_buffer(const void *contents, size_t bytes);
void rig_read(void *dst, uint64_t buffer, size_t bytes);
gms_tensor_map rig_map(gms_tensor tensor);

/* A dependent launch of one block, for the caller to adjust. */
gms_launch rig_launch(const char *kernel, uint32_t threads, uint32_t shared_bytes, const planted_args *args);
gms_status rig_run(const gms_launch *launch);

#define expect_ok(call) cr_assert_eq(call, GMS_OK, "%s", gms_last_error())

/* `pattern` is a shell pattern for a part of the message. */
bool last_error_has(const char *pattern);

#define expect_report(call, pattern)                                                                         \
    do {                                                                                                     \
        cr_assert_eq(call, GMS_ERROR_DRIVER, "no report like '%s'", pattern);                                \
        cr_expect(last_error_has(pattern), "'%s' is not like '%s'", gms_last_error(), pattern);              \
    } while (0)
