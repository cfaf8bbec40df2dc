#include "ranks.h"

#include "context.h"

#include <ctype.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

typedef struct launcher {
    const char *rank, *size, *local;
} launcher;

/* One launcher may start another, so the innermost come first. A Slurm batch script has SLURM_PROCID and
 * SLURM_NTASKS although it is one process; only srun's tasks have the step's size. */
static const launcher launchers[] = {
    {"RANK", "WORLD_SIZE", "LOCAL_RANK"},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"},
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_LOCAL_RANK"},
    {"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID"},
};

static int read_variable(const char *name, int64_t least, int64_t most)
{
    int64_t value;
    if (!parse_count(getenv(name), &value) || value < least || value > most)
        die(EXIT_USAGE, "%s is '%s': expected a whole number from %d to %d", name, getenv(name), (int)least,
            (int)most);
    return (int)value;
}

rank find_rank(const arguments *arguments)
{
    enum { MOST_RANKS = 1 << 14 };
    const shard whole = flag_shard(arguments);
    for (const launcher *by = launchers; by < launchers + COUNT_OF(launchers); by++) {
        if (!getenv(by->rank) || !getenv(by->size) || !getenv(by->local))
            continue;
        const int size = read_variable(by->size, 1, MOST_RANKS), index = read_variable(by->rank, 0, size - 1);
        return (rank){{whole.index + index * whole.count, size * whole.count},
                      read_variable(by->local, 0, size - 1)};
    }
    return (rank){whole, -1};
}

static bool opens(const char *kind, int ordinal)
{
    gms_device *device;
    if (gms_device_open(format_text("%s:%d", kind, ordinal).chars, &device) != GMS_OK)
        return false;
    device->driver->close(device);
    return true;
}

static bool is_one_of_several(const char *device)
{
    const char *colon = strrchr(device, ':');
    return strcmp(device, "host") != 0 && !(colon && isdigit((unsigned char)colon[1]));
}

/* It looks for the last GPU from this rank's downwards, so that ranks do not all open GPU 0. There may be
 * only one, where Slurm shows each task its own. */
rig open_rig_of(rank rank, const char *device)
{
    const char *variable = getenv("GEMMSMITH_DEVICE");
    const char *named = !device && variable && *variable ? variable : device;
    const char *const kinds[] = {named ? named : "cuda", named ? NULL : "hip", NULL};
    for (int last = rank.local; last > 0 && is_one_of_several(kinds[0]); last--)
        for (const char *const *kind = kinds; *kind; kind++)
            if (opens(*kind, last))
                return open_rig(format_text("%s:%d", *kind, rank.local % (last + 1)).chars);
    return open_rig(device);
}

/* A GPU's number differs between processes, but its place on the bus does not. */
static text lock_path(const gms_device *device)
{
    int (*get_bus_id)(char *, int, int);
    *(void **)&get_bus_id =
        dlsym(device->library,
              starts_with(device->info.arch, "gfx") ? "hipDeviceGetPCIBusId" : "cuDeviceGetPCIBusId");
    char bus_id[32] = "";
    if (!get_bus_id || get_bus_id(bus_id, (int)sizeof bus_id - 1, device->ordinal) != 0)
        snprintf(bus_id, sizeof bus_id, "%d", device->ordinal);
    return format_text(P_tmpdir "/gemmsmith-%u-gpu-%s.lock", (unsigned)getuid(), bus_id);
}

int take_turn(const rig *rig)
{
    static bool warned;
    if (!rig->gpu)
        return -1;
    const text path = lock_path(rig->gms->device);
    const int file = open(path.chars, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if ((file < 0 || flock(file, LOCK_EX) != 0) && !warned) {
        warn("cannot lock %s: %s; processes that share this GPU will disturb each other's times", path.chars,
             strerror(errno));
        warned = true;
    }
    return file;
}

void end_turn(int turn)
{
    if (turn >= 0)
        close(turn);
}
