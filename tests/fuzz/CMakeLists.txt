# Only tools/fuzz builds it, with clang. It is here in every build so that the linter finds its flags.
add_executable(gemmsmith_fuzz EXCLUDE_FROM_ALL harness/parsers.c)
target_link_libraries(gemmsmith_fuzz PRIVATE gemmsmith_profiler)
target_link_options(gemmsmith_fuzz PRIVATE -fsanitize=fuzzer
    LINKER:--wrap=die,--wrap=print_help,--wrap=open_lines,--wrap=close_lines,--wrap=reallocarray,--wrap=fsync)
