#include "spec.h"
#include "spellings.h"

#include "problem/matrix.h"

#include <inttypes.h>
#include <stdlib.h>

bool parse_real(const char *string, double *real)
{
    char *end = NULL;
    *real = strtod(string, &end);
    return end != string && !*end && isfinite(*real);
}

/* By way of a double, because spreadsheets write 4096.0 and 1E+06. But 4.000 may mean four thousand. */
bool parse_count(const char *string, int64_t *count)
{
    const char *point = strchr(string, '.');
    const bool ambiguous = point && point - string <= 3 && strcmp(point, ".000") == 0;
    double real = 0;
    if (ambiguous || !parse_real(string, &real) || real < 0 || real > 0x1p48 || real != floor(real))
        return false;
    *count = (int64_t)real;
    return true;
}

bool is_complex(gms_type type)
{
    return type == GMS_CF16 || type == GMS_CF32 || type == GMS_CF64;
}

static void *member_of(const field *field, const spec *spec)
{
    return (char *)spec + field->where;
}

/* ---- Numbers ---- */

static const char *parse_number(const field *field, const char *string, spec *to)
{
    return parse_count(string, member_of(field, to)) ? NULL : "expected a whole number from 0 to 2^48";
}

static const char *parse_size(const field *field, const char *string, spec *to)
{
    int64_t *size = member_of(field, to);
    return parse_count(string, size) && *size > 0 ? NULL : "expected a whole number from 1 to 2^48";
}

static const char *parse_offsets(const field *field, const char *string, spec *to)
{
    const char *rule = parse_number(field, string, to);
    for (role role = 0; role < ROLES; role++)
        to->operands[role].offset = *(int64_t *)member_of(field, to);
    return rule;
}

static text print_number(const field *field, const spec *from)
{
    return format_text("%" PRId64, *(int64_t *)member_of(field, from));
}

static const char *parse_scalar(const field *field, const char *string, spec *to)
{
    double *scalar = member_of(field, to);
    char *end = NULL;
    scalar[0] = strtod(string, &end);
    const bool has_real = end != string, has_imaginary = *end == '+' || *end == '-';
    scalar[1] = has_imaginary ? strtod(end, &end) : 0;
    const bool valid = has_real && strcmp(end, has_imaginary ? "i" : "") == 0;
    return valid && isfinite(scalar[0] + scalar[1]) ? NULL : "expected a number such as 0.5 or 1-2i";
}

static text print_scalar(const field *field, const spec *from)
{
    const double *scalar = member_of(field, from);
    return scalar[1] != 0 ? format_text("%.15g%+.15gi", scalar[0], scalar[1])
                          : format_text("%.15g", scalar[0]);
}

/* ---- Choices. A field's `value` lists them in the order of their enum. ---- */

static int index_of_choice(const char *choices, const char *string)
{
    words names = split_words(choices, '|');
    const int index = find_name(&names, string);
    free_words(&names);
    return index;
}

static const char *parse_choice(const field *field, const char *string, spec *to)
{
    static text rule;
    const int index = index_of_choice(field->value, string);
    *(int *)member_of(field, to) = index;
    rule = format_text("expected %s", field->value);
    return index < 0 ? rule.chars : NULL;
}

static text print_choice(const field *field, const spec *from)
{
    words names = split_words(field->value, '|');
    const text name = format_text("%s", names.at[*(int *)member_of(field, from)]);
    free_words(&names);
    return name;
}

/* ---- Types and layouts ---- */

/* The types of benchmark suites. */
static const char *parse_types(const field *field, const char *string, spec *to)
{
    (void)field;
    const bool tf32 = same_name(string, "tf32"), w4a16 = same_name(string, "w4a16");
    const gms_type input = tf32 ? GMS_F32 : w4a16 ? GMS_F16 : type_spelt(string);
    to->operands[ROLE_A].type = w4a16 ? GMS_U4 : input;
    to->operands[ROLE_B].type = input;
    to->operands[ROLE_D].type = usual_output(input);
    to->packs_weights = w4a16;
    if (w4a16)
        set_scales(to, ROLE_A, (operand_spec){.type = GMS_F16, .block_rows = 1, .block_cols = 128}, false);
    if (tf32)
        to->math = GMS_MATH_TF32;
    return input ? NULL : rule_for_types(string, "tf32 or w4a16");
}

