/* gemmsmith verify: every kernel against the reference, on shapes derived from its tile. */
#include "cases.h"
#include "commands.h"
#include "input/csv.h"
#include "measure/trial.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

enum { USUAL_ROUNDS = 2, MOST_FAULTS_SHOWN = 3, MOST_KINDS = 64 };

/* A kind of variant is its options without their numbers, such as ":swap:split_k=". */
typedef struct kind {
    uint64_t hash;
    int uses;
} kind;

typedef struct kernel_record {
    const char *name;
    subject subject;
    int outcomes[OUTCOMES];
    uint64_t checksum; /* of the results on integer data */
    kind kinds[MOST_KINDS];
    words options; /* each one that was tried */
} kernel_record;

/* ---- Choosing variants, by name alone, so that every device runs the same ones ---- */

static int *uses_of_kind(kernel_record *record, const char *variant)
{
    uint64_t hash = 1;
    for (const char *c = strchrnul(variant, ':'); *c; c++)
        hash = isdigit((unsigned char)*c) ? hash : scramble(hash + (unsigned char)*c);
    kind *kind = record->kinds;
    while (kind < record->kinds + MOST_KINDS - 1 && kind->hash && kind->hash != hash)
        kind++;
    kind->hash = hash;
    return &kind->uses;
}

static bool suits_case(const test_case *test, const char *variant)
{
    return (strstr(variant, ":swap") != NULL) == test->swapped;
}

/* Takes the least tried kind out of the list, among those that the case was sized for if there are any. */
static gms_variant_info take_variant(kernel_record *record, const test_case *test, int index,
                                     variant_list *list)
{
    int best = 0;
    uint64_t lowest = UINT64_MAX;
    for (int i = 0; i < list->count; i++) {
        const char *name = list->at[i].name;
        const uint64_t score = (uint64_t)!suits_case(test, name) << 62 |
                               (uint64_t)*uses_of_kind(record, name) << 40 |
                               scramble(hash_name(name) + index) >> 24;
        if (score < lowest) {
            lowest = score;
            best = i;
        }
    }
    const gms_variant_info taken = list->at[best];
    list->at[best] = list->at[--list->count];
    ++*uses_of_kind(record, taken.name);
    return taken;
}

static bool any_suits_case(const test_case *test, const variant_list *list)
{
    for (int i = 0; i < list->count; i++)
        if (suits_case(test, list->at[i].name))
            return true;
    return false;
}

/* The first form of a case that the kernel takes, in the intended orientation if possible. */
static variant_list find_form(rig *rig, const subject *subject, int index, test_case *test)
{
    const int forms = case_forms(subject);
    for (int attempt = 0; attempt < 2 * forms; attempt++) {
        *test = draw_case(subject, index, attempt % forms);
        variant_list list;
        list_variants(rig->gms, &test->spec, subject->kernel->info.name, NULL, &list);
        if (attempt < forms ? any_suits_case(test, &list) : list.count > 0)
            return list;
        free(list.at);
    }
    return (variant_list){0};
}

/* ---- Running ---- */

static void note_options(kernel_record *record, const char *variant)
{
    words parts = split_words(variant, ':');
    for (int i = 1; i < parts.count; i++) {
        *strchrnul(parts.at[i], '=') = '\0';
        if (find_name(&record->options, parts.at[i]) < 0)
            add_word(&record->options, parts.at[i]);
    }
    free_words(&parts);
}

static void try_variant(const trial *trial, const test_case *test, const gms_variant_info *variant,
                        kernel_record *record)
{
    contender contender = pinned_contender(variant);
    const verdict verdict = check_contender(trial, &contender);
    note_options(record, variant->name);
    if (test->spec.data == CONTENT_INTEGERS)
        record->checksum = scramble(record->checksum) + verdict.checksum;
    /* A variant that was listed must run, so here a refusal is a fault too. */
    if (verdict.outcome == OUTCOME_RIGHT) {
        record->outcomes[OUTCOME_RIGHT]++;
    } else if (record->outcomes[OUTCOME_WRONG]++ < MOST_FAULTS_SHOWN) {
        clear_progress();
        printf("WRONG %s, %s: %s\n  gemmsmith profile --kernels=%s %s\n", variant->name, test->purpose,
               verdict.why.chars, variant->name, spec_as_flags(&test->spec).chars);
    }
}

