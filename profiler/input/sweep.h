/* Turns flags and files into a list of problems. */
#pragma once

#include "csv.h"
#include "flags.h"

#define PROBLEMS_FLAG                                                                                        \
    {                                                                                                        \
        "problems", "FILE.csv",                                                                              \
            "a problem in each row, in columns named like the flags, which override them"                    \
    }

typedef struct sweep {
    spec *specs;
    int count;
} sweep;

/* Every combination of the problem flags, for each row of --problems if that is given. Free `specs`. */
sweep read_sweep(const arguments *arguments);

/* The values of a comma list, with its ranges written out, and TYPE:* as both layouts. */
words expand_list(const char *flag, const char *list, bool takes_ranges);

/* Columns that are no field of a problem are ignored. */
spec spec_of_row(const csv_table *table, int row);
/* Warns of columns that look like a misspelt field. */
void warn_of_misspelt_columns(const csv_table *table);

/* A cell for each field of the problem, or with NULL their names. */
void write_fields(csv_writer *output, const spec *spec);
