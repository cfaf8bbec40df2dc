/* Which kernels a command works on. */
#include "commands.h"

/* A filter's patterns, without the options that may follow a kernel's name. */
static words kernel_patterns(const char *filter)
{
    words patterns = split_words(filter ? filter : "*", ',');
    for (int i = 0; i < patterns.count; i++)
        *strchrnul(patterns.at[i], ':') = '\0';
    return patterns;
}

bool kernel_is_wanted(const gms_kernel_info *kernel, const char *arch, const char *filter)
{
    words patterns = kernel_patterns(filter);
    bool matches = false;
    for (int i = 0; i < patterns.count; i++)
        matches |= passes_filter(patterns.at[i], kernel->name);
    free_words(&patterns);
    return matches && (!arch || strcmp(kernel->arch, arch) == 0);
}

void require_kernels(const char *filter, const char *arch)
{
    if (!filter)
        return;
    words names = {0}, patterns = kernel_patterns(filter);
    for (int64_t i = 0; i < gms_kernel_count(); i++) {
        gms_kernel_info kernel;
        must(gms_describe_kernel(i, &kernel));
        if (kernel_is_wanted(&kernel, arch, NULL))
            add_word(&names, kernel.name);
    }
    if (arch && names.count == 0)
        die(EXIT_USAGE, "there are no kernels for '%s'; choose a GPU or a simulator with --device", arch);
    for (int i = 0; i < patterns.count; i++)
        require_matches("kernels", patterns.at[i], &names, "kernel in `gemmsmith list`");
    free_words(&names);
    free_words(&patterns);
}
