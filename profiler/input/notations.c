/* How the value of each kind of field is read and written. */
#include "fields.h"
#include "spellings.h"

#include <inttypes.h>
#include <stdlib.h>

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

const notation size_notation = {parse_size, print_number, WHOLE_NUMBERS};
const notation count_notation = {parse_number, print_number, WHOLE_NUMBERS};
const notation offsets_notation = {parse_offsets, NULL, WHOLE_NUMBERS};
const notation scalar_notation = {parse_scalar, print_scalar, REAL_NUMBERS};
const notation choice_notation = {parse_choice, print_choice, NO_NUMBERS};
const notation types_notation = {parse_types, NULL, NO_NUMBERS};
const notation transpose_notation = {parse_transpose, NULL, NO_NUMBERS};
const notation operand_notation = {parse_operand, print_operand, NO_NUMBERS};
const notation scales_notation = {parse_scales, print_scales, NO_NUMBERS};
const notation bias_notation = {parse_bias, print_bias, NO_NUMBERS};
const notation epilogue_notation = {parse_epilogue, print_epilogue, NO_NUMBERS};
