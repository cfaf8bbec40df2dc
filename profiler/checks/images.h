/* checks.cu, compiled for each architecture of the build. CMake writes the table. */
#pragma once

typedef struct check_image {
    const char *arch; /* NULL ends the table */
    const unsigned char *code;
} check_image;

extern const check_image check_images[];

#define EMBED_FILE(symbol, path)                                                                             \
    __asm__(".pushsection .rodata\n.balign 16\n" #symbol ":\n.incbin \"" path "\"\n.popsection");            \
    extern const unsigned char(symbol)[] __attribute__((visibility("hidden")))
