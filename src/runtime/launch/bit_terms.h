/* The hardware sums only the AND of bits. With a and b the counts of a row's and a column's set bits, the
 * sum of XORs is a + b - 2 AND, and that of signs is k - 2a - 2b + 4 AND. */
#pragma once

#include "args/wgmma.h"
#include "loop.h"

/* A multiple of the workspace's alignment; zero for AND. */
int64_t gms_bit_term_bytes(const gms_task *task);

/* Queues the count of operands that TMA can address, into `workspace`. Does nothing for AND. */
gms_status gms_launch_bit_terms(gms_context *gms, const gms_task *task, uint64_t workspace, void *stream,
                                gms_bit_terms *terms);