static void run_case(rig *rig, const char *filter, int index, kernel_record *record)
{
    test_case test = {0};
    trial trial;
    variant_list list = find_form(rig, &record->subject, index, &test);
    keep_variants(filter, &list);
    if (list.count == 0) {
        record->outcomes[OUTCOME_UNSUPPORTED]++;
    } else if (set_up_trial(rig, &test.spec, false, &trial) != GMS_OK) {
        clear_progress();
        printf("UNVERIFIED %s, %s: %s\n", record->name, test.purpose, gms_last_error());
        record->outcomes[OUTCOME_UNVERIFIED]++;
    } else {
        for (int i = 0; i < test.variants && list.count > 0; i++) {
            const gms_variant_info variant = take_variant(record, &test, index, &list);
            try_variant(&trial, &test, &variant, record);
        }
    }
    free(list.at);
}

static const char *result_of(const kernel_record *record)
{
    if (record->outcomes[OUTCOME_WRONG])
        return "wrong";
    return record->outcomes[OUTCOME_UNVERIFIED] || !record->outcomes[OUTCOME_RIGHT] ? "unverified" : "passed";
}

static void report_kernel(const kernel_record *record, csv_writer *output)
{
    const int *counts = record->outcomes;
    text options = {""};
    for (int i = 0; i < record->options.count; i++)
        append_text(&options, "%s%s", i ? " " : "", record->options.at[i]);
    clear_progress();
    printf("%-10s %5d %5d %11d  %s [%s]\n", result_of(record), counts[OUTCOME_RIGHT], counts[OUTCOME_WRONG],
           counts[OUTCOME_UNSUPPORTED], record->name, options.chars);
    write_cells(output, format_text("%s,%s,%d,%d,%d,%d,%s,%016" PRIx64, record->name, result_of(record),
                                    counts[OUTCOME_RIGHT], counts[OUTCOME_WRONG], counts[OUTCOME_UNSUPPORTED],
                                    counts[OUTCOME_UNVERIFIED], options.chars, record->checksum)
                            .chars);
    end_row(output);
}

static bool verify_kernel(rig *rig, const gms_kernel_info *kernel, const char *filter, int rounds,
                          csv_writer *output)
{
    kernel_record record = {.name = kernel->name, .subject = subject_of(kernel)};
    const int cases = rounds * cases_per_round();
    for (int index = 0; index < cases; index++) {
        show_progress("case %d of %d: %s", index + 1, cases, kernel->name);
        run_case(rig, filter, index, &record);
    }
    report_kernel(&record, output);
    free_words(&record.options);
    return strcmp(result_of(&record), "passed") == 0;
}

/* ---- The command ---- */

static int run_verify(const arguments *arguments)
{
    const char *filter = flag_value(arguments, "kernels");
    const shard shard = flag_shard(arguments);
    const int rounds = flag_count(arguments, "rounds", 1, USUAL_ROUNDS);
    rig rig = open_rig(flag_value(arguments, "device"));
    rig.exact_buffers |= flag_value(arguments, "exact-buffers") != NULL;
    require_kernels(filter ? filter : "*", rig.info.arch);
    csv_writer output = create_csv(flag_value(arguments, "output"), NULL);
    write_cells(&output, "kernel,result,right,wrong,unsupported,unverified,options,checksum");
    end_row(&output);

    printf("%s\n\n%-10s %5s %5s %11s  %s\n", device_title(&rig.info).chars, "result", "right", "wrong",
           "unsupported", "kernel [options tried]");
    int matched = 0, tried = 0, passed = 0;
    for (int64_t i = 0; i < gms_kernel_count(); i++) {
        gms_kernel_info kernel;
        must(gms_describe_kernel(i, &kernel));
        if (!kernel_is_wanted(&kernel, rig.info.arch, filter) || matched++ % shard.count != shard.index)
            continue;
        tried++;
        passed += verify_kernel(&rig, &kernel, filter, rounds, &output);
    }
    close_csv(&output);
    close_rig(&rig);
    if (tried == 0)
        die(EXIT_USAGE, "--shard=%s has none of the %d kernels", flag_value(arguments, "shard"), matched);
    printf("%d of %d kernels passed.\n", passed, tried);
    return passed == tried ? EXIT_DONE : EXIT_FAILED;
}

const command verify_command = {
    .name = "verify",
    .summary = "Check every kernel against the reference, on shapes derived from its tile",
    .flags =
        (const flag[]){
            DEVICE_FLAG,
            PACKS_FLAG,
            KERNELS_FLAG,
            {"output", "FILE.csv",
             "write each kernel's counts, and a checksum that is the same on every device"},
            {"rounds", "N", "times through the list of cases, each with new sizes, types and layouts (2)"},
            {"shard", "I/N", "only every Nth kernel, starting with the Ith"},
            {"exact-buffers", NULL, "allocate each operand to its last byte, for compute-sanitizer"},
            {0},
        },
    .run = run_verify,
};
