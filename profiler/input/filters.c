#include "filters.h"
#include "sweep.h"

#include "selection/variant.h"

static text number(int32_t value)
{
    return format_text("%d", value);
}

static int32_t parts_in(const gms_variant *variant, gms_split split)
{
    return variant->options.split == split ? variant->options.parts : 1;
}

/* ---- A variant's value for each flag. `axis` is 0, 1 or 2 for one that ends in _m, _n or _k. ---- */

enum { AXIS_K = 2 };

static text class_of(const gms_variant *variant, int axis)
{
    return format_text(variant->kernel->info.instruction[axis] > 1 ? "tensorop" : "simt");
}

static text accumulator_of(const gms_variant *variant, int axis)
{
    (void)axis;
    return format_text("%s", gms_type_name(variant->kernel->info.accumulator));
}

static text tile_of(const gms_variant *variant, int axis)
{
    return number(variant->kernel->info.tile[axis]);
}

static text cluster_of(const gms_variant *variant, int axis)
{
    return number(axis == AXIS_K ? parts_in(variant, GMS_SPLIT_CLUSTER)
                                 : variant->kernel->info.cluster[axis]);
}

static text warps_of(const gms_variant *variant, int axis)
{
    const gms_kernel_info *kernel = &variant->kernel->info;
    return number(axis == AXIS_K || !kernel->warp[axis] ? 1 : kernel->tile[axis] / kernel->warp[axis]);
}

static text instruction_of(const gms_variant *variant, int axis)
{
    return number(variant->kernel->info.instruction[axis]);
}

static text stages_of(const gms_variant *variant, int axis)
{
    (void)axis;
    return number(variant->kernel->info.stages);
}

static text slices_of(const gms_variant *variant, int axis)
{
    (void)axis;
    if (variant->options.split == GMS_SPLIT_STREAM)
        return format_text("stream_k");
    return number(parts_in(variant, GMS_SPLIT_CLUSTER) * parts_in(variant, GMS_SPLIT_WORKSPACE));
}

static text split_mode_of(const gms_variant *variant, int axis)
{
    (void)axis;
    const gms_split split = variant->options.split;
    return format_text(split == GMS_SPLIT_WORKSPACE || split == GMS_SPLIT_STREAM ? "parallel" : "serial");
}

typedef struct filter {
    const char *flag;
    text (*value_of)(const gms_variant *variant, int axis);
    int axis;
} filter;

#define EACH_AXIS(stem, function)                                                                            \
    {stem "_m", function, 0}, {stem "_n", function, 1},                                                      \
    {                                                                                                        \
        stem "_k", function, AXIS_K                                                                          \
    }

static const filter filters[] = {
    {"op_class", class_of, 0},        {"accum", accumulator_of, 0},     EACH_AXIS("cta", tile_of),
    EACH_AXIS("cluster", cluster_of), EACH_AXIS("warps", warps_of),     EACH_AXIS("inst", instruction_of),
    {"stages", stages_of, 0},         {"split_k_slices", slices_of, 0}, {"split_k_mode", split_mode_of, 0},
};

/* ---- Filtering ---- */

static gms_status apply(const filter *filter, const char *list, gms_variant_info *variants, int *count)
{
    words wanted = expand_list(filter->flag, list, true), seen = {0};
    text others = {""};
    int kept = 0;
    for (int i = 0; i < *count; i++) {
        gms_variant variant;
        bool has_options;
        if (gms_parse_variant(variants[i].name, &variant, &has_options) != GMS_OK)
            continue;
        const text value = filter->value_of(&variant, filter->axis);
        if (find_name(&wanted, value.chars) >= 0) {
            variants[kept++] = variants[i];
        } else if (find_name(&seen, value.chars) < 0) {
            append_text(&others, "%s%s", seen.count ? ", " : "", value.chars);
            add_word(&seen, value.chars);
        }
    }
    free_words(&wanted);
    free_words(&seen);
    *count = kept;
    return kept ? GMS_OK
                : gms_fail(GMS_ERROR_UNSUPPORTED, "--%s=%s matches no variant; those that are left have %s",
                           filter->flag, list, *others.chars ? others.chars : "no parameters");
}

static gms_status ignore(const char *patterns, gms_variant_info *variants, int *count)
{
    int kept = 0;
    for (int i = 0; i < *count; i++)
        if (!variant_passes(patterns, variants[i].name))
            variants[kept++] = variants[i];
    *count = kept;
    return kept ? GMS_OK : gms_fail(GMS_ERROR_UNSUPPORTED, "--ignore-kernels=%s leaves no variant", patterns);
}

gms_status filter_variants(const arguments *arguments, gms_variant_info *variants, int *count)
{
    if (flag_value(arguments, "ignore-kernels"))
        GMS_TRY(ignore(flag_value(arguments, "ignore-kernels"), variants, count));
    for (const filter *filter = filters; filter < filters + COUNT_OF(filters); filter++)
        if (flag_value(arguments, filter->flag))
            GMS_TRY(apply(filter, flag_value(arguments, filter->flag), variants, count));
    return GMS_OK;
}
