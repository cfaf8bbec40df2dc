/* gemmsmith explain: which plan the library picks, and why the others lose or do not apply. */
#include "commands.h"
#include "input/sweep.h"
#include "measure/layout.h"
#include "measure/rig.h"
#include "selection/select.h"

#include <inttypes.h>
#include <stdlib.h>

enum { USUAL_RUNNERS_UP = 8 };

static void print_plan(const gms_variant_info *plan)
{
    static const char *const reasons[] = {[GMS_CHOICE_MODEL] = "the cost model",
                                          [GMS_CHOICE_TUNED] = "the tuning file",
                                          [GMS_CHOICE_PINNED] = "the caller"};
    printf("Plan: %s\n  chosen by %s; predicted %.2f us; %d launch%s; %" PRId64 " bytes of workspace\n",
           plan->name, reasons[plan->chosen_by], plan->predicted_us, plan->launches,
           plan->launches == 1 ? "" : "es", plan->workspace_bytes);
}

static void print_runners_up(const variant_list *variants, const gms_variant_info *plan, int most)
{
    int others = 0;
    for (const gms_variant_info *variant = variants->at; variant < variants->at + variants->count;
         variant++) {
        if (strcmp(variant->name, plan->name) == 0 || ++others > most)
            continue;
        if (others == 1)
            printf("Runners-up:\n  %12s %8s %9s %11s  %s\n", "predicted us", "vs plan", "launches",
                   "workspace", "variant");
        printf("  %12.2f %7.2fx %9d %11" PRId64 "  %s\n", variant->predicted_us,
               variant->predicted_us / plan->predicted_us, variant->launches, variant->workspace_bytes,
               variant->name);
    }
    if (others > most)
        printf("  and %d more; --show=N lists them\n", others - most);
}

/* One line for each reason, with the first kernel that it rules out; with a filter, one for each kernel. */
static void print_refusals(gms_context *gms, const gms_problem *problem, const char *arch, const char *filter)
{
    words names = {0}, reasons = {0};
    for (int i = 0; i < gms_kernel_count(); i++) {
        gms_kernel_info kernel;
        must(gms_describe_kernel(i, &kernel));
        const bool wanted = kernel_is_wanted(&kernel, arch, filter);
        const char *reason = wanted ? gms_explain_kernel(gms, problem, i) : NULL;
        if (reason) {
            add_word(&names, kernel.name);
            add_word(&reasons, reason);
        }
    }
    if (names.count > 0)
        puts("Kernels that do not apply:");
    for (int i = 0; i < names.count; i++) {
        int earlier = 0, later = 0;
        for (int j = 0; j < names.count && !filter; j++)
            if (j != i && strcmp(reasons.at[i], reasons.at[j]) == 0)
                ++*(j < i ? &earlier : &later);
        if (!earlier)
            printf("  %s%s: %s\n", names.at[i], later ? format_text(" and %d more", later).chars : "",
                   reasons.at[i]);
    }
    free_words(&names);
    free_words(&reasons);
}

static bool explain_problem(gms_context *gms, const char *arch, const spec *spec, const char *filter,
                            int show)
{
    printf("\n%s\n", spec_as_flags(spec).chars);
    gms_variant_info plan;
    const gms_status status = library_pick(gms, spec, &plan);
    if (status == GMS_OK) {
        variant_list variants;
        must(list_variants(gms, spec, NULL, filter, &variants));
        print_plan(&plan);
        print_runners_up(&variants, &plan, show);
        free(variants.at);
    } else {
        printf("No plan: %s\n", gms_last_error());
    }
    gms_problem problem;
    if (status != GMS_ERROR_INVALID && placeholder_problem(spec, &problem) == GMS_OK)
        print_refusals(gms, &problem, arch, filter);
    return status == GMS_OK;
}

static int run_explain(const arguments *arguments)
{
    const sweep sweep = read_sweep(arguments);
    const int show = flag_count(arguments, "show", 0, USUAL_RUNNERS_UP);
    const char *filter = flag_value(arguments, "kernels");
    gms_context *gms = NULL;
    gms_device_info info;
    must(gms_open(&gms, flag_value(arguments, "device")));
    must(gms_describe_device(gms, &info));
    require_kernels(filter, info.arch);

    printf("%s\n", device_title(&info).chars);
    bool all_planned = true;
    for (int i = 0; i < sweep.count; i++)
        all_planned &= explain_problem(gms, info.arch, &sweep.specs[i], filter, show);
    gms_close(gms);
    free(sweep.specs);
    return all_planned ? EXIT_DONE : EXIT_USAGE;
}

const command explain_command = {
    .name = "explain",
    .summary = "Show which plan the library picks, and why the others lose or do not apply",
    .flags = (const flag[]){DEVICE_FLAG,
                            PACKS_FLAG,
                            KERNELS_FLAG,
                            PROBLEMS_FLAG,
                            {"show", "N", "runners-up to list (8)"},
                            {0}},
    .takes_problems = true,
    .run = run_explain,
};
