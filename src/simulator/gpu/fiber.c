#include "fiber.h"

#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>

enum { STACK_BYTES = 128 << 10, GUARD_BYTES = 64 << 10 };

static bool map_stack(sim_fiber *fiber)
{
    char *guard = mmap(NULL, GUARD_BYTES + STACK_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (guard == MAP_FAILED)
        return false;
    if (mprotect(guard + GUARD_BYTES, STACK_BYTES, PROT_READ | PROT_WRITE) != 0) {
        munmap(guard, GUARD_BYTES + STACK_BYTES);
        return false;
    }
    fiber->stack = guard + GUARD_BYTES;
    return true;
}

#ifdef __x86_64__

/* swapcontext would make a system call on every switch. */
__asm__(".pushsection .text\n"
        ".globl sim_fiber_switch\n"
        ".hidden sim_fiber_switch\n"
        ".type sim_fiber_switch, @function\n"
        "sim_fiber_switch:\n"
        "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "mov %rsp, (%rdi)\n"
        "mov (%rsi), %rsp\n"
        "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "ret\n"
        ".size sim_fiber_switch, . - sim_fiber_switch\n"
        ".popsection");

bool sim_fiber_prepare(sim_fiber *fiber, void (*entry)(void))
{
    enum { SAVED_REGISTERS = 6, CACHE_LINE = 64, CACHE_SETS = 64 };
    if (!fiber->stack && !map_stack(fiber))
        return false;
    /* Staggered, or the tops of all stacks would share one set of the cache. */
    const uintptr_t stagger = (uintptr_t)fiber->stack / GUARD_BYTES % CACHE_SETS * CACHE_LINE;
    uintptr_t *top = (uintptr_t *)(fiber->stack + STACK_BYTES - stagger);
    top[-1] = 0; /* where a backtrace ends */
    top[-2] = (uintptr_t)entry;
    fiber->stack_pointer = top - 2 - SAVED_REGISTERS;
    return true;
}

#else

void sim_fiber_switch(sim_fiber *from, sim_fiber *to)
{
    swapcontext(&from->context, &to->context);
}

bool sim_fiber_prepare(sim_fiber *fiber, void (*entry)(void))
{
    if ((!fiber->stack && !map_stack(fiber)) || getcontext(&fiber->context) != 0)
        return false;
    fiber->context.uc_stack = (stack_t){.ss_sp = fiber->stack, .ss_size = STACK_BYTES};
    makecontext(&fiber->context, entry, 0);
    return true;
}

#endif
