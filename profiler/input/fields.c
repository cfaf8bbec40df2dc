#include "fields.h"

#define AT(member) offsetof(spec, member)
#define BATCHINGS "strided|pointers|shared"

/* A field with no help shares that of the one before it. */
const field fields[] = {
    {"m", "N", "D is m x n, and the sums run over k (1024 each)", &size_notation, AT(m)},
    {"n", "N", NULL, &size_notation, AT(n)},
    {"k", "N", NULL, &count_notation, AT(k)},
    {"batch", "N", "the number of products (1)", &size_notation, AT(batch)},
    {"groups", "none|m|n|k", "the size that the batch's products divide among them (none)", &choice_notation,
     AT(groups)},
    {"group-sizes", "even|uneven", "uneven ones are exponentially distributed (even)", &choice_notation,
     AT(uneven_groups)},
    {"type", "TYPE", "sets the types of A, B and D, as in a benchmark suite; also tf32, w4a16",
     &types_notation, 0},
    {"transa", "N|T|C", "BLAS's names for column-major, row-major, and row-major conjugated",
     &transpose_notation, ROLE_A},
    {"transb", "N|T|C", NULL, &transpose_notation, ROLE_B},
    {"A", "TYPE[:row|column][:conjugate][:planar]",
     "(bf16:row, then column-major with a type to match); without C, beta scales D in place",
     &operand_notation, ROLE_A},
    {"B", NULL, NULL, &operand_notation, ROLE_B},
    {"C", NULL, NULL, &operand_notation, ROLE_C},
    {"D", NULL, NULL, &operand_notation, ROLE_D},
    {"scales-a", "TYPE:RxC[:row][:zero-points]",
     "a scale for each block of R x C elements; either may be all (none)", &scales_notation, ROLE_A},
    {"scales-b", NULL, NULL, &scales_notation, ROLE_B},
    {"pack", "no|yes", "pack quantised weights beforehand, except on the host (no)", &choice_notation,
     AT(packs_weights)},
    {"bit-op", "and|xor|signs", "what a product of b1 matrices sums (and)", &choice_notation, AT(bit_op)},
    {"epilogue", "NAME", "that of a kernel pack, with random vectors and its file's scalars (none)",
     &epilogue_notation, 0},
    {"alpha", "X[+Yi]", "D = alpha A B + beta C (1 and 0)", &scalar_notation, AT(alpha)},
    {"beta", NULL, NULL, &scalar_notation, AT(beta)},
    {"bias", "rows:TYPE|columns:TYPE", "a bias for each row, or each column, of the product (none)",
     &bias_notation, 0},
    {"activation", "none|relu|gelu|gelu-tanh|silu", "applied to the result, or to its gates (none)",
     &choice_notation, AT(activation)},
    {"gate", "none|rows|columns|interleaved-rows|interleaved-columns",
     "pairs these lines of the m x n product, and so halves D (none)", &choice_notation, AT(gate)},
    {"scale-d", "no|yes", "halve the result by d_scale (no)", &choice_notation, AT(scales_d)},
    {"lda", "N", "leading dimensions (0: packed)", &count_notation, AT(operands[ROLE_A].ld)},
    {"ldb", NULL, NULL, &count_notation, AT(operands[ROLE_B].ld)},
    {"ldc", NULL, NULL, &count_notation, AT(operands[ROLE_C].ld)},
    {"ldd", NULL, NULL, &count_notation, AT(operands[ROLE_D].ld)},
    {"step-a", "N", "elements between the neighbours in a row or column (0: next to each other)",
     &count_notation, AT(operands[ROLE_A].step)},
    {"step-b", NULL, NULL, &count_notation, AT(operands[ROLE_B].step)},
    {"step-c", NULL, NULL, &count_notation, AT(operands[ROLE_C].step)},
    {"step-d", NULL, NULL, &count_notation, AT(operands[ROLE_D].step)},
    {"offset", "N", "elements from an aligned address to every operand, or to one (0)", &offsets_notation,
     AT(operands[ROLE_A].offset)},
    {"offset-a", NULL, NULL, &count_notation, AT(operands[ROLE_A].offset)},
    {"offset-b", NULL, NULL, &count_notation, AT(operands[ROLE_B].offset)},
    {"offset-c", NULL, NULL, &count_notation, AT(operands[ROLE_C].offset)},
    {"offset-d", NULL, NULL, &count_notation, AT(operands[ROLE_D].offset)},
    {"batch-a", BATCHINGS, "how a batch's matrices are found (strided)", &choice_notation,
     AT(operands[ROLE_A].batching)},
    {"batch-b", BATCHINGS, NULL, &choice_notation, AT(operands[ROLE_B].batching)},
    {"batch-c", BATCHINGS, NULL, &choice_notation, AT(operands[ROLE_C].batching)},
    {"batch-d", "strided|pointers", NULL, &choice_notation, AT(operands[ROLE_D].batching)},
    {"stride-a", "N", "elements from one matrix of a batch to the next (0: packed)", &count_notation,
     AT(operands[ROLE_A].stride)},
    {"stride-b", NULL, NULL, &count_notation, AT(operands[ROLE_B].stride)},
    {"stride-c", NULL, NULL, &count_notation, AT(operands[ROLE_C].stride)},
    {"stride-d", NULL, NULL, &count_notation, AT(operands[ROLE_D].stride)},
    {"math", "default|strict|fast|tf32", "the precision (default)", &choice_notation, AT(math)},
    {"invariant", "none|rows|columns", "the lines of D whose bits must not depend on the others (none)",
     &choice_notation, AT(invariant)},
    {"max-sms", "N", "the most SMs to use (0: all)", &count_notation, AT(max_sms)},
    {"workspace", "BYTES", "the size of the caller's workspace (1 GiB)", &count_notation,
     AT(workspace_bytes)},
    {"data", "normal|integers|positive|wide",
     "small integers are compared exactly, but run too fast to time (normal)", &choice_notation, AT(data)},
};
const int field_count = COUNT_OF(fields);

const field *field_named(const char *name)
{
    for (int i = 0; i < field_count; i++)
        if (same_name(fields[i].name, name))
            return &fields[i];
    return NULL;
}

bool is_shorthand(const field *field)
{
    return !field->notation->print;
}

const char *parse_field(const field *field, const char *string, spec *to)
{
    return field->notation->parse(field, string, to);
}

text print_field(const field *field, const spec *from)
{
    return field->notation->print(field, from);
}

void set_field(spec *to, const field *field, const char *value, const char *origin)
{
    const char *rule = parse_field(field, value, to);
    if (rule)
        die(EXIT_USAGE, "%s%s is '%s': %s", origin, field->name, value, rule);
}

text spec_as_flags(const spec *spec)
{
    const struct spec usual = default_spec();
    text flags = {""};
    for (const field *field = fields; field < fields + field_count; field++) {
        if (is_shorthand(field))
            continue;
        const text value = print_field(field, spec);
        const bool always = !field->name[1] && field->name[0] != 'C';
        if (always || strcmp(value.chars, print_field(field, &usual).chars) != 0)
            append_text(&flags, "%s--%s=%s", *flags.chars ? " " : "", field->name, value.chars);
    }
    return flags;
}
