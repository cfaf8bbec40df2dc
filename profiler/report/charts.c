#include "charts.h"
#include "axis.h"
#include "markup.h"

enum { LONGEST_LABEL = 26 };

/* A tooltip has the whole name. */
static text shortened(const char *name)
{
    int length = (int)strnlen(name, LONGEST_LABEL);
    while (length > 0 && (name[length] & 0xC0) == 0x80)
        length--;
    return format_text("%.*s%s", length, name, name[length] ? "\u2026" : "");
}

static void open_svg(FILE *out, int width, int height, const char *label)
{
    markup(out,
           "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %d %d' width='%d' height='%d' role='img' "
           "aria-label='%s'>\n",
           width, height, width, height, label);
}

static void draw_line(FILE *out, const char *style, double x1, double y1, double x2, double y2)
{
    markup(out, "<path class='%s' d='M%.1f %.1fL%.1f %.1f'/>\n", style, x1, y1, x2, y2);
}

static void draw_text(FILE *out, const char *style, double x, double y, const char *words)
{
    markup(out, "<text class='%s' x='%.1f' y='%.1f'>%s</text>\n", style, x, y, words);
}

static void draw_dot(FILE *out, const char *style, double x, double y, const finding *finding,
                     const char *value)
{
    markup(out, "<circle class='%s' cx='%.1f' cy='%.1f' r='%g'><title>%s: %s</title></circle>\n", style, x, y,
           strcmp(style, "peer") == 0 ? 4.0 : 3.0, finding->name, value);
}

/* ---- Speed-up per family ---- */

enum { BARS_WIDTH = 860, BARS_LEFT = 190, BARS_RIGHT = 690, MEAN_RIGHT = 752, ROW = 26 };

/* Returns whether the peer's times include recorded ones. */
static bool draw_family(FILE *out, const findings *all, int index, const axis *x, double y)
{
    const family_speedup family = speedup_of_family(all, index);
    const bool has_mean = family.speedups.count == family.problems;
    const double mean = has_mean ? mean_ratio(&family.speedups) : 1, even = pixel_of(x, 1),
                 end = pixel_of(x, mean);
    const char *name = all->families.at[index];
    markup(out, "<text class='end' x='%d' y='%.1f'>%s<title>%s</title></text>\n", BARS_LEFT - 12, y + 4,
           shortened(name).chars, name);
    markup(out, "<rect class='%s' x='%.1f' y='%.1f' width='%.1f' height='16'/>\n", mean < 1 ? "loss" : "gain",
           fmin(even, end), y - 8, fabs(end - even));
    for (int i = 0; i < all->count; i++) {
        const double speedup = all->at[i]->family == index ? speedup_of_finding(all->at[i]) : 0;
        if (speedup > 0)
            draw_dot(out, speedup < 1 ? "behind" : "ours", pixel_of(x, speedup), y, all->at[i],
                     format_text("%s\u00D7", figure(speedup).chars).chars);
    }
    draw_text(out, has_mean ? "strong end" : "soft end", MEAN_RIGHT, y + 4,
              has_mean ? format_text("%s\u00D7", figure(mean).chars).chars : "no mean");
    draw_text(out, "soft", MEAN_RIGHT + 14, y + 4,
              format_text("%s%s", shortened(family.peer).chars, family.has_recorded_times ? "*" : "").chars);
    return family.has_recorded_times;
}

void draw_speedups(FILE *out, const findings *all, const char *title)
{
    const int top = title ? 72 : 24, bottom = top + ROW * all->families.count;
    axis x = {0};
    include(&x, 0.9);
    include(&x, 1.1);
    for (int i = 0; i < all->count; i++)
        include(&x, speedup_of_finding(all->at[i]));
    settle(&x, true, BARS_LEFT, BARS_RIGHT);

    open_svg(out, BARS_WIDTH, bottom + 30, "Speed-up per family");
    if (title) {
        fprintf(out, "<style>%s</style>\n<rect class='paper' width='100%%' height='100%%'/>\n", chart_style);
        markup(out, "<text class='strong' x='16' y='24' font-size='15'>%s</text>\n", title);
        draw_text(out, "soft", 16, 43,
                  "The peer's time over Gemmsmith's. A dot is one problem, and a bar their geometric mean.");
    }
    draw_text(out, "soft end", MEAN_RIGHT, top - 6, "mean");
    draw_text(out, "soft", MEAN_RIGHT + 14, top - 6, "against");
    for (int i = 0; i < x.tick_count; i++) {
        draw_line(out, "grid", pixel_of(&x, x.ticks[i]), top, pixel_of(&x, x.ticks[i]), bottom);
        draw_text(out, "soft middle", pixel_of(&x, x.ticks[i]), bottom + 16,
                  format_text("%g\u00D7", x.ticks[i]).chars);
    }
    draw_line(out, "even", pixel_of(&x, 1), top, pixel_of(&x, 1), bottom);
    bool any_recorded = false;
    for (int i = 0; i < all->families.count; i++)
        any_recorded |= draw_family(out, all, i, &x, top + ROW * (i + 0.5));
    if (any_recorded)
        draw_text(out, "soft end", BARS_WIDTH - 16, bottom + 16, "* recorded earlier");
    fputs("</svg>\n", out);
}

/* ---- Panels of Top/s against something ---- */

typedef struct panel {
    const findings *all;
    int family, type; /* the problems that it shows; -1 for any */
    double (*x_of)(const finding *finding);
    axis x, y;
    int width, height;
} panel;

