#include "variant.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void gms_name_variant(const gms_variant *variant, char name[GMS_NAME_BYTES])
{
    const gms_options *options = &variant->options;
    const bool plain = !variant->swap && !options->split && !options->band && !options->group;
    snprintf(name, GMS_NAME_BYTES, "%s%s%s", variant->kernel->info.name,
             plain           ? ":plain"
             : variant->swap ? ":swap"
                             : "",
             options->split == GMS_SPLIT_STREAM ? ":stream_k" : "");
    if (options->split == GMS_SPLIT_CLUSTER || options->split == GMS_SPLIT_WORKSPACE)
        gms_append(name, GMS_NAME_BYTES, ":%s=%d",
                   options->split == GMS_SPLIT_CLUSTER ? "cluster_k" : "split_k", options->parts);
    if (options->band)
        gms_append(name, GMS_NAME_BYTES, ":band=%d", options->band);
    if (options->group)
        gms_append(name, GMS_NAME_BYTES, ":group=%d", options->group);
}

static bool is_word(const char *text, size_t length, const char *word)
{
    return length == strlen(word) && strncmp(text, word, length) == 0;
}

/* Reads "option=N", for N from `least` up. */
static bool is_count(const char *text, size_t length, const char *option, int32_t least, int32_t *count)
{
    const size_t skip = strlen(option) + 1;
    if (length <= skip || !is_word(text, skip - 1, option) || text[skip - 1] != '=' ||
        !isdigit((unsigned char)text[skip]))
        return false;
    char *end;
    const long value = strtol(text + skip, &end, 10);
    *count = (int32_t)value;
    return end == text + length && value >= least && value <= INT32_MAX;
}

static bool read_option(const char *text, size_t length, gms_variant *variant)
{
    gms_options *options = &variant->options;
    const bool unsplit = options->split == GMS_SPLIT_NONE;
    if (is_word(text, length, "swap"))
        variant->swap = true;
    else if (unsplit && is_word(text, length, "stream_k"))
        options->split = GMS_SPLIT_STREAM;
    else if (unsplit && is_count(text, length, "cluster_k", 2, &options->parts))
        options->split = GMS_SPLIT_CLUSTER;
    else if (unsplit && is_count(text, length, "split_k", 2, &options->parts))
        options->split = GMS_SPLIT_WORKSPACE;
    else
        return is_word(text, length, "plain") || is_count(text, length, "band", 1, &options->band) ||
               is_count(text, length, "group", 1, &options->group);
    return true;
}

gms_status gms_parse_variant(const char *name, gms_variant *variant, bool *has_options)
{
    const char *rest = name + strcspn(name, ":");
    *variant = (gms_variant){.kernel = gms_find_kernel(name, (size_t)(rest - name))};
    *has_options = *rest != '\0';
    if (!variant->kernel)
        return gms_fail(GMS_ERROR_INVALID,
                        "kernel is \"%s\"; it must name a kernel that `gemmsmith list` shows", name);
    while (*rest++) {
        const size_t length = strcspn(rest, ":");
        if (!read_option(rest, length, variant))
            return gms_fail(
                GMS_ERROR_INVALID,
                "kernel is \"%s\"; its option \"%.*s\" must be plain, swap, band=N, group=N, or the only one "
                "of cluster_k=N, split_k=N (both from 2) and stream_k",
                name, (int)length, rest);
        rest += length;
    }
    return GMS_OK;
}
