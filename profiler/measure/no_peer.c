/* Takes the place of peer.c in a build that has no cuBLAS headers. */
#include "peer.h"

peer_calls list_peer_calls(const trial *trial)
{
    (void)trial;
    return (peer_calls){.absent = "this build was made without its headers"};
}

void close_peer(struct peer *peer)
{
    (void)peer;
}
