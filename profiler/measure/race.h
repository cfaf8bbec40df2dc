/* The final timing: the library's contenders and the peer, side by side. */
#pragma once

#include "peer.h"

#define NO_PEER_FLAG                                                                                         \
    {                                                                                                        \
        "no-peer", NULL, "do not load or time " PEER_NAME                                                    \
    }

typedef struct peer_result {
    double us;          /* its best time; zero if it was not timed */
    const char *absent; /* why it was not */
    verdict verdict;    /* on its best call */
} peer_result;

/* Rewrites the checked set of operands for a peer whose calls are planar, or back. The values stay, and so
 * does the expected result. */
void set_planar(trial *trial, bool planar);

/* Times the contenders in full, and the peer's best calls among them if asked. */
peer_result race(trial *trial, contender *const contenders[], int count, bool with_peer);
