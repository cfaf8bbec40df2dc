/* What a test says of a call's status. */
#pragma once

#include <criterion/criterion.h>
#include <gemmsmith/gemmsmith.h>
#include <string.h>

#define MUST(call) cr_assert((call) == GMS_OK, "%s: %s", #call, gms_last_error())

/* `call` must return `status`, with `text` in its message. */
#define EXPECT_FAILURE(call, status, text)                                                                   \
    do {                                                                                                     \
        cr_expect_eq(call, status, "%s: wrong status; the message is: %s", text, gms_last_error());          \
        cr_expect(strstr(gms_last_error(), text), "\"%s\" lacks \"%s\"", gms_last_error(), text);            \
    } while (0)