static const char *parse_transpose(const field *field, const char *string, spec *to)
{
    const int index = index_of_choice(field->value, string);
    to->operands[field->where].row_major = index > 0;
    to->operands[field->where].conjugate = index == 2;
    return index < 0 ? "expected N, T or C" : NULL;
}

static const char *parse_operand_type(const char *name, spec *to, operand_spec *operand)
{
    const bool tf32 = same_name(name, "tf32"), ctf32 = same_name(name, "ctf32");
    if (strcmp(name, "*") == 0)
        return NULL;
    if (tf32 || ctf32)
        to->math = GMS_MATH_TF32;
    operand->type = tf32 ? GMS_F32 : ctf32 ? GMS_CF32 : type_spelt(name);
    return operand->type ? NULL : rule_for_types(name, "tf32 or ctf32");
}

static const char *parse_operand_options(const words *parts, operand_spec *to)
{
    enum { LAST_ROW = 1, LAST_LAYOUT = 4, CONJUGATE, PLANAR };
    to->conjugate = to->planar = false;
    for (int i = 1; i < parts->count; i++) {
        const int option = index_of_choice("row|t|column|col|n|conjugate|planar", parts->at[i]);
        if (option < 0 || (option <= LAST_LAYOUT && i > 1))
            return "expected TYPE:row or TYPE:column, and perhaps :conjugate or :planar";
        to->row_major = option <= LAST_LAYOUT ? option <= LAST_ROW : to->row_major;
        to->conjugate |= option == CONJUGATE;
        to->planar |= option == PLANAR;
    }
    return NULL;
}

static const char *parse_operand(const field *field, const char *string, spec *to)
{
    operand_spec *operand = &to->operands[field->where];
    words parts = split_words(string, ':');
    const char *rule = NULL;
    if (field->where == ROLE_C && index_of_choice("D|void", parts.at[0]) >= 0)
        operand->type = GMS_NO_TYPE;
    else if (!(rule = parse_operand_type(parts.at[0], to, operand)))
        rule = parse_operand_options(&parts, operand);
    free_words(&parts);
    return rule;
}

static text print_operand(const field *field, const spec *from)
{
    const operand_spec *operand = &from->operands[field->where];
    if (!operand->type)
        return format_text("D");
    return format_text("%s:%s%s%s", gms_type_name(operand->type), operand->row_major ? "row" : "column",
                       operand->conjugate ? ":conjugate" : "", operand->planar ? ":planar" : "");
}

/* ---- Scales ---- */

void set_scales(spec *to, role role, operand_spec scales, bool zero_points)
{
    to->operands[ROLE_A_SCALES + role] = scales;
    to->operands[ROLE_A_ZERO_POINTS + role] = zero_points ? scales : (operand_spec){0};
}

role owner_of(role role)
{
    return role == ROLE_A_SCALES || role == ROLE_A_ZERO_POINTS || role == ROLE_A_BIAS ? ROLE_A : ROLE_B;
}

static bool parse_block_side(const char *string, int64_t *side)
{
    *side = GMS_ALL;
    return same_name(string, "all") || (parse_count(string, side) && *side > 0);
}

static bool parse_block(const char *string, operand_spec *to)
{
    words sides = split_words(string, strchr(string, 'X') ? 'X' : 'x');
    const bool valid = sides.count == 2 && parse_block_side(sides.at[0], &to->block_rows) &&
                       parse_block_side(sides.at[1], &to->block_cols);
    free_words(&sides);
    return valid;
}

