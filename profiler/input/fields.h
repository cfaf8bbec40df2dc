/* A problem's fields. Each is both a flag and a column of a table. */
#pragma once

#include "numerals.h"
#include "spec.h"

typedef struct field field;

/* Whole numbers take ranges in a flag, and both kinds may have a country's marks in a table. */
typedef enum numbers { NO_NUMBERS, WHOLE_NUMBERS, REAL_NUMBERS } numbers;

typedef struct notation {
    const char *(*parse)(const field *field, const char *string, spec *to);
    text (*print)(const field *field, const spec *from);
    numbers numbers;
} notation;

extern const notation size_notation, count_notation, offsets_notation, scalar_notation, choice_notation,
    types_notation, transpose_notation, operand_notation, scales_notation, bias_notation, epilogue_notation;

struct field {
    const char *name, *value, *help;
    const notation *notation;
    size_t where; /* a member's offset, or a role */
};

/* Shorthands come before the fields that they set, so applying fields in this order lets the latter win. */
extern const field fields[];
extern const int field_count;

const field *field_named(const char *name);
/* It only sets other fields, and cannot be printed. */
bool is_shorthand(const field *field);

/* Returns NULL, or the rule that `string` breaks. */
const char *parse_field(const field *field, const char *string, spec *to);
/* Dies, naming `origin`, if the value is bad. */
void set_field(spec *to, const field *field, const char *value, const char *origin);
text print_field(const field *field, const spec *from);

/* The flags that give `spec`: its sizes and types, and whatever else is not the default. */
text spec_as_flags(const spec *spec);
