/* A cost file has a header line, then a line for each kernel: its name, then constant=value pairs. */
#include "costs.h"
#include "tuning/files.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char HEADER[] = "gemmsmith-costs", VERSION[] = "1", SPACES[] = " \t\r";

static size_t costs_bytes(void)
{
    return (size_t)gms_kernel_room * GMS_COST_CONSTANTS * sizeof(float);
}

/* Numbers are read and written with a decimal point, whatever the program's locale. */
static locale_t plain_locale(void)
{
    return newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

static bool read_constant(const gms_loop *loop, char *pair, locale_t locale, float *costs)
{
    char *value = strchr(pair, '='), *end;
    if (!value)
        return false;
    *value = '\0';
    int i = 0;
    while (i < GMS_COST_CONSTANTS && !(loop->cost_names[i] && strcmp(loop->cost_names[i], pair) == 0))
        i++;
    *value = '=';
    const float number = strtof_l(value + 1, &end, locale);
    if (i == GMS_COST_CONSTANTS || *end != '\0' || !isfinite(number) || number <= 0)
        return false;
    costs[i] = number;
    return true;
}

/* A kernel that this build lacks is passed over, so that one file serves cut-down builds too. So is one
 * that is not in `only`, unless that is NULL. */
static gms_status read_lines(char *text, const char *path, const gms_kernel_table *only, locale_t locale,
                             float *costs)
{
    bool has_header = false;
    if (strncmp(text, "\xEF\xBB\xBF", 3) == 0)
        text += 3;
    for (int number = 1; text; number++) {
        char *line = strsep(&text, "\n"), *rest;
        const char *name = strtok_r(line, SPACES, &rest);
        if (!name || name[0] == '#')
            continue;
        if (strcmp(name, HEADER) == 0) {
            const char *version = strtok_r(NULL, SPACES, &rest);
            has_header = version && strcmp(version, VERSION) == 0;
        }
        if (!has_header)
            break;
        const gms_kernel *kernel = gms_find_kernel(name, strlen(name));
        const bool is_wanted = kernel && (!only || kernel->table == only);
        for (char *pair; is_wanted && (pair = strtok_r(NULL, SPACES, &rest));)
            if (!read_constant(kernel->loop, pair, locale,
                               costs + (kernel - gms_kernels) * GMS_COST_CONSTANTS))
                return gms_fail(
                    GMS_ERROR_FILE,
                    "%s:%d: \"%s\" must be one of the %s loop's constants, \"=\" and a positive number", path,
                    number, pair, kernel->loop->name);
    }
    return has_header
               ? GMS_OK
               : gms_fail(GMS_ERROR_FILE, "%s must start with \"%s %s\", as `gemmsmith calibrate` writes it",
                          path, HEADER, VERSION);
}

/* Takes all of the text's constants, or none. */
static gms_status read_costs(gms_context *gms, const char *source, const char *path,
                             const gms_kernel_table *only)
{
    char *text = strdup(source);
    float *costs = malloc(costs_bytes());
    const locale_t locale = plain_locale();
    gms_status status;
    if (text && costs && locale)
        status = read_lines(text, path, only, locale, memcpy(costs, gms->costs, costs_bytes()));
    else
        status = gms_out_of_host_memory();
    /* Other threads may be reading the constants that stay. */
    for (size_t i = 0; status == GMS_OK && i < costs_bytes() / sizeof *costs; i++)
        if (gms->costs[i] != costs[i])
            gms->costs[i] = costs[i];
    if (locale)
        freelocale(locale);
    free(costs);
    free(text);
    return status;
}

static gms_status read_costs_file(gms_context *gms, const char *path, const gms_kernel_table *only)
{
    gms_text text;
    gms_status status = gms_read_file(path, &text);
    if (status == GMS_OK)
        status = read_costs(gms, text.bytes, path, only);
    free(text.bytes);
    return status;
}

gms_status gms_create_costs(gms_context *gms)
{
    gms->costs = calloc(1, costs_bytes());
    return gms->costs ? gms_set_costs(gms, &gms_built_in_table) : gms_out_of_host_memory();
}

gms_status gms_set_costs(gms_context *gms, const gms_kernel_table *table)
{
    for (int i = 0; i < gms_gemm_kernel_total; i++)
        if (gms_kernels[i].table == table)
            gms_kernels[i].loop->guess_costs(&gms_kernels[i], gms_costs_of(gms, &gms_kernels[i]));
    if (table->costs[0] != '\0')
        GMS_TRY(read_costs(gms, table->costs, "the built-in cost file", table));
    const char *path = getenv("GEMMSMITH_COSTS");
    return path && *path ? read_costs_file(gms, path, table) : GMS_OK;
}

gms_status gms_load_costs(gms_context *gms, const char *path)
{
    GMS_TRY(gms_check_given(gms, "gms"));
    GMS_TRY(gms_check_given(path, "path"));
    GMS_TRY(read_costs_file(gms, path, NULL));
    gms_selector_forget(gms->selector);
    return GMS_OK;
}

static gms_status write_costs(const void *context, const gms_text *old, FILE *out)
{
    (void)old;
    const gms_context *gms = context;
    const locale_t locale = plain_locale();
    if (!locale)
        return gms_out_of_host_memory();
    const locale_t previous = uselocale(locale);
    fprintf(out, "%s %s\n# Written by `gemmsmith calibrate`.\n", HEADER, VERSION);
    for (const gms_kernel *kernel = gms_kernels; kernel < gms_kernels + gms_gemm_kernel_total; kernel++) {
        if (!gms_runs_here(gms, kernel))
            continue;
        fputs(kernel->info.name, out);
        for (int i = 0; i < GMS_COST_CONSTANTS; i++)
            if (kernel->loop->cost_names[i])
                fprintf(out, " %s=%.4g", kernel->loop->cost_names[i], gms_costs_of(gms, kernel)[i]);
        fputc('\n', out);
    }
    uselocale(previous);
    freelocale(locale);
    return GMS_OK;
}

gms_status gms_save_costs(const gms_context *gms, const char *path)
{
    return gms_rewrite_file(path, write_costs, gms);
}
