/* The test bench: a device, and the memory and kernels that every problem reuses. */
#pragma once

#include "input/spec.h"

typedef struct buffer {
    char *address;
    int64_t bytes;
} buffer;

/* The first ALL_ROLES buffers hold the operands, and the next ALL_ROLES their pointer arrays. */
enum {
    BUFFER_POINTERS = ALL_ROLES,
    BUFFER_EXPECTED = 2 * ALL_ROLES,
    BUFFER_PACKED_WEIGHTS,
    BUFFER_GROUP_ENDS,
    BUFFER_VECTORS,
    BUFFER_WORKSPACE,
    BUFFER_SCRATCH,
    BUFFER_PEER,
    BUFFERS
};

/* Departures from the benchmark's method. Zeros are none. */
typedef struct method {
    int seed;                    /* of the operands */
    int sets;                    /* of operands to rotate through */
    int calls;                   /* in a full sample, or else: */
    int sample_ms, fewest_calls; /* its least length */
    int warmup_calls, pause_ms;  /* before a contender's first full sample */
    bool preloaded_peer;         /* the peer's functions are those that a program would get */
} method;

typedef struct rig {
    method method;
    gms_context *gms;
    gms_device_info info;
    struct gpu *gpu; /* NULL on "host" and simulators, where the host checks and nothing is timed */
    void *stream;
    /* Buffers are exactly as long as asked, so that a simulator or sanitizer sees a read past the end. */
    bool exact_buffers;
    buffer buffers[BUFFERS];
    struct peer *peer; /* loaded on first use */
} rig;

/* Dies if the device cannot be opened. */
rig open_rig(const char *device);
void close_rig(rig *rig);

/* Makes a buffer at least this long. It may lose its contents. */
gms_status reserve(rig *rig, int index, int64_t bytes);

/* Waits for the rig's stream, then copies. Dies on failure. */
void download(const rig *rig, void *to, const void *from, size_t bytes);

/* "NAME, N SMs" */
text device_title(const gms_device_info *info);
