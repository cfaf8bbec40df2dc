/* cuBLAS, as the peer in timings and a second opinion on results. It is loaded on first use. */
#pragma once

#include "trial.h"

#define PEER_NAME "cuBLAS"

enum { PEER_HEURISTICS = 8, MOST_PEER_CALLS = 1 + PEER_HEURISTICS };

typedef struct peer_calls {
    contender at[MOST_PEER_CALLS]; /* the default call first, then cuBLASLt's heuristics */
    int count;
    bool planar;        /* it takes complex operands as a real plane and an imaginary one */
    const char *absent; /* why there are none */
} peer_calls;

/* The peer's ways to run a trial on a GPU. Some may yet refuse it. They last until the next trial. */
peer_calls list_peer_calls(const trial *trial);

/* Accepts NULL. */
void close_peer(struct peer *peer);
