#include "tuning_entry.h"
#include "device/driver.h"
#include "problem/scales.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* The words for each field of a key, in the order of its values. */
static const char *const layouts[] = {"row", "column", "strided", NULL};
static const char *const alignments[] = {"align1", "align2", "align4", "align8", "align16", NULL};
static const char *const batchings[] = {"", "shared", "pointers", NULL};
static const char *const maths[] = {"default", "strict", "fast", "tf32", NULL};
static const char *const invariants[] = {"none", "rows", "columns", NULL};
static const char *const answers[] = {"no", "yes", NULL};
static const char *const axes[] = {"none", "m", "n", "k", NULL};
static const char *const biases[] = {"none",        "rows:f16",     "rows:bf16",   "rows:f32",    "rows:f64",
                                     "columns:f16", "columns:bf16", "columns:f32", "columns:f64", NULL};
static const char *const activations[] = {"none", "relu", "gelu", "gelu-tanh", "silu", NULL};
static const char *const gates[] = {"none", "rows", "columns", "interleaved-rows", "interleaved-columns",
                                    NULL};
static const char *const bit_ops[] = {"and", "xor", "signs", NULL};

void gms_tuning_gpu_of(const gms_device_info *info, char gpu[GMS_GPU_NAME_BYTES])
{
    snprintf(gpu, GMS_GPU_NAME_BYTES, "%s", info->name);
    for (char *at = strpbrk(gpu, " #"); at; at = strpbrk(at, " #"))
        *at = '_';
}

gms_usage gms_usage_of(int64_t calls, int64_t workspace_limit)
{
    const int64_t ample = GMS_POOL_LIMIT - GMS_WORKSPACE_ALIGNMENT;
    return (gms_usage){calls, workspace_limit < ample ? workspace_limit + 1 : 0};
}

void gms_add_usage(gms_usage *to, gms_usage more)
{
    if (__builtin_add_overflow(to->calls, more.calls, &to->calls))
        to->calls = INT64_MAX;
    if (more.workspace_end && (!to->workspace_end || more.workspace_end < to->workspace_end))
        to->workspace_end = more.workspace_end;
}

/* ---- The fields of a line ---- */

typedef enum field_kind { WORD, COUNT, END, OPERAND, SCALES, CHOICE, TIME } field_kind;

typedef struct field {
    const char *name;
    field_kind kind;
    bool required; /* the others are zero when absent, and left out when zero */
    size_t offset, bytes;
    const char *const *choices;
} field;

#define AT(member) offsetof(gms_tuning_entry, member), sizeof(((gms_tuning_entry *)0)->member)

static const field fields[] = {
    {"gpu", WORD, true, AT(gpu), NULL},
    {"m", COUNT, true, AT(key.m), NULL},
    {"n", COUNT, true, AT(key.n), NULL},
    {"k", COUNT, true, AT(key.k), NULL},
    {"batch", COUNT, true, AT(key.batch), NULL},
    {"groups", CHOICE, false, AT(key.group_axis), axes},
    {"A", OPERAND, true, AT(key.a), NULL},
    {"B", OPERAND, true, AT(key.b), NULL},
    {"C", OPERAND, false, AT(key.c), NULL},
    {"D", OPERAND, true, AT(key.d), NULL},
    {"math", CHOICE, false, AT(key.math), maths},
    {"invariant", CHOICE, false, AT(key.invariant), invariants},
    {"scales-a", SCALES, false, AT(key.a_scales), NULL},
    {"scales-b", SCALES, false, AT(key.b_scales), NULL},
    {"pack", CHOICE, false, AT(key.packed_weights), answers},
    {"bit-op", CHOICE, false, AT(key.bit_op), bit_ops},
    {"bias", CHOICE, false, AT(key.bias), biases},
    {"activation", CHOICE, false, AT(key.activation), activations},
    {"gate", CHOICE, false, AT(key.gate), gates},
    {"scale-d", CHOICE, false, AT(key.scales_d), answers},
    {"epilogue", WORD, false, AT(key.epilogue), NULL},
    {"max-sms", COUNT, false, AT(key.max_sms), NULL},
    {"variant", WORD, true, AT(variant), NULL},
    {"us", TIME, false, 0, 0, NULL}, /* for the reader alone */
    {"workspace", END, false, AT(usage.workspace_end), NULL},
    {"calls", COUNT, true, AT(usage.calls), NULL},
};

/* Sets of fields. */
enum { KEY_FIELDS = 1, TUNING_FIELDS = 2, WORKLOAD_FIELDS = 4 };

static bool is_among(const field *item, int sets)
{
    if (item->offset - offsetof(gms_tuning_entry, key) < sizeof(gms_tuning_key))
        return sets & KEY_FIELDS;
    return sets & (item->offset >= offsetof(gms_tuning_entry, usage) ? WORKLOAD_FIELDS : TUNING_FIELDS);
}

