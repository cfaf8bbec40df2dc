/* Queues of copies in flight. Their memory is kept from launch to launch. */
#include "machine.h"

#include <stdlib.h>
#include <string.h>

void sim_queue_clear(sim_queue *queue)
{
    queue->first = queue->end = queue->commits = 0;
}

static void make_room(sim_queue *queue)
{
    if (queue->first > queue->capacity / 2) {
        queue->end -= queue->first;
        memmove(queue->regions, queue->regions + queue->first, queue->end * sizeof *queue->regions);
        queue->first = 0;
        return;
    }
    const uint32_t capacity = 2 * queue->capacity + 8;
    sim_region *regions = realloc(queue->regions, capacity * sizeof *regions);
    if (!regions)
        sim_fault("the host has no memory for another copy in flight");
    queue->regions = regions;
    queue->capacity = capacity;
}

void sim_queue_push(sim_queue *queue, sim_region region)
{
    if (queue->end == queue->capacity)
        make_room(queue);
    region.group = queue->commits;
    queue->regions[queue->end++] = region;
}

const sim_region *sim_queue_pop(sim_queue *queue)
{
    return sim_queue_is_empty(queue) ? NULL : &queue->regions[queue->first++];
}

const sim_region *sim_queue_pop_group(sim_queue *queue, uint32_t pending)
{
    if (sim_queue_is_empty(queue) || queue->regions[queue->first].group + pending >= queue->commits)
        return NULL;
    return sim_queue_pop(queue);
}
