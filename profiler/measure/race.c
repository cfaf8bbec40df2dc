#include "race.h"

#include <stdlib.h>

enum { PEER_FINALISTS = 3 };

void set_planar(trial *trial, bool planar)
{
    for (role role = 0; role < ROLES; role++) {
        trial->regions[role].plane = planar ? region_span(&trial->regions[role]) : 0;
        if (trial->spec.operands[role].type)
            fill_operand(trial, role, 1);
    }
}

typedef struct screened_call {
    contender contender;
    verdict verdict;
} screened_call;

static int quicker_first(const void *a, const void *b)
{
    const double first = ((const screened_call *)a)->contender.us,
                 second = ((const screened_call *)b)->contender.us;
    return (first > second) - (first < second);
}

/* Checks and briefly times each call that the peer accepts, and returns how many, quickest first. */
static int screen_peer(trial *trial, const peer_calls *calls, screened_call screened[MOST_PEER_CALLS])
{
    int count = 0;
    if (calls->planar)
        set_planar(trial, true);
    for (int i = 0; i < calls->count; i++) {
        contender *call = &screened[count].contender;
        *call = calls->at[i];
        /* The first call loads its kernel, which would spoil the time that the check takes. */
        if (call->call(call, trial, 0) != GMS_OK)
            continue;
        screened[count++].verdict = check_contender(trial, call);
        time_briefly(trial, call);
    }
    if (calls->planar)
        set_planar(trial, false);
    qsort(screened, count, sizeof *screened, quicker_first);
    return count;
}

peer_result race(trial *trial, contender *const contenders[], int count, bool with_peer)
{
    const peer_calls calls = with_peer ? list_peer_calls(trial) : (peer_calls){.absent = "--no-peer"};
    screened_call screened[MOST_PEER_CALLS];
    const int accepted = calls.absent ? 0 : screen_peer(trial, &calls, screened);

    contender **field = (contender **)allocate(count + PEER_FINALISTS, sizeof(contender *));
    memcpy((void *)field, (const void *)contenders, count * sizeof(contender *));
    /* A brief timing is good to a few percent, so a call that is far behind in it cannot win. */
    int finalists = 0;
    for (; finalists < accepted && finalists < PEER_FINALISTS &&
           screened[finalists].contender.us < 1.15 * screened[0].contender.us;
         finalists++)
        field[count + finalists] = &screened[finalists].contender;
    time_in_full(trial, field, count + finalists);
    free((void *)field);

    if (finalists == 0)
        return (peer_result){.absent = calls.absent ? calls.absent : "it refuses this problem"};
    qsort(screened, finalists, sizeof *screened, quicker_first);
    return (peer_result){.us = screened[0].contender.us, .verdict = screened[0].verdict};
}