enum { FIELD_COUNT = sizeof fields / sizeof *fields };

static const char *const rules[] = {
    [WORD] = "a name that is neither empty nor too long",
    [COUNT] = "a whole number",
    [END] = "a whole number",
    [OPERAND] = "TYPE:LAYOUT:alignN, then those that hold of :planar, :far, and :shared or :pointers",
    [SCALES] = "TYPE:RxC, where either size may be all, then :zero-points if it has them",
    [TIME] = "a number",
};

/* ---- Writing ---- */

static void print_operand(FILE *out, const gms_operand_key *operand)
{
    fprintf(out, "%s:%s:%s%s%s%s%s", gms_type_name(operand->type), layouts[operand->layout],
            alignments[operand->alignment], operand->planar ? ":planar" : "", operand->far ? ":far" : "",
            operand->batching ? ":" : "", batchings[operand->batching]);
}

static void print_block_side(FILE *out, char before, int32_t side)
{
    fprintf(out, side == GMS_ALL ? "%call" : "%c%" PRId32, before, side);
}

static void print_scales(FILE *out, const gms_scales_key *scales)
{
    fputs(gms_type_name((gms_type)scales->type), out);
    print_block_side(out, ':', scales->block_rows);
    print_block_side(out, 'x', scales->block_cols);
    fputs(scales->has_zero_points ? ":zero-points" : "", out);
}

static void print_field(FILE *out, const field *item, const void *value)
{
    fprintf(out, "%s=", item->name);
    if (item->kind == WORD)
        fputs(value, out);
    else if (item->kind == COUNT)
        fprintf(out, "%" PRId64, *(const int64_t *)value);
    else if (item->kind == OPERAND)
        print_operand(out, value);
    else if (item->kind == SCALES)
        print_scales(out, value);
    else
        fputs(item->choices[*(const int32_t *)value], out);
    fputc(' ', out);
}

static void print_fields(FILE *out, const gms_tuning_entry *entry, int sets)
{
    static const gms_tuning_entry zeros;
    for (const field *item = fields; item < fields + FIELD_COUNT; item++) {
        const char *value = (const char *)entry + item->offset;
        if (is_among(item, sets) && (item->required || memcmp(value, &zeros, item->bytes) != 0))
            print_field(out, item, value);
    }
}

void gms_print_key(FILE *out, const gms_tuning_key *key)
{
    print_fields(out, &(gms_tuning_entry){.key = *key}, KEY_FIELDS);
}

void gms_print_workload_entry(FILE *out, const gms_tuning_key *key, gms_usage usage)
{
    gms_print_key(out, key);
    if (usage.workspace_end)
        fprintf(out, "workspace=%" PRId64 " ", usage.workspace_end - 1);
    fprintf(out, "calls=%" PRId64, usage.calls);
}

void gms_print_entry(FILE *out, const gms_tuning_entry *entry, double microseconds)
{
    print_fields(out, entry, KEY_FIELDS | TUNING_FIELDS);
    const int64_t hundredths = (int64_t)(microseconds * 100 + 0.5); /* %f would follow the caller's locale */
    fprintf(out, "us=%" PRId64 ".%02" PRId64, hundredths / 100, hundredths % 100);
}

/* ---- Reading ---- */

/* The index of `word`, or -1. */
static int choose(const char *const *choices, const char *word)
{
    for (int i = 0; word && choices[i]; i++)
        if (strcasecmp(choices[i], word) == 0)
            return i;
    return -1;
}

/* Moves on to the next word if this one is `flag`. */
static bool take_flag(const char *flag, const char **word, char **rest)
{
    const bool found = *word && strcasecmp(*word, flag) == 0;
    *word = found ? strsep(rest, ":") : *word;
    return found;
}

static bool parse_operand(char *text, gms_operand_key *operand)
{
    const gms_type type = gms_type_named(strsep(&text, ":"));
    const int layout = choose(layouts, strsep(&text, ":"));
    const int alignment = choose(alignments, strsep(&text, ":"));
    const char *word = strsep(&text, ":");
    const bool planar = take_flag("planar", &word, &text);
    const bool far = take_flag("far", &word, &text);
    const int batching = choose(batchings, word ? word : "");
    *operand = (gms_operand_key){
        (uint8_t)type, (uint8_t)layout, (uint8_t)batching, (uint8_t)alignment, planar, far, {0}};
    return type != GMS_NO_TYPE && layout >= 0 && alignment >= 0 && batching >= 0 && !text;
}

static bool is_made_of(const char *text, const char *characters)
{
    return text[strspn(text, characters)] == '\0';
}

