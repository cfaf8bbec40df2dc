#include "stand_in.h"
#include "input/fields.h"
#include "measure/layout.h"

#include "error.h"
#include "loops/small_layout.h"

#include <stdlib.h>

gms_status key_of_problem(const gms_problem *problem, gms_tuning_key *key)
{
    gms_task task;
    GMS_TRY(gms_make_task(problem, INT32_MAX, &task));
    *key = gms_tuning_key_of(&task, INT32_MAX);
    return GMS_OK;
}

gms_status key_of_spec(const spec *spec, gms_tuning_key *key)
{
    gms_problem problem;
    GMS_TRY(placeholder_problem(spec, &problem));
    return key_of_problem(&problem, key);
}

static text key_text(const gms_tuning_key *key)
{
    text line = {""};
    FILE *out = require_memory(fmemopen(line.chars, sizeof line.chars - 1, "w"));
    gms_print_key(out, key);
    fclose(out);
    return line;
}

/* All fields but the operands are written like the flags of the same names. */
static gms_status set_plain_fields(const gms_tuning_key *key, spec *to)
{
    words pairs = split_words(key_text(key).chars, ' ');
    gms_status status = GMS_OK;
    for (int i = 0; i < pairs.count && status == GMS_OK; i++) {
        char *value = pairs.at[i];
        const char *name = strsep(&value, "=");
        if (!value || (!name[1] && strchr("ABCD", *name)))
            continue;
        const field *field = field_named(name);
        const char *rule = field ? parse_field(field, value, to) : "the profiler has no such flag";
        if (rule)
            status = gms_fail(GMS_ERROR_UNSUPPORTED, "%s is '%s': %s", name, value, rule);
    }
    free_words(&pairs);
    return status;
}

static int64_t round_up(int64_t count, int64_t multiple)
{
    return (count + multiple - 1) / multiple * multiple;
}

/* A key has an operand's alignment, but not its cause. Tight lines are the likeliest one. If they are less
 * aligned than the key, they are padded; if more, the operand also gets a worse address and leading
 * dimension, so that the winner applies whichever of the two the real call has. */
static void lay_out_like(const gms_operand_key *key, role role, spec *spec)
{
    enum { FULLY_ALIGNED = 16 };
    operand_spec *to = &spec->operands[role];
    const int64_t rows = spec_rows(spec, role), cols = spec_cols(spec, role);
    *to = (operand_spec){.type = key->type,
                         .row_major =
                             key->layout == GMS_KEY_ROW || (key->layout == GMS_KEY_STRIDED && cols == 1),
                         .planar = key->planar,
                         .batching = key->batching == GMS_KEY_POINTERS ? BATCH_POINTERS
                                     : key->batching == GMS_KEY_SHARED ? BATCH_SHARED
                                                                       : BATCH_STRIDED};
    const int bits = gms_type_bits(to->type) / (key->planar ? 2 : 1), bytes = 1 << key->alignment;
    const int64_t unit = bytes * 8 > bits && to->batching != BATCH_POINTERS ? bytes * 8 / bits : 1;
    const int64_t length = to->row_major ? cols : rows, lines = to->row_major ? rows : cols;
    if (key->layout == GMS_KEY_STRIDED && length > 1)
        to->step = unit > 1 ? unit : 2;
    const int64_t tight = length ? (length - 1) * (to->step ? to->step : 1) + 1 : 1;
    int64_t ld = round_up(key->layout == GMS_KEY_STRIDED && tight == 1 ? 2 : tight, unit);
    if (bytes < FULLY_ALIGNED && to->batching != BATCH_POINTERS && (lines == 1 || ld % (2 * unit) == 0)) {
        to->offset = unit;
        ld += lines > 1 ? unit : 0;
    }
    if (key->far && lines > 1) /* by whole vectors, which keeps the alignment */
        ld += round_up((int64_t)GMS_SMALL_LONGEST_SPAN * 8 / bits / (lines - 1) + 1, 8 * FULLY_ALIGNED);
    /* In a matrix of one line, the leading dimension only spaces the batch. */
    to->ld = ld == tight ? 0 : ld;
}

gms_status stand_in_for(const gms_tuning_key *key, spec *spec)
{
    *spec = default_spec();
    GMS_TRY(set_plain_fields(key, spec));
    const gms_operand_key *operands[ROLES] = {&key->a, &key->b, &key->c, &key->d};
    const bool is_in_place = memcmp(&key->c, &key->d, sizeof key->c) == 0;
    for (role role = 0; role < ROLES; role++)
        if (operands[role]->type && !(role == ROLE_C && is_in_place))
            lay_out_like(operands[role], role, spec);
    spec->beta[0] = key->c.type != GMS_NO_TYPE;

    gms_tuning_key rebuilt;
    GMS_TRY(key_of_spec(spec, &rebuilt));
    if (memcmp(&rebuilt, key, sizeof rebuilt) == 0)
        return GMS_OK;
    return gms_fail(GMS_ERROR_UNSUPPORTED, "the profiler cannot rebuild this call; the nearest is %s",
                    key_text(&rebuilt).chars);
}
