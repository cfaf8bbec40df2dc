/* Commands, and the reading of their command lines. */
#pragma once

#include "spec.h"

typedef struct flag {
    const char *name;
    const char *value; /* how the help shows it; NULL for a switch */
    const char *help;
} flag;

#define DEVICE_FLAG                                                                                          \
    {                                                                                                        \
        "device", "NAME", "cuda, cuda:N, sim:ARCH or host ($GEMMSMITH_DEVICE, else the current GPU)"         \
    }

typedef struct arguments arguments;

typedef struct command {
    const char *name, *summary;
    const char *operand; /* the file that it takes, as the help shows it; NULL for none */
    const flag *flags;   /* ends with a NULL name */
    bool takes_problems; /* also has a flag for each field of a problem */
    int (*run)(const arguments *arguments);
} command;

struct arguments {
    const char *operand;
    words names, values;
};

/* Dies on bad usage; prints the help and exits on --help. */
arguments parse_arguments(const command *command, int count, char **strings);
void free_arguments(arguments *arguments);

/* NULL if the flag was not given; empty for a switch that was. */
const char *flag_value(const arguments *arguments, const char *name);
int flag_count(const arguments *arguments, const char *name, int least, int fallback);

/* Finds the candidate that is the fewest edits from what the user typed. */
typedef struct nearest {
    const char *typed, *name;
    int distance;
} nearest;

void consider(nearest *search, const char *candidate);
