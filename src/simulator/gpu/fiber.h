/* Fibers: stacks of their own that take turns on one host thread. */
#pragma once

#include <stdbool.h>

#ifndef __x86_64__
#include <ucontext.h>
#endif

typedef struct sim_fiber {
#ifdef __x86_64__
    void *stack_pointer;
#else
    ucontext_t context;
#endif
    char *stack; /* mapped on first use, then kept */
} sim_fiber;

/* Makes the next switch to `fiber` call `entry`, which never returns. False if there is no memory. */
bool sim_fiber_prepare(sim_fiber *fiber, void (*entry)(void));
void sim_fiber_switch(sim_fiber *from, sim_fiber *to);
