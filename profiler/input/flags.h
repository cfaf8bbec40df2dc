/* Commands, and the reading of their command lines. */
#pragma once

#include "fields.h"
#include "patterns.h"

typedef struct flag {
    const char *name;
    const char *value; /* how the help shows it; NULL for a switch */
    const char *help;  /* NULL shares that of the flag before it */
} flag;

#define DEVICE_FLAG                                                                                          \
    {                                                                                                        \
        "device", "NAME", "cuda[:N], hip[:N], sim:ARCH or host ($GEMMSMITH_DEVICE, else the current GPU)"    \
    }

typedef struct arguments arguments;

typedef struct command {
    const char *name, *summary;
    const char *operand; /* the file that it takes, as the help shows it; NULL for none */
    const flag *flags;   /* ends with a NULL name */
    bool takes_many;     /* of those files */
    bool takes_program;  /* its operand and all that follows, with or without a `--` before it */
    bool speaks_cutlass; /* also takes cutlass_profiler's flags */
    bool takes_problems; /* also has a flag for each field of a problem */
    int (*run)(const arguments *arguments);
} command;

struct arguments {
    const char *operand; /* the first */
    words operands;
    char **program; /* ends with NULL */
    words names, values;
};

/* Dies on bad usage; prints the help and exits on --help. */
arguments parse_arguments(const command *command, int count, char **strings);
void free_arguments(arguments *arguments);
_Noreturn void print_help(const command *command);

/* NULL if the flag was not given; empty for a switch that was. */
const char *flag_value(const arguments *arguments, const char *name);
int flag_count(const arguments *arguments, const char *name, int least, int fallback);

void set_flag(arguments *arguments, const char *name, const char *value);
/* Adds to a flag's comma list. */
void extend_flag(arguments *arguments, const char *name, const char *value);

/* Every `count`th item, starting with number `index`, from 0. */
typedef struct shard {
    int64_t index, count;
} shard;

/* What --shard=I/N says, or else everything. */
shard flag_shard(const arguments *arguments);
