#include "page.h"
#include "markup.h"

#include <inttypes.h>

static const char page_style[] =
    "body{max-width:1100px;margin:0 auto;padding:24px 16px;background:var(--paper);color:var(--ink);"
    "font:15px/1.5 system-ui,sans-serif;overflow-wrap:anywhere}\n"
    "h1{margin:0}h2{margin:40px 0 4px}p{margin:4px 0 12px;color:var(--soft)}\n"
    "a{color:var(--ours)}nav a{margin-right:16px;display:inline-block}\n"
    "svg{max-width:100%;height:auto;vertical-align:top}.wide{overflow-x:auto}.wide svg{min-width:640px}\n"
    "dl{display:flex;flex-wrap:wrap;gap:12px 40px;margin:20px 0}\n"
    "dt{color:var(--soft)}dd{margin:0;font-size:26px;font-weight:600}\n"
    "table{border-collapse:collapse;width:100%;font-size:13px;font-variant-numeric:tabular-nums}\n"
    "th,td{padding:3px 8px;border-bottom:1px solid var(--rule);text-align:left}\n"
    "th{color:var(--soft);font-weight:500;white-space:nowrap}td{min-width:7em}\n"
    "tbody th{color:var(--ink);font-weight:600;padding-top:14px;white-space:normal}\n"
    ".n{text-align:right;white-space:nowrap;min-width:0}.w{white-space:nowrap;min-width:0}\n"
    ".k{font:12px ui-monospace,monospace;min-width:24em}\n"
    ".bad{color:var(--bad);font-weight:600}.slow{color:var(--peer)}i{font-style:normal;color:var(--ours)}\n"
    ".bar{height:10px;background:var(--ours)}\n"
    "summary{cursor:pointer;padding:4px 0;font-size:13px}details[open]{margin-bottom:16px}\n";

static text times(double ratio)
{
    return format_text("%s%s", figure(ratio).chars, ratio > 0 ? "\u00D7" : "");
}

/* ---- The top ---- */

static void write_list(FILE *out, const char *before, const words *list)
{
    for (int i = 0; i < list->count; i++)
        markup(out, "%s%s", i ? ", " : before, list->at[i]);
}

static void write_overview(FILE *out, const findings *all, const page_options *options)
{
    int untimed = 0, wrong = 0, variants = 0;
    for (int i = 0; i < all->count; i++) {
        untimed += all->at[i]->us == 0;
        variants += all->at[i]->run_count;
        for (int j = 0; j < all->at[i]->run_count; j++)
            wrong += all->at[i]->runs[j].is_wrong;
    }
    markup(out, "<h1>%s</h1>\n<p>", options->title);
    write_list(out, "From ", options->sources);
    write_list(out, ", on ", &all->devices);
    markup(out, ".%s</p>\n",
           all->has_variants ? " Where a problem has several variants, its time is the best one's." : "");
    if (all->is_predicted)
        markup(out, "<p class='bad'>Nothing was timed%s.</p>\n",
               untimed < all->count ? ": every time here is the cost model's prediction" : "");
    fputs("<nav><a href='#speedup'>Speed-up</a><a href='#size'>Speed against size</a>"
          "<a href='#roofline'>Roofline</a><a href='#problems'>Problems</a>"
          "<a href='#variants'>Variants</a></nav>\n<dl>",
          out);
    const summary means = speedup_of_families(all);
    if (means.count > 0)
        markup(out, "<div><dt>Speed-up, mean of %d of %d families</dt><dd>%s</dd></div>", means.count,
               all->families.count, times(mean_ratio(&means)).chars);
    markup(out, "<div><dt>Problems</dt><dd>%d</dd></div>", all->count);
    if (untimed > 0)
        markup(out, "<div><dt>Without a time</dt><dd class='bad'>%d</dd></div>", untimed);
    if (all->has_variants)
        markup(
            out,
            "<div><dt>Variants</dt><dd>%d</dd></div><div><dt>Wrong results</dt><dd class='%s'>%d</dd></div>",
            variants, wrong ? "bad" : "", wrong);
    fputs("</dl>\n", out);
}

/* ---- Charts ---- */

static void write_charts(FILE *out, const findings *all, roofs roofs)
{
    const char *legend =
        has_speedups(all) ? "<i>\u25CF</i> Gemmsmith, <span class='slow'>\u25CB</span> the peer. " : "";
    fputs("<h2 id='speedup'>Speed-up per family</h2>\n", out);
    if (has_speedups(all)) {
        fputs("<p>The peer's time over Gemmsmith's. A dot is one problem; point at it for its name. "
              "A bar is the geometric mean, which a family has only if all its problems have both times."
              "</p>\n<div class='wide'>",
              out);
        draw_speedups(out, all, NULL);
        fputs("</div>\n", out);
    } else {
        fputs("<p>No problem has both its own time and a peer's. <code>tune</code> times the peer only with "
              "<code>--peer</code>.</p>\n",
              out);
    }

    fprintf(out,
            "<h2 id='size'>Speed against size</h2>\n<p>%sThe size is the cube root of m \u00D7 n \u00D7 k "
            "\u00D7 batch.</p>\n<div>",
            legend);
    for (int family = 0; family < all->families.count; family++)
        draw_speed_against_size(out, all, family);

    fprintf(out, "</div>\n<h2 id='roofline'>Roofline</h2>\n<p>%s", legend);
    markup(out, "Each operand's bytes count once. The slope is %s TB/s, %s. The flat roof is %s.</p>\n<div>",
           figure(bandwidth_of(all, roofs)).chars,
           roofs.bandwidth > 0 ? "as given" : "the most that any of these results reached",
           roofs.peak > 0 ? "as given"
                          : "the best rate reached with that type, so the hardware's may be higher");
    for (int type = 0; type < all->types.count; type++)
        draw_roofline(out, all, type, roofs);
    fputs("</div>\n", out);
}