static const char *parse_scales(const field *field, const char *string, spec *to)
{
    words parts = split_words(string, ':');
    operand_spec scales = {.type = type_spelt(parts.at[0])};
    bool valid = scales.type && parts.count > 1 && parse_block(parts.at[1], &scales), zero_points = false;
    for (int i = 2; valid && i < parts.count; i++) {
        const int option = index_of_choice("column|row|zero-points", parts.at[i]);
        scales.row_major |= option == 1;
        zero_points |= option == 2;
        valid = option >= 0;
    }
    free_words(&parts);
    set_scales(to, (role)field->where, scales, zero_points);
    return valid || same_name(string, "none") ? NULL
                                              : "expected none, or a type and a block such as f32:1x128 or "
                                                "f32:1xall, and perhaps :row or :zero-points";
}

static text print_block_side(int64_t side)
{
    return side == GMS_ALL ? format_text("all") : format_text("%" PRId64, side);
}

static text print_scales(const field *field, const spec *from)
{
    const operand_spec *scales = &from->operands[ROLE_A_SCALES + field->where];
    if (!scales->type)
        return format_text("none");
    return format_text("%s:%sx%s%s%s", gms_type_name(scales->type),
                       print_block_side(scales->block_rows).chars, print_block_side(scales->block_cols).chars,
                       scales->row_major ? ":row" : "",
                       from->operands[ROLE_A_ZERO_POINTS + field->where].type ? ":zero-points" : "");
}

/* ---- The fused epilogue ---- */

void set_bias(spec *to, role side, gms_type type)
{
    to->operands[ROLE_A_BIAS] = to->operands[ROLE_B_BIAS] = (operand_spec){0};
    if (type)
        to->operands[ROLE_A_BIAS + side] = (operand_spec){.type = type,
                                                          .block_rows = side == ROLE_A ? 1 : GMS_ALL,
                                                          .block_cols = side == ROLE_A ? GMS_ALL : 1};
}

bool is_gated(const spec *spec, role side)
{
    return spec->gate &&
           side == (spec->gate == GATE_ROWS || spec->gate == GATE_INTERLEAVED_ROWS ? ROLE_A : ROLE_B);
}

gms_gate gate_layout(const spec *spec)
{
    return spec->gate >= GATE_INTERLEAVED_ROWS ? GMS_GATE_INTERLEAVED
           : spec->gate                        ? GMS_GATE_HALVES
                                               : GMS_NO_GATE;
}

static const char *parse_bias(const field *field, const char *string, spec *to)
{
    (void)field;
    words parts = split_words(string, ':');
    const int axis = index_of_choice("rows|columns|row|column", parts.at[0]);
    const gms_type type = parts.count == 2 && axis >= 0 ? type_spelt(parts.at[1]) : GMS_NO_TYPE;
    free_words(&parts);
    set_bias(to, axis % 2 ? ROLE_B : ROLE_A, type);
    return type || same_name(string, "none") ? NULL : "expected none, rows:TYPE or columns:TYPE";
}

static text print_bias(const field *field, const spec *from)
{
    (void)field;
    const gms_type rows = from->operands[ROLE_A_BIAS].type, columns = from->operands[ROLE_B_BIAS].type;
    return rows      ? format_text("rows:%s", gms_type_name(rows))
           : columns ? format_text("columns:%s", gms_type_name(columns))
                     : format_text("none");
}

static const char *parse_epilogue(const field *field, const char *string, spec *to)
{
    (void)field;
    gms_problem problem = {0};
    if (gms_use_epilogue(&problem, same_name(string, "none") ? NULL : string) != GMS_OK)
        return "expected none, or the name of a pack with an epilogue, from --packs or $GEMMSMITH_PACKS";
    to->epilogue = problem.epilogue.definition;
    return NULL;
}

static text print_epilogue(const field *field, const spec *from)
{
    (void)field;
    return format_text("%s", from->epilogue ? from->epilogue->name : "none");
}

/* ---- The table ---- */

#define SIZE parse_size, print_number
#define NUMBER parse_number, print_number
#define SCALAR parse_scalar, print_scalar
#define CHOICE parse_choice, print_choice
#define OPERAND parse_operand, print_operand
#define AT(member) offsetof(spec, member)
#define BATCHINGS "strided|pointers|shared"

