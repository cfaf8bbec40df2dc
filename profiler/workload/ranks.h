/* Several processes that tune one workload. They share nothing but the tuning file, so no MPI is linked. */
#pragma once

#include "input/flags.h"
#include "measure/rig.h"

typedef struct rank {
    shard share;
    int local; /* its number on this machine; -1 if no launcher started it */
} rank;

/* From the variables of torchrun, mpirun or srun. With --shard, the ranks divide that share. */
rank find_rank(const arguments *arguments);

/* Opens the GPU of this local rank, unless `device` names one. Ranks beyond the last GPU start again at 0. */
rig open_rig_of(rank rank, const char *device);

/* Processes that share a GPU would spoil each other's times, so they take turns. This waits for one, which
 * lasts until end_turn or the end of the process. */
int take_turn(const rig *rig);
void end_turn(int turn);