enum { PANEL_LEFT = 54, PANEL_TOP = 28, PANEL_RIGHT = 16, PANEL_BOTTOM = 40 };

static bool shows(const panel *panel, const finding *finding)
{
    return (finding->family == panel->family || finding->type == panel->type) &&
           teraops(finding, finding->us) > 0 && panel->x_of(finding) > 0;
}

/* Returns whether it has anything to show. A few panels get more room than many. */
static bool measure_panel(panel *panel, int panels)
{
    panel->width = panels > 2 ? 360 : 540;
    panel->height = panels > 2 ? 240 : 330;
    for (int i = 0; i < panel->all->count; i++) {
        const finding *finding = panel->all->at[i];
        if (!shows(panel, finding))
            continue;
        include(&panel->x, panel->x_of(finding));
        include(&panel->y, teraops(finding, finding->us));
        include(&panel->y, teraops(finding, finding->peer_us));
    }
    return panel->y.high > 0;
}

static void open_panel(FILE *out, panel *panel, bool is_logarithmic, const char *title, const char *x_label)
{
    axis *x = &panel->x, *y = &panel->y;
    settle(x, is_logarithmic || is_wide(x), PANEL_LEFT, panel->width - PANEL_RIGHT);
    settle(y, is_logarithmic || is_wide(y), panel->height - PANEL_BOTTOM, PANEL_TOP);
    open_svg(out, panel->width, panel->height, title);
    draw_text(out, "strong", PANEL_LEFT + 12, 16, shortened(title).chars);
    draw_text(out, "soft end", PANEL_LEFT - 7, 16, "Top/s");
    draw_text(out, "soft middle", (x->start + x->end) / 2, y->start + 32, x_label);
    for (int i = 0; i < x->tick_count; i++) {
        const double at = pixel_of(x, x->ticks[i]);
        draw_line(out, "grid", at, y->start, at, y->end);
        draw_text(out, "soft middle", at, y->start + 15, format_text("%g", x->ticks[i]).chars);
    }
    for (int i = 0; i < y->tick_count; i++) {
        const double at = pixel_of(y, y->ticks[i]);
        draw_line(out, "grid", x->start, at, x->end, at);
        draw_text(out, "soft end", x->start - 7, at + 4, format_text("%g", y->ticks[i]).chars);
    }
}

static void close_panel(FILE *out, const panel *panel)
{
    for (int i = 0; i < panel->all->count; i++) {
        const finding *finding = panel->all->at[i];
        if (!shows(panel, finding))
            continue;
        const double x = pixel_of(&panel->x, panel->x_of(finding));
        const double ours = teraops(finding, finding->us), peer = teraops(finding, finding->peer_us);
        if (peer > 0)
            draw_dot(out, "peer", x, pixel_of(&panel->y, peer), finding,
                     format_text("%s, %s Top/s", finding->peer, figure(peer).chars).chars);
        draw_dot(out, "ours", x, pixel_of(&panel->y, ours), finding,
                 format_text("%s Top/s", figure(ours).chars).chars);
    }
    fputs("</svg>\n", out);
}

static double size_of(const finding *finding)
{
    const spec *spec = &finding->spec;
    return cbrt((double)spec->m * (double)spec->n * (double)spec->k *
                (spec->groups ? 1 : (double)spec->batch));
}

void draw_speed_against_size(FILE *out, const findings *all, int family)
{
    panel panel = {.all = all, .family = family, .type = -1, .x_of = size_of};
    if (!measure_panel(&panel, all->families.count))
        return;
    open_panel(out, &panel, false, all->families.at[family], "size");
    close_panel(out, &panel);
}

/* ---- The roofline ---- */

static double intensity_of(const finding *finding)
{
    const double bytes = least_bytes(finding);
    return bytes > 0 ? spec_operations(&finding->spec) / bytes : 0;
}

double bandwidth_of(const findings *all, roofs given)
{
    axis reached = {0};
    for (int i = 0; i < all->count; i++) {
        const finding *finding = all->at[i];
        include(&reached, finding->us > 0 ? least_bytes(finding) / finding->us / 1e6 : 0);
        include(&reached, finding->peer_us > 0 ? least_bytes(finding) / finding->peer_us / 1e6 : 0);
    }
    return given.bandwidth > 0 ? given.bandwidth : reached.high;
}

void draw_roofline(FILE *out, const findings *all, int type, roofs given)
{
    panel panel = {.all = all, .family = -1, .type = type, .x_of = intensity_of};
    if (!measure_panel(&panel, all->types.count))
        return;
    const double bandwidth = bandwidth_of(all, given), peak = given.peak > 0 ? given.peak : panel.y.high;
    const double ridge = peak / bandwidth;
    include(&panel.x, ridge / 3);
    include(&panel.x, ridge * 3);
    include(&panel.y, peak * 1.2);
    include(&panel.y, panel.x.low * bandwidth);
    open_panel(out, &panel, true, all->types.at[type], "operations per byte");
    const axis *x = &panel.x, *y = &panel.y;
    const double first = fmax(x->low, y->low / bandwidth);
    markup(out, "<path class='roof' d='M%.1f %.1fL%.1f %.1fH%.1f'/>\n", pixel_of(x, first),
           pixel_of(y, first * bandwidth), pixel_of(x, ridge), pixel_of(y, peak), x->end);
    draw_text(out, "soft end", x->end, 16, format_text("roof: %s Top/s", figure(peak).chars).chars);
    close_panel(out, &panel);
}
