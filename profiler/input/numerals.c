#include "numerals.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

bool parse_real(const char *string, double *real)
{
    char *end = NULL;
    *real = strtod(string, &end);
    return end != string && !*end && isfinite(*real);
}

/* By way of a double, because spreadsheets write 4096.0 and 1E+06. But 4.000 may mean four thousand. */
bool parse_count(const char *string, int64_t *count)
{
    const char *point = strchr(string, '.');
    const bool ambiguous = point && point - string <= 3 && strcmp(point, ".000") == 0;
    double real = 0;
    if (ambiguous || !parse_real(string, &real) || real < 0 || real > 0x1p48 || real != floor(real))
        return false;
    *count = (int64_t)real;
    return true;
}
