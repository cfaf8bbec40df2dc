#include "cutlass.h"
#include "lines.h"
#include "spellings.h"

#include <fnmatch.h>
#include <stdlib.h>

const char *short_flag_name(const char *name)
{
    static const char *const names[][2] = {
        {"function", "operation"},
        {"operation_names", "kernels"},
        {"devices", "device"},
        {"opcode-class", "op_class"},
        {"accumulator-type", "accum"},
        {"threadblock-stages", "stages"},
        {"minimum-compute-capability", "min_cc"},
        {"maximum-compute-capability", "max_cc"},
        {"initialization", "initialization-enabled"},
        /* These are followed by a name that they keep, such as m. */
        {"problem-size::", ""},
        {"epilogue::", ""},
        {"threadblock-shape::", "cta_"},
        {"cluster-shape::", "cluster_"},
        {"warp-count::", "warps_"},
        {"instruction-shape::", "inst_"},
    };
    static text shorter;
    const char *colons = strstr(name, "::"), *rest = colons ? colons + strlen("::") : strchr(name, '\0');
    const text start = format_text("%.*s", (int)(rest - name), name);
    for (int i = 0; i < COUNT_OF(names); i++)
        if (same_name(names[i][0], start.chars)) {
            shorter = format_text("%s%s", names[i][1], rest);
            return shorter.chars;
        }
    return own_name(name);
}

/* ---- Flags with no namesake. The first rule that has the name and the value applies. ---- */

typedef struct rule {
    const char *name;
    const char *values;  /* shell patterns, divided by '|' */
    const char *becomes; /* "FLAG" or "FLAG=VALUE"; "" if it holds already; NULL if it cannot be honoured */
    const char *remark;
} rule;

#define YES "true|1"
#define NO "false|0"
#define BOUNDS "each element is held to a bound of its own; --data=integers demands equality"
#define FALLBACK                                                                                             \
    "clusters are fixed when a kernel is built; choose among them with --cluster_m and --cluster_n"
#define BANDS "tiles are walked in bands; choose one with --kernels='*:band=N'"
#define FP8 "name the type itself, as in --A=e4m3"
#define PEER_ALGORITHMS "the peer's time is the best of its default call and its heuristics; see --no-peer"

static const rule rules[] = {
    {"operation", "gemm", "", NULL},
    {"operation", "blockwise_gemm|block_scaled_gemm", NULL, "give --scales-a and --scales-b instead"},
    {"operation", "*", NULL, "the nearest is --operation=gemm"},
    {"gemm_kind", "universal|gemm", "", NULL},
    {"gemm_kind", "*", NULL, "the nearest is --gemm_kind=universal"},
    {"mode", "profile", "", NULL},
    {"mode", "enumerate", NULL, "the nearest is `gemmsmith list`"},
    {"mode", "*", NULL, "the nearest is `gemmsmith explain`, which runs nothing"},
    {"device-info", "*", NULL, "the first line of `gemmsmith explain` names the device"},
    {"testlist-file", "*", NULL, "the nearest is --problems=FILE.csv, which reads the same columns"},
    {"providers", "*cublas*|[*]", "", NULL},
    {"providers", "cutlass|gemmsmith", "no-peer", NULL},
    {"providers", "*", NULL, "expected cutlass, which stands for Gemmsmith, and perhaps cublas"},
    {"library-algo-mode", "best", "", NULL},
    {"library-algo-mode", "*", NULL, PEER_ALGORITHMS},
    {"library-algos", "*", NULL, PEER_ALGORITHMS},

    {"enable-best-kernel-for-fixed-shape", YES, "exhaustive", NULL},
    {"enable-best-kernel-for-fixed-shape", NO, "", NULL},
    {"enable-kernel-performance-search", NO, "", NULL},
    {"enable-kernel-performance-search", YES, NULL,
     "the nearest is --exhaustive, with sizes such as --m=1024:8192:1024"},
    {"raster_order", "heuristic|H", "", NULL},
    {"raster_order", "*", NULL, BANDS},
    {"swizzle_size", "1", "", NULL},
    {"swizzle_size", "*", NULL, BANDS},
    {"cluster_m_fallback", "*", NULL, FALLBACK},
    {"cluster_n_fallback", "*", NULL, FALLBACK},
    {"cluster_k_fallback", "*", NULL, FALLBACK},
    {"runtime_input_datatype_a", "*", NULL, FP8},
    {"runtime_input_datatype_b", "*", NULL, FP8},
    {"min_cc", "*", "", NULL},
    {"max_cc", "*", "", NULL},
    {"use_pdl", YES, "", NULL},
    {"use_pdl", NO, NULL, "every kernel is launched as a dependent; leave the flag out"},
    {"use-cuda-graphs", YES, "", NULL},
    {"use-cuda-graphs", NO, NULL, "calls are always timed in graphs; leave the flag out"},
    {"profiling-enabled", YES, "", NULL},
    {"profiling-enabled", NO, "top=0", NULL},
    {"llc-capacity", "*", NULL, "the nearest is --workspace-count, the number of operand sets"},
    {"sm-count", "*", NULL, "the nearest is --max-sms"},
    {"compute-capability", "*", NULL, "the nearest is --device=sim:ARCH"},
    {"allocations", "*", NULL, "all operands are on the one GPU that --device names"},

    {"dist", "gaussian|gaussian,mean:0,stddev:1|gaussian,mean:0,stddev:1,scale:-1", "data=normal", NULL},
    {"dist", "uniform", "data=integers", NULL},
    {"dist", "*", NULL, "the nearest are --data=normal (mean 0, deviation 1) and --data=integers"},
    {"initialization-enabled", YES, "", NULL},
    {"initialization-enabled", NO, NULL, "operands are always filled; see --data"},
    {"initialization-provider", "device|host|[*]", "", NULL},
    {"verification-enabled", YES, "", NULL},
    {"verification-enabled", NO, "", "each variant's first call is checked all the same, outside its time"},
    {"verification-required", YES "|" NO, "", NULL},
    {"verification-providers", "*", "", NULL},
    {"epsilon", "0|0.0", "data=integers", NULL},
    {"epsilon", "*", NULL, BOUNDS},
    {"nonzero-floor", "*", NULL, BOUNDS},
    {"save-workspace", "never", "", NULL},
    {"save-workspace", "*", NULL,
     "no operands are saved; the same flags and --seed give the same ones again"},

    {"append", YES, "append", NULL},
    {"append", NO, "", NULL},
    {"verbose", YES, "", NULL},
    {"verbose", NO, "quiet", NULL},
    {"junit-output", "*", NULL, "the nearest is --output=FILE.csv, and the exit status"},
    {"report-not-run", NO, "", NULL},
    {"report-not-run", YES, NULL, "the nearest is `gemmsmith explain`, which says why kernels do not apply"},
    {"sort-results-flops-per-sec", YES "|" NO, "", NULL},
    {"error-on-no-match", YES "|" NO, "", NULL},
    {"error-if-nothing-is-profiled", YES "|" NO, "", NULL},
};

