/* Reading a whole file, and rewriting one so that neither a second writer nor a crash can damage it. */
#pragma once

#include "error.h"

#include <stdio.h>

typedef struct gms_text {
    char *bytes; /* followed by a zero byte */
    size_t size;
} gms_text;

/* The caller frees `text->bytes`, whatever the status. */
gms_status gms_read_file(const char *path, gms_text *text);

/* Writes a file's next contents, given its present ones. */
typedef gms_status gms_rewriter(const void *user, const gms_text *old, FILE *out);

/* Under a lock, replaces the file, which need not exist, in one step. Keeps its mode, and links to it. */
gms_status gms_rewrite_file(const char *path, gms_rewriter *rewrite, const void *user);

/* Writes whole lines; `first` is whether the file is empty. */
typedef void gms_appender(const void *user, bool first, FILE *out);

/* Under the same lock, adds lines to the file, which need not exist. A killed writer may cut its own short.
 */
gms_status gms_append_to_file(const char *path, gms_appender *append, const void *user);

/* Creates the folders that lead to `path`. */
gms_status gms_create_folders(const char *path);
