#include "spellings.h"
#include "problem/mixes.h"

static const char *look_up(const char *const (*pairs)[2], int count, const char *name)
{
    for (int i = 0; i < count; i++)
        if (same_name(pairs[i][0], name))
            return pairs[i][1];
    return name;
}

const char *own_name(const char *name)
{
    static const char *const names[][2] = {
        {"batch_count", "batch"},
        {"batch_size", "batch"},
        {"dtype", "type"},
        {"count", "calls"},
    };
    return look_up(names, COUNT_OF(names), name);
}

gms_type type_spelt(const char *name)
{
    static const char *const names[][2] = {
        {"fe4m3", "e4m3"},  {"fe5m2", "e5m2"},    {"fp16", "f16"},    {"fp32", "f32"},
        {"fp64", "f64"},    {"half", "f16"},      {"float", "f32"},   {"double", "f64"},
        {"float16", "f16"}, {"bfloat16", "bf16"}, {"float32", "f32"}, {"float64", "f64"},
        {"int8", "s8"},     {"uint8", "u8"},      {"int4", "s4"},     {"int32", "s32"},
    };
    name = look_up(names, COUNT_OF(names), name);
    for (gms_type type = GMS_F16; gms_type_name(type); type++)
        if (same_name(gms_type_name(type), name))
            return type;
    return GMS_NO_TYPE;
}

const char *rule_for_types(const char *name, const char *also)
{
    static text rule;
    nearest search = {.typed = name};
    rule = format_text("the type must be ");
    for (gms_type type = GMS_F16; gms_type_name(type); type++) {
        append_text(&rule, "%s, ", gms_type_name(type));
        consider(&search, gms_type_name(type));
    }
    const bool is_any_fp8 = same_name(name, "f8") || same_name(name, "fp8");
    append_text(&rule, "%s; the nearest is %s", also, is_any_fp8 ? "e4m3" : search.name);
    return rule.chars;
}

gms_type usual_output(gms_type input)
{
    if (gms_is_fp8(input))
        return GMS_BF16;
    return input && gms_type_bits(input) <= 8 ? GMS_S32 : input;
}

spec spec_without_types(void)
{
    spec spec = default_spec();
    for (role role = 0; role < ROLES; role++)
        spec.operands[role].type = GMS_NO_TYPE;
    return spec;
}

/* Quantised weights multiply numbers of their scales' type. */
static gms_type partner_of(const spec *spec, role role)
{
    const gms_type scales = spec->operands[ROLE_A_SCALES + role].type;
    return scales == GMS_F16 || scales == GMS_BF16 ? scales : spec->operands[role].type;
}

void infer_types(spec *spec)
{
    operand_spec *a = &spec->operands[ROLE_A], *b = &spec->operands[ROLE_B], *d = &spec->operands[ROLE_D];
    if (!a->type)
        a->type = b->type ? partner_of(spec, ROLE_B) : GMS_BF16;
    if (!b->type)
        b->type = partner_of(spec, ROLE_A);
    if (d->type)
        return;
    const operand_spec *c = &spec->operands[ROLE_C];
    const gms_type wider = gms_type_bits(a->type) < gms_type_bits(b->type) ? b->type : a->type;
    const bool is_scaled = spec->operands[ROLE_A_SCALES].type || spec->operands[ROLE_B_SCALES].type;
    const gms_type usual = usual_output(wider) == GMS_S32 && is_scaled ? GMS_BF16 : usual_output(wider);
    d->type = c->type ? c->type : usual;
    d->row_major |= c->row_major;
}