static bool has_value(const rule *rule, const char *value)
{
    words patterns = split_words(rule->values, '|');
    bool matches = false;
    for (int i = 0; i < patterns.count; i++)
        matches |= fnmatch(patterns.at[i], value, FNM_CASEFOLD) == 0;
    free_words(&patterns);
    return matches;
}

static void apply(const rule *rule, const char *value, arguments *to)
{
    if (!rule->becomes)
        die(EXIT_USAGE, "--%s=%s cannot be honoured: %s", rule->name, value, rule->remark);
    if (rule->remark)
        warn("--%s=%s: %s", rule->name, value, rule->remark);
    words parts = split_words(rule->becomes, '=');
    if (*rule->becomes)
        set_flag(to, parts.at[0], parts.count > 1 ? parts.at[1] : "");
    free_words(&parts);
}

static void add_patterns_from(const char *path, arguments *to)
{
    line_reader lines = open_lines(path);
    bool any = false;
    while (next_line(&lines))
        if (lines.line[strspn(lines.line, " \t")]) {
            extend_flag(to, "kernels", lines.line);
            any = true;
        }
    if (!any)
        die(EXIT_USAGE, "--kernels-file: %s has no patterns", path);
    close_lines(&lines);
}

bool translate_cutlass_flag(const char *name, const char *value, arguments *to)
{
    if (same_name(name, "kernels-file")) {
        add_patterns_from(value ? value : "", to);
        return true;
    }
    const rule *namesake = NULL;
    value = value ? value : "true";
    for (const rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        if (!same_name(rule->name, name))
            continue;
        if (has_value(rule, value)) {
            apply(rule, value, to);
            return true;
        }
        namesake = rule;
    }
    if (namesake)
        die(EXIT_USAGE, "--%s is '%s': expected %s", namesake->name, value,
            has_value(namesake, "1") || has_value(namesake, "0") ? "true or false" : namesake->values);
    return false;
}

void consider_cutlass_flags(nearest *search)
{
    consider(search, "kernels-file");
    consider(search, "batch_count");
    for (int i = 0; i < COUNT_OF(rules); i++)
        consider(search, rules[i].name);
}

/* ---- Values ---- */

static bool matches_a_kernel(const char *pattern)
{
    gms_kernel_info kernel;
    for (int64_t i = 0; i < gms_kernel_count() && gms_describe_kernel(i, &kernel) == GMS_OK; i++)
        if (fnmatch(pattern, kernel.name, 0) == 0)
            return true;
    return false;
}

/* What follows a colon is about variants. Every kernel is a "gemm". */
static text widened(const char *pattern)
{
    const char *options = strchrnul(pattern, ':');
    const text whole = format_text("%.*s", (int)(options - pattern), pattern);
    const text part = format_text("*%s*", whole.chars);
    if (matches_a_kernel(whole.chars))
        return format_text("%s", pattern);
    if (same_name(pattern, "gemm") || same_name(pattern, "*gemm*"))
        return format_text("*");
    return *pattern && matches_a_kernel(part.chars) ? format_text("%s%s", part.chars, options)
                                                    : format_text("%s", pattern);
}

static void widen_patterns(arguments *arguments, const char *flag)
{
    if (!flag_value(arguments, flag))
        return;
    words patterns = split_words(flag_value(arguments, flag), ',');
    for (int i = 0; i < patterns.count; i++)
        (i == 0 ? set_flag : extend_flag)(arguments, flag, widened(patterns.at[i]).chars);
    free_words(&patterns);
}

void translate_cutlass_values(arguments *arguments)
{
    const char *device = flag_value(arguments, "device");
    if (device && !device[strspn(device, "0123456789")])
        set_flag(arguments, "device", format_text("cuda:%s", device).chars);
    else if (device && strchr(device, ','))
        die(EXIT_USAGE,
            "--device is '%s': a run uses one device; `gemmsmith tune` spreads over several under mpirun",
            device);
    widen_patterns(arguments, "kernels");
    widen_patterns(arguments, "ignore-kernels");
}