/* ---- Tables ---- */

static void write_problem(FILE *out, const finding *finding)
{
    const spec *spec = &finding->spec;
    const run *best = &finding->runs[0];
    const double speedup = speedup_of_finding(finding);
    text shape = format_text("%" PRId64 "\u00D7%" PRId64 "\u00D7%" PRId64, spec->m, spec->n, spec->k);
    if (spec->batch > 1)
        append_text(&shape, ", batch %" PRId64, spec->batch);
    markup(out,
           "<tr><td>%s<td class='w'>%s<td class='n'>%s<td class='n'>%s<td class='n'>%s%s<td class='n%s'>%s",
           finding->name, shape.chars, figure(finding->us).chars, figure(teraops(finding, finding->us)).chars,
           figure(finding->peer_us).chars, finding->peer_is_recorded ? "*" : "",
           speedup > 0 && speedup < 1 ? " slow" : "", times(speedup).chars);
    markup(out, "<td class='k'>%s <span class='bad'>%s</span>\n", best->kernel,
           best->is_right ? "" : best->outcome);
}

static void write_problems(FILE *out, const findings *all)
{
    bool any_recorded = false;
    fputs("<h2 id='problems'>Problems</h2>\n<div class='wide'><table><thead><tr>"
          "<th>Problem<th>m\u00D7n\u00D7k<th class='n'>\u00B5s<th class='n'>Top/s"
          "<th class='n'>Peer's \u00B5s<th class='n'>Speed-up<th>Variant</thead>\n",
          out);
    for (int family = 0; family < all->families.count; family++) {
        markup(out, "<tr><th colspan='7'>%s\n", all->families.at[family]);
        for (int i = 0; i < all->count; i++)
            if (all->at[i]->family == family) {
                write_problem(out, all->at[i]);
                any_recorded |= all->at[i]->peer_is_recorded;
            }
    }
    fprintf(out, "</table></div>\n%s",
            any_recorded ? "<p>* Recorded in the suite, not measured in this run.</p>\n" : "");
}

static void write_run(FILE *out, const findings *all, const finding *finding, const run *run)
{
    const double us = !run->is_right ? 0 : all->is_predicted ? run->predicted_us : run->us;
    markup(out,
           "<tr><td class='n'>%.0f<td class='k'>%s <i>%s</i><td class='n'>%s<td class='n'>%s<td class='w "
           "%s'>%s<td>",
           run->rank, run->kernel, run->is_pick ? "\u2190\u00A0pick" : "", figure(run->us).chars,
           figure(run->predicted_us).chars, run->is_wrong ? "bad" : "",
           run->is_right ? run->timing : run->outcome);
    if (us > 0)
        markup(out, "<div class='bar' style='width:%.0f%%'></div>", fmin(100, 100 * finding->us / us));
    fputc('\n', out);
}

static void write_runs(FILE *out, const findings *all, const finding *finding, int show, bool is_open)
{
    int wrong = 0, hidden = 0;
    double pick_us = 0;
    for (const run *run = finding->runs; run < finding->runs + finding->run_count; run++) {
        wrong += run->is_wrong;
        pick_us = run->is_pick && run->is_right ? run->us : pick_us;
    }
    markup(out, "<details%s><summary>%s: %d variant%s", is_open || wrong ? " open" : "", finding->name,
           finding->run_count, finding->run_count == 1 ? "" : "s");
    if (pick_us > 0 && finding->us > 0)
        markup(out, "; the pick takes %.2f\u00D7 the best time", pick_us / finding->us);
    if (wrong)
        markup(out, "; <span class='bad'>%d wrong</span>", wrong);
    fputs("</summary>\n<div class='wide'><table><thead><tr>"
          "<th class='n'>Rank<th>Variant<th class='n'>\u00B5s<th class='n'>Predicted"
          "<th>Timing<th style='width:18%'>Speed, of the best</thead>\n",
          out);
    for (int i = 0; i < finding->run_count; i++)
        if (i < show || finding->runs[i].is_pick || finding->runs[i].is_wrong)
            write_run(out, all, finding, &finding->runs[i]);
        else
            hidden++;
    fputs("</table></div>", out);
    if (hidden)
        markup(out, "<p>And %d more, which --show=N lists.</p>", hidden);
    fputs("</details>\n", out);
}

static void write_variants(FILE *out, const findings *all, int show)
{
    markup(out, "<h2 id='variants'>Variants of each problem</h2>\n<p>%s</p>\n",
           all->has_variants
               ? "The pick is the variant that the library chose by itself."
               : "These results have only the library's pick. Those of profile and tune have every variant.");
    for (int i = 0, written = 0; i < all->count; i++)
        if (all->at[i]->runs[0].rank > 0)
            write_runs(out, all, all->at[i], show, written++ == 0);
}

void write_page(FILE *out, const findings *all, const page_options *options)
{
    markup(out,
           "<!DOCTYPE html>\n<html lang='en'><meta charset='utf-8'>\n"
           "<meta http-equiv='Content-Security-Policy' content=\"default-src 'none'; style-src "
           "'unsafe-inline'\">\n"
           "<meta name='viewport' content='width=device-width,initial-scale=1'>\n<title>%s</title>\n",
           options->title);
    fprintf(out, "<style>\n%s%s</style>\n", chart_style, page_style);
    write_overview(out, all, options);
    write_charts(out, all, options->roofs);
    write_problems(out, all);
    write_variants(out, all, options->show);
    fputs("</html>\n", out);
}