/* Zero if it is no size. */
static int32_t parse_block_side(const char *text)
{
    if (!text || strcasecmp(text, "all") == 0)
        return text ? GMS_ALL : 0;
    const long side = strtol(text, NULL, 10);
    return is_made_of(text, "0123456789") && side < GMS_LONGEST_BLOCK ? (int32_t)side : 0;
}

static bool parse_scales(char *text, gms_scales_key *scales)
{
    scales->type = (int32_t)gms_type_named(strsep(&text, ":"));
    scales->block_rows = parse_block_side(strsep(&text, "xX"));
    scales->block_cols = parse_block_side(strsep(&text, ":"));
    scales->has_zero_points = text != NULL;
    return scales->type && scales->block_rows && scales->block_cols &&
           (!text || strcasecmp(text, "zero-points") == 0);
}

static bool parse_value(const field *item, const char *start, size_t length, void *value)
{
    char text[GMS_NAME_BYTES];
    if (length == 0 || length >= (item->kind == WORD ? item->bytes : sizeof text))
        return false;
    memcpy(text, start, length);
    text[length] = '\0';
    switch (item->kind) {
    case WORD:
        memcpy(value, text, length + 1);
        return true;
    case COUNT:
    case END:
        errno = 0;
        return !__builtin_add_overflow(strtoll(text, NULL, 10), item->kind == END ? 1 : 0,
                                       (int64_t *)value) &&
               errno == 0 && is_made_of(text, "0123456789");
    case OPERAND:
        return parse_operand(text, value);
    case SCALES:
        return parse_scales(text, value);
    case CHOICE:
        *(int32_t *)value = choose(item->choices, text);
        return *(int32_t *)value >= 0;
    default:
        return is_made_of(text, "0123456789.");
    }
}

static int find_field(const char *name, size_t length, int sets)
{
    for (int i = 0; i < FIELD_COUNT; i++)
        if (is_among(&fields[i], sets) && strlen(fields[i].name) == length &&
            strncasecmp(fields[i].name, name, length) == 0)
            return i;
    return -1;
}

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t");
}

/* How much of a bad word a message quotes. */
static int shown(size_t length)
{
    return length < 60 ? (int)length : 60;
}

static void explain_value(const field *item, const char *value, size_t length, char reason[GMS_REASON_BYTES])
{
    snprintf(reason, GMS_REASON_BYTES, "%s is \"%.*s\"; it must be %s", item->name, shown(length), value,
             item->choices ? item->choices[0] : rules[item->kind]);
    for (int i = 1; item->choices && item->choices[i]; i++)
        gms_append(reason, GMS_REASON_BYTES, "%s%s", item->choices[i + 1] ? ", " : " or ", item->choices[i]);
}

/* Reads NAME=VALUE, and returns what follows; or NULL, with the reason. */
static const char *parse_field(const char *text, int sets, gms_tuning_entry *entry, bool seen[FIELD_COUNT],
                               char reason[GMS_REASON_BYTES])
{
    const size_t name_length = strcspn(text, " \t=");
    const char *equals = skip_blanks(text + name_length);
    const int index = find_field(text, name_length, sets);
    if (*equals != '=' || index < 0 || seen[index]) {
        const char *fault = *equals != '=' ? "is not NAME=VALUE"
                            : index < 0    ? "is not a field that this version knows"
                                           : "appears twice";
        snprintf(reason, GMS_REASON_BYTES, "\"%.*s\" %s", shown(name_length), text, fault);
        return NULL;
    }
    seen[index] = true;
    const field *item = &fields[index];
    const char *value = skip_blanks(equals + 1);
    const size_t length = strcspn(value, " \t");
    if (parse_value(item, value, length, (char *)entry + item->offset))
        return skip_blanks(value + length);
    explain_value(item, value, length, reason);
    return NULL;
}

static bool parse_fields(const char *line, int sets, gms_tuning_entry *entry, char reason[GMS_REASON_BYTES])
{
    memset(entry, 0, sizeof *entry);
    bool seen[FIELD_COUNT] = {false};
    for (line = skip_blanks(line); *line;) {
        line = parse_field(line, sets, entry, seen, reason);
        if (!line)
            return false;
    }
    for (int i = 0; i < FIELD_COUNT; i++) {
        if (is_among(&fields[i], sets) && fields[i].required && !seen[i]) {
            snprintf(reason, GMS_REASON_BYTES, "%s is missing", fields[i].name);
            return false;
        }
    }
    return true;
}

bool gms_parse_entry(const char *line, gms_tuning_entry *entry, char reason[GMS_REASON_BYTES])
{
    return parse_fields(line, KEY_FIELDS | TUNING_FIELDS, entry, reason);
}

bool gms_parse_workload_entry(const char *line, gms_tuning_entry *entry, char reason[GMS_REASON_BYTES])
{
    return parse_fields(line, KEY_FIELDS | WORKLOAD_FIELDS, entry, reason);
}
