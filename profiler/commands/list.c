/* gemmsmith list: the kernels built into the library, and those of packs. */
#include "commands.h"
#include "input/csv.h"

static text shape_text(const int32_t *sizes, int count)
{
    text shape = format_text("%d", sizes[0]);
    for (int i = 1; i < count; i++)
        append_text(&shape, "x%d", sizes[i]);
    return sizes[0] ? shape : format_text("-");
}

#define COLUMNS                                                                                              \
    "name,arch,loop,schedule,type,accumulator,tile,warp,instruction,cluster,stages,threads,shared_bytes,"    \
    "blocks_per_sm"

static text row_of(const gms_kernel_info *kernel)
{
    return format_text("%s,%s,%s,%s,%s,%s,%s,%s,%s,%s,%d,%d,%d,%d", kernel->name, kernel->arch, kernel->loop,
                       kernel->schedule && *kernel->schedule ? kernel->schedule : "-",
                       kernel->type ? gms_type_name(kernel->type) : "any", gms_type_name(kernel->accumulator),
                       shape_text(kernel->tile, 3).chars, shape_text(kernel->warp, 2).chars,
                       shape_text(kernel->instruction, 3).chars, shape_text(kernel->cluster, 2).chars,
                       kernel->stages, kernel->threads, kernel->shared_bytes, kernel->blocks_per_sm);
}

/* Each row is a comma list of cells. */
static void print_aligned(const words *rows)
{
    int widths[sizeof COLUMNS] = {0};
    for (int pass = 0; pass < 2; pass++)
        for (int row = 0; row < rows->count; row++) {
            words cells = split_words(rows->at[row], ',');
            for (int i = 0; i < cells.count; i++) {
                const int length = (int)strlen(cells.at[i]);
                widths[i] = length > widths[i] ? length : widths[i];
                if (pass == 1)
                    printf(i + 1 < cells.count ? "%-*s  " : "%.*s\n", widths[i], cells.at[i]);
            }
            free_words(&cells);
        }
}

static int run_list(const arguments *arguments)
{
    const char *filter = flag_value(arguments, "kernels");
    require_kernels(filter, NULL);
    words rows = {0};
    add_word(&rows, COLUMNS);
    for (int64_t i = 0; i < gms_kernel_count(); i++) {
        gms_kernel_info kernel;
        must(gms_describe_kernel(i, &kernel));
        const text row = row_of(&kernel);
        if (kernel_is_wanted(&kernel, NULL, filter))
            add_word(&rows, row.chars);
    }

    csv_writer output = create_csv(flag_value(arguments, "output"), NULL);
    for (int row = 0; row < rows.count; row++) {
        write_cells(&output, rows.at[row]);
        end_row(&output);
    }
    close_csv(&output);
    print_aligned(&rows);
    free_words(&rows);
    return EXIT_DONE;
}

const command list_command = {
    .name = "list",
    .summary = "List the registered kernels and their parameters",
    .flags =
        (const flag[]){KERNELS_FLAG, PACKS_FLAG, {"output", "FILE.csv", "also write the table here"}, {0}},
    .run = run_list,
};
