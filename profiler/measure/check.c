/* Judges what a contender wrote. */
#include "expected.h"
#include "gpu.h"
#include "input/fields.h"

#include <inttypes.h>
#include <stdlib.h>

static const tally clean_tally = {.first = UINT64_MAX};

static tally compare_on_gpu(rig *rig, compare_args args)
{
    tally found;
    must(reserve(rig, BUFFER_SCRATCH, sizeof found));
    args.tally = (tally *)rig->buffers[BUFFER_SCRATCH].address;
    must(gms_upload(rig->gms, args.tally, &clean_tally, sizeof found));
    launch_check(rig->gpu, CHECK_COMPARE, args.d.scalars, &args, sizeof args);
    download(rig, &found, args.tally, sizeof found);
    return found;
}

static tally compare_on_host(const trial *trial, compare_args args)
{
    const int64_t expected_bytes = trial->rig->buffers[BUFFER_EXPECTED].bytes;
    void *expected = allocate(expected_bytes, 1);
    download(trial->rig, expected, args.expected, expected_bytes);
    args.d = copy_on_host(trial, ROLE_D);
    args.expected = expected;
    tally found = clean_tally;
    for (int64_t scalar = 0; scalar < args.d.scalars; scalar++)
        compare_scalar(&args, scalar, &found);
    free((void *)args.d.address);
    free(expected);
    return found;
}

static text describe_faults(const rig *rig, const compare_args *args, tally found)
{
    const region *d = &args->d;
    const int64_t scalar = (int64_t)found.first;
    const place at = place_of(d, scalar);
    text why = format_text("%" PRIu64 " wrong in D, %" PRIu64 " written outside it; the first is ",
                           found.wrong, found.stray);
    if (!at.inside) {
        append_text(&why, "outside, %" PRId64 " elements from D's start", scalar / d->parts - d->offset);
        return why;
    }
    uint64_t code = 0;
    expectation expected;
    download(rig, &code, (char *)d->address + scalar * d->format.bits / 8, (d->format.bits + 7) / 8);
    code = low_bits(code >> scalar * d->format.bits % 8, d->format.bits);
    download(rig, &expected, args->expected + rank_of(d, at), sizeof expected);
    append_text(&why,
                "%sD(%" PRId64 ", %" PRId64 ") of matrix %" PRId64 ": %.9g%s, expected %.9g within %.3g",
                at.part ? "the imaginary part of " : "", at.row, at.col, at.matrix, decode(d->format, code),
                code == poison_code(d->format) ? " (never written)" : "", expected.value, expected.bound);
    return why;
}

static verdict judge_output(const trial *trial)
{
    rig *rig = trial->rig;
    const compare_args args = {.d = trial->regions[ROLE_D], .expected = expected_on_device(trial)};
    const tally found = rig->gpu ? compare_on_gpu(rig, args) : compare_on_host(trial, args);
    if (found.wrong || found.stray)
        return (verdict){OUTCOME_WRONG, describe_faults(rig, &args, found), found.checksum};
    return (verdict){.outcome = OUTCOME_RIGHT, .checksum = found.checksum};
}

static gms_status run_once(const trial *trial, contender *contender)
{
    const rig *rig = trial->rig;
    if (rig->gpu)
        start_clock(rig->gpu);
    const gms_status status = contender->call(contender, trial, 0);
    if (!rig->gpu)
        return status == GMS_OK ? gms_synchronize(rig->gms, rig->stream) : status;
    if (status != GMS_OK)
        return status;
    stop_clock(rig->gpu);
    if (gms_synchronize(rig->gms, rig->stream) != GMS_OK)
        die(EXIT_FAILED, "%s crashed on %s: %s", contender->variant ? contender->variant : "a call",
            spec_as_flags(&trial->spec).chars, gms_last_error());
    contender->us = clock_microseconds(rig->gpu);
    return GMS_OK;
}

verdict check_contender(const trial *trial, contender *contender)
{
    fill_operand(trial, ROLE_D, 1);
    fill_memory(trial->rig, trial->workspace, contender->workspace_bytes, CONTENT_POISON);
    const gms_status status = run_once(trial, contender);
    if (status == GMS_OK)
        return judge_output(trial);
    return (verdict){.outcome = status == GMS_ERROR_UNSUPPORTED ? OUTCOME_UNSUPPORTED : OUTCOME_WRONG,
                     .why = format_text("%s", gms_last_error())};
}