/* A field with no help shares that of the one before it. */
const field fields[] = {
    {"m", "N", "D is m x n, and the sums run over k (1024 each)", SIZE, AT(m)},
    {"n", "N", NULL, SIZE, AT(n)},
    {"k", "N", NULL, NUMBER, AT(k)},
    {"batch", "N", "the number of products (1)", SIZE, AT(batch)},
    {"groups", "none|m|n|k", "the size that the batch's products divide among them (none)", CHOICE,
     AT(groups)},
    {"group-sizes", "even|uneven", "uneven ones are exponentially distributed (even)", CHOICE,
     AT(uneven_groups)},
    {"type", "TYPE", "sets the types of A, B and D, as in a benchmark suite; also tf32, w4a16", parse_types,
     NULL, 0},
    {"transa", "N|T|C", "BLAS's names for column-major, row-major, and row-major conjugated", parse_transpose,
     NULL, ROLE_A},
    {"transb", "N|T|C", NULL, parse_transpose, NULL, ROLE_B},
    {"A", "TYPE[:row|column][:conjugate][:planar]",
     "(bf16:row, then column-major with a type to match); without C, beta scales D in place", OPERAND,
     ROLE_A},
    {"B", NULL, NULL, OPERAND, ROLE_B},
    {"C", NULL, NULL, OPERAND, ROLE_C},
    {"D", NULL, NULL, OPERAND, ROLE_D},
    {"scales-a", "TYPE:RxC[:row][:zero-points]",
     "a scale for each block of R x C elements; either may be all (none)", parse_scales, print_scales,
     ROLE_A},
    {"scales-b", NULL, NULL, parse_scales, print_scales, ROLE_B},
    {"pack", "no|yes", "pack quantised weights beforehand, except on the host (no)", CHOICE,
     AT(packs_weights)},
    {"bit-op", "and|xor|signs", "what a product of b1 matrices sums (and)", CHOICE, AT(bit_op)},
    {"epilogue", "NAME", "that of a kernel pack, with random vectors and its file's scalars (none)",
     parse_epilogue, print_epilogue, 0},
    {"alpha", "X[+Yi]", "D = alpha A B + beta C (1 and 0)", SCALAR, AT(alpha)},
    {"beta", NULL, NULL, SCALAR, AT(beta)},
    {"bias", "rows:TYPE|columns:TYPE", "a bias for each row, or each column, of the product (none)",
     parse_bias, print_bias, 0},
    {"activation", "none|relu|gelu|gelu-tanh|silu", "applied to the result, or to its gates (none)", CHOICE,
     AT(activation)},
    {"gate", "none|rows|columns|interleaved-rows|interleaved-columns",
     "pairs these lines of the m x n product, and so halves D (none)", CHOICE, AT(gate)},
    {"scale-d", "no|yes", "halve the result by d_scale (no)", CHOICE, AT(scales_d)},
    {"lda", "N", "leading dimensions (0: packed)", NUMBER, AT(operands[ROLE_A].ld)},
    {"ldb", NULL, NULL, NUMBER, AT(operands[ROLE_B].ld)},
    {"ldc", NULL, NULL, NUMBER, AT(operands[ROLE_C].ld)},
    {"ldd", NULL, NULL, NUMBER, AT(operands[ROLE_D].ld)},
    {"step-a", "N", "elements between the neighbours in a row or column (0: next to each other)", NUMBER,
     AT(operands[ROLE_A].step)},
    {"step-b", NULL, NULL, NUMBER, AT(operands[ROLE_B].step)},
    {"step-c", NULL, NULL, NUMBER, AT(operands[ROLE_C].step)},
    {"step-d", NULL, NULL, NUMBER, AT(operands[ROLE_D].step)},
    {"offset", "N", "elements from an aligned address to every operand, or to one (0)", parse_offsets, NULL,
     AT(operands[ROLE_A].offset)},
    {"offset-a", NULL, NULL, NUMBER, AT(operands[ROLE_A].offset)},
    {"offset-b", NULL, NULL, NUMBER, AT(operands[ROLE_B].offset)},
    {"offset-c", NULL, NULL, NUMBER, AT(operands[ROLE_C].offset)},
    {"offset-d", NULL, NULL, NUMBER, AT(operands[ROLE_D].offset)},
    {"batch-a", BATCHINGS, "how a batch's matrices are found (strided)", CHOICE,
     AT(operands[ROLE_A].batching)},
    {"batch-b", BATCHINGS, NULL, CHOICE, AT(operands[ROLE_B].batching)},
    {"batch-c", BATCHINGS, NULL, CHOICE, AT(operands[ROLE_C].batching)},
    {"batch-d", "strided|pointers", NULL, CHOICE, AT(operands[ROLE_D].batching)},
    {"stride-a", "N", "elements from one matrix of a batch to the next (0: packed)", NUMBER,
     AT(operands[ROLE_A].stride)},
    {"stride-b", NULL, NULL, NUMBER, AT(operands[ROLE_B].stride)},
    {"stride-c", NULL, NULL, NUMBER, AT(operands[ROLE_C].stride)},
    {"stride-d", NULL, NULL, NUMBER, AT(operands[ROLE_D].stride)},
    {"math", "default|strict|fast|tf32", "the precision (default)", CHOICE, AT(math)},
    {"invariant", "none|rows|columns", "the lines of D whose bits must not depend on the others (none)",
     CHOICE, AT(invariant)},
    {"max-sms", "N", "the most SMs to use (0: all)", NUMBER, AT(max_sms)},
    {"workspace", "BYTES", "the size of the caller's workspace (1 GiB)", NUMBER, AT(workspace_bytes)},
    {"data", "normal|integers|positive|wide",
     "small integers are compared exactly, but run too fast to time (normal)", CHOICE, AT(data)},
};
const int field_count = COUNT_OF(fields);

