#include "markup.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

/* The bytes of the character at `at`; 0 if XML allows no such character, as in a file that is not UTF-8. */
static int character_bytes(const unsigned char *at)
{
    static const unsigned least[] = {0, ' ', 0x80, 0x800, 0x10000};
    const int bytes = *at < 0x80 ? 1 : *at < 0xC0 ? 0 : *at < 0xE0 ? 2 : *at < 0xF0 ? 3 : *at < 0xF8 ? 4 : 0;
    unsigned code = bytes == 1 ? *at : *at & 0x7FU >> bytes;
    for (int i = 1; i < bytes; i++) {
        if ((at[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (at[i] & 0x3F);
    }
    const bool is_reserved =
        (code >= 0xD800 && code < 0xE000) || code == 0xFFFE || code == 0xFFFF || code > 0x10FFFF;
    return code >= least[bytes] && !is_reserved ? bytes : 0;
}

static void put_text(FILE *out, const char *at)
{
    while (*at) {
        const int bytes = character_bytes((const unsigned char *)at);
        if (bytes == 0)
            fputs("\uFFFD", out);
        else if (strchr("<>&\"'", *at))
            fprintf(out, "&#%d;", *at);
        else
            fwrite(at, 1, bytes, out);
        at += bytes ? bytes : 1;
    }
}

void markup(FILE *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    for (const char *at = format; *at; at++) {
        if (*at != '%' || *++at == '%') {
            fputc(*at, out);
            continue;
        }
        const int length = (int)strcspn(at, "sdfg");
        const text conversion = format_text("%%%.*s", length + 1, at);
        at += length;
        if (*at == 's')
            put_text(out, va_arg(arguments, const char *));
        else if (*at == 'd')
            fprintf(out, "%d", va_arg(arguments, int));
        else
            fprintf(out, conversion.chars, va_arg(arguments, double));
    }
    va_end(arguments);
}

text figure(double value)
{
    if (!(value > 0))
        return format_text("\u2013");
    if (value < 1e-3 || value >= 1e9)
        return format_text("%.3g", value);
    return format_text("%.*f", value < 0.1 ? 4 : value < 9.995 ? 2 : value < 99.95 ? 1 : 0, value);
}

const char chart_style[] =
    ":root{--paper:#fff;--ink:#1c2430;--soft:#5b6675;--rule:#e2e6eb;"
    "--ours:#1667b8;--peer:#c2570c;--bad:#c01c28}\n"
    "@media(prefers-color-scheme:dark){:root{--paper:#0d1117;--ink:#e4e8ee;--soft:#9aa5b3;--rule:#2b333e;"
    "--ours:#5aa9f5;--peer:#f0a05a;--bad:#ff7b72}}\n"
    "svg{font:12px system-ui,sans-serif}\n"
    "text{fill:var(--ink)}text.soft{fill:var(--soft)}text.strong{font-weight:600}\n"
    ".end{text-anchor:end}.middle{text-anchor:middle}\n"
    ".paper{fill:var(--paper)}.grid{stroke:var(--rule)}.even{stroke:var(--soft)}\n"
    ".gain{fill:var(--ours);opacity:.3}.loss{fill:var(--peer);opacity:.3}\n"
    ".ours{fill:var(--ours);fill-opacity:.85}.behind{fill:var(--peer);fill-opacity:.85}\n"
    ".peer{fill:none;stroke:var(--peer);stroke-width:1.3;pointer-events:all}\n"
    ".roof{fill:none;stroke:var(--soft);stroke-dasharray:5 3}\n";
