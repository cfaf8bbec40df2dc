#include "device.h"

#include <stdlib.h>
#include <string.h>

static gms_context *context;
static gms_device_info info;

static void close_context(void)
{
    gms_close(context);
}

gms_context *test_context(void)
{
    if (!context) {
        MUST(gms_open(&context, NULL));
        MUST(gms_describe_device(context, &info));
        cr_assert_eq(atexit(close_context), 0);
    }
    return context;
}

bool on_gpu(void)
{
    test_context();
    return !info.simulated && strcmp(info.arch, "host") != 0;
}

int64_t test_sm_count(void)
{
    test_context();
    return info.sm_count;
}

void require_gpu(void)
{
    if (!on_gpu())
        cr_skip_test("needs a GPU: set GEMMSMITH_DEVICE=cuda");
}

int64_t sized(int64_t for_gpu, int64_t for_simulator)
{
    return on_gpu() ? for_gpu : for_simulator;
}

void *host_memory(int64_t bytes)
{
    void *memory = calloc(bytes > 0 ? (size_t)bytes : 1, 1);
    cr_assert_not_null(memory);
    return memory;
}

static _Thread_local struct {
    char *start;
    int64_t bytes, used, pieces;
} arena;

void use_arena(int64_t bytes)
{
    MUST(gms_free(test_context(), arena.start));
    arena.start = bytes > 0 ? device_memory(bytes) : NULL;
    arena.bytes = bytes;
}

void *device_memory(int64_t bytes)
{
    enum { ALIGNMENT = 256 };
    void *memory = NULL;
    if (bytes < arena.bytes - arena.used) {
        memory = arena.start + arena.used;
        arena.used += (bytes / ALIGNMENT + 1) * ALIGNMENT;
        arena.pieces++;
    } else {
        MUST(gms_alloc(test_context(), &memory, bytes > 0 ? (size_t)bytes : 1));
    }
    return memory;
}

void device_free(const void *memory)
{
    if ((uintptr_t)memory - (uintptr_t)arena.start >= (uintptr_t)arena.bytes)
        MUST(gms_free(test_context(), (void *)memory));
    else if (--arena.pieces == 0)
        arena.used = 0;
}

void *device_copy_of(const void *data, int64_t bytes)
{
    void *memory = device_memory(bytes);
    MUST(gms_upload(test_context(), memory, data, (size_t)bytes));
    return memory;
}

void device_fill(void *device, int byte, int64_t bytes)
{
    void *filled = memset(host_memory(bytes), byte, (size_t)bytes);
    MUST(gms_upload(test_context(), device, filled, (size_t)bytes));
    free(filled);
}

bool device_holds(const void *device, const void *expected, int64_t bytes)
{
    void *found = host_memory(bytes);
    MUST(gms_download(test_context(), found, device, (size_t)bytes));
    const bool same = memcmp(found, expected, (size_t)bytes) == 0;
    free(found);
    return same;
}