const field *field_named(const char *name)
{
    for (int i = 0; i < field_count; i++)
        if (same_name(fields[i].name, name))
            return &fields[i];
    return NULL;
}

bool field_takes_ranges(const field *field)
{
    return field->print == print_number || field->parse == parse_offsets;
}

bool field_is_real(const field *field)
{
    return field->parse == parse_scalar;
}

void set_field(spec *to, const field *field, const char *value, const char *origin)
{
    const char *rule = field->parse(field, value, to);
    if (rule)
        die(EXIT_USAGE, "%s%s is '%s': %s", origin, field->name, value, rule);
}

spec default_spec(void)
{
    return (spec){
        .m = 1024,
        .n = 1024,
        .k = 1024,
        .batch = 1,
        .operands = {{.type = GMS_BF16, .row_major = true}, {.type = GMS_BF16}, {0}, {.type = GMS_BF16}},
        .alpha = {1},
        .workspace_bytes = 1 << 30,
    };
}

text spec_as_flags(const spec *spec)
{
    const struct spec usual = default_spec();
    text flags = {""};
    for (const field *field = fields; field < fields + field_count; field++) {
        if (!field->print)
            continue;
        const text value = field->print(field, spec);
        const bool always = !field->name[1] && field->name[0] != 'C';
        if (always || strcmp(value.chars, field->print(field, &usual).chars) != 0)
            append_text(&flags, "%s--%s=%s", *flags.chars ? " " : "", field->name, value.chars);
    }
    return flags;
}

int64_t spec_rows(const spec *spec, role role)
{
    if (role >= ROLES)
        return gms_blocks_along(owner_of(role) == ROLE_A ? spec->m : spec->k,
                                spec->operands[role].block_rows);
    return role == ROLE_B ? spec->k : role != ROLE_A && is_gated(spec, ROLE_A) ? (spec->m + 1) / 2 : spec->m;
}

int64_t spec_cols(const spec *spec, role role)
{
    if (role >= ROLES)
        return gms_blocks_along(owner_of(role) == ROLE_A ? spec->k : spec->n,
                                spec->operands[role].block_cols);
    return role == ROLE_A ? spec->k : role != ROLE_B && is_gated(spec, ROLE_B) ? (spec->n + 1) / 2 : spec->n;
}

double spec_operations(const spec *spec)
{
    const double each = is_complex(spec->operands[ROLE_A].type) ? 8 : 2;
    return each * (double)spec->m * (double)spec->n * (double)spec->k *
           (spec->groups ? 1 : (double)spec->batch);
}
