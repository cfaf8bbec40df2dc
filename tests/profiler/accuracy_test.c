/* `accuracy`, whose figures must be those that the formats predict. */
#include "shell.h"

#include <stdlib.h>

#define SIZES " --m=24 --n=24 --k=64"

TestSuite(profiler_accuracy, .init = enter_shell_folder);

/* The first figure of the row that starts with these cells. */
static double error_in(const char *table, const char *cells)
{
    ASSERT_SAYS(table, cells);
    return strtod(strchr(strstr(table, cells) + strlen(cells), '|') + 1, NULL);
}

Test(profiler_accuracy, errors_follow_the_types)
{
    const char *table = shell(0, CLI "accuracy --type=bf16,f32,cf64" SIZES ON_SIMULATOR);
    cr_assert_null(strstr(table, "| f16 |"));
    const struct {
        const char *cells;
        double roundoff, most;
    } rows[] = {{"| bf16 | bf16 | `DEFAULT` |", 0x1p-8, 1},
                {"| f32 | f32 | `STRICT` |", 0x1p-24, 8},
                {"| cf64 | cf64 | `STRICT` |", 0x1p-53, 8}};
    for (int i = 0; i < 3; i++) {
        const double error = error_in(table, rows[i].cells);
        cr_expect(error > rows[i].roundoff / 4 && error < rows[i].roundoff * rows[i].most, "%s", table);
    }
}

Test(profiler_accuracy, an_integer_type_is_refused)
{
    ASSERT_SAYS(shell(2, CLI "accuracy --type=s8 --device=host"), "floating type");
}
