/* Has the profiler check a product that was spoilt on purpose, and prints the verdict:
 *
 *     gemmsmith_planted_fault FAULT [PROBLEM FLAGS] */
#include "input/sweep.h"
#include "measure/trial.h"

#include <stdlib.h>

/* Overwrites the f32 that lies `index` elements after D's start, with `scale` times its value plus `shift`.
 */
static void spoil(const trial *trial, int64_t index, float scale, float shift)
{
    const region *d = &trial->regions[ROLE_D];
    float *element = (float *)d->address + d->offset + index, value = 0;
    download(trial->rig, &value, element, sizeof value);
    value = scale == 0 ? shift : scale * value + shift;
    must(gms_upload(trial->rig->gms, element, &value, sizeof value));
}

static gms_status call_with_fault(const contender *contender, const trial *trial, int set)
{
    const char *fault = contender->variant;
    const region *d = &trial->regions[ROLE_D];
    gms_problem problem = trial_problem(trial, set);
    if (same_name(fault, "short-k"))
        problem.a.cols = --problem.b.rows;
    if (same_name(fault, "short-batch"))
        problem.batch--;
    if (same_name(fault, "reads-padding"))
        problem.a.data = (const float *)problem.a.data - 1;
    must(gms_gemm(trial->rig->gms, &problem, trial->rig->stream));

    if (same_name(fault, "one-element"))
        spoil(trial, 2 * d->ld + 1, 1, 0.01F);
    if (same_name(fault, "last-bit"))
        spoil(trial, 0, 1 + 0x1p-23F, 0x1p-30F);
    if (same_name(fault, "before"))
        spoil(trial, -1, 0, 0);
    if (same_name(fault, "between"))
        spoil(trial, d->rows, 0, 0);
    if (same_name(fault, "after"))
        spoil(trial, region_span(d), 0, 0);
    return GMS_OK;
}

int main(int count, char **strings)
{
    const command command = {.name = "fault",
                             .operand = "FAULT",
                             .flags = (const flag[]){DEVICE_FLAG, {0}},
                             .takes_problems = true};
    arguments arguments = parse_arguments(&command, count - 1, strings + 1);
    const sweep sweep = read_sweep(&arguments);
    rig rig = open_rig(flag_value(&arguments, "device"));
    trial trial;
    must(set_up_trial(&rig, sweep.specs, false, &trial));
    const verdict verdict =
        check_contender(&trial, &(contender){.call = call_with_fault, .variant = arguments.operand});
    puts(verdict.outcome == OUTCOME_RIGHT ? "right" : verdict.why.chars);
    close_rig(&rig);
    free(sweep.specs);
    free_arguments(&arguments);
    return verdict.outcome == OUTCOME_RIGHT ? EXIT_DONE : EXIT_FAILED;
}
